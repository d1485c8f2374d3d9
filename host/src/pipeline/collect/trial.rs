//! Runs one planned trial, and writes its evidence to `raw/controls/ID/`.

use anyhow::Result;
use programgen_docker::Failure;
use programgen_evidence::{footprints, json};
use programgen_record::programbench::{REFERENCE_FILE, REFERENCE_MOUNT, Reference};
use programgen_tree::{Digest, Trees, paths};
use programgen_trial::downloads::Stage;
use programgen_trial::plan::{Piece, PlannedTrial, Privilege, REFERENCE_TREE};
use programgen_trial::{Cause, OMITTED_FILES, SUBMITTED_FILES, TRIAL_FILE, Trial, footprint};
use programgen_trials::{Captured, Provided, Ran, Submission, TrialEvidence};

use super::budget::Allowance;
use super::downloads::Author;
use super::{Collection, submission};
use crate::pipeline::plan::Planner;

/// A planned trial that is ready to run, or the reason why it can't.
pub(super) struct Ordered<'a> {
    id: String,
    author: Author,
    planned: &'a PlannedTrial,
    submission: Result<Submission, Failure>,
    /// The digests of the reference build, if the trial uses it. They are recorded even if the build is refused.
    reference: Option<Reference>,
}

/// What is remembered of a finished trial, so that an equal trial can copy its evidence instead of running.
#[derive(Clone)]
pub(super) struct Kept {
    id: String,
    trial: Trial,
    files: Vec<String>,
    footprints: Vec<Captured>,
}

enum NotKept {
    OverBudget(String),
    Unwritable(anyhow::Error),
}

impl Collection<'_> {
    /// Resolves a trial's files and announces the trial to the runner.
    ///
    /// Call this for a whole round before running any of it, so that the runner knows which snapshots to take.
    pub(super) async fn order<'p>(
        &self,
        planner: Planner<'_>,
        planned: &'p PlannedTrial,
        trees: &Trees,
    ) -> Ordered<'p> {
        let author = match planner.component.built_in {
            true if planner.is_control => Author::Control,
            true => Author::BuiltIn,
            false => Author::ThirdParty,
        };
        let mut reference = None;
        let submission = async {
            let mounts = planned.privilege == Some(Privilege::MountReference);
            let mut pieces = submission::files(planned).flat_map(|file| &file.content);
            let copies = pieces.any(|piece| matches!(piece, Piece::Copy(slice) if slice.tree == REFERENCE_TREE));
            let mut trees = trees.clone();
            let mut mount = None;
            if mounts || copies {
                let (found, files) = self.reference(mounts).await;
                reference = found;
                let files = files?;
                trees.insert(REFERENCE_TREE.into(), Ok(files.clone()));
                mount = mounts.then(|| Provided { files, target: REFERENCE_MOUNT.into() });
            }
            let submission = Submission { mount, ..submission::resolve(planned, &trees)? };
            if matches!(planned.privilege, None | Some(Privilege::Under(_))) {
                self.runner().await?.expect(&submission);
            }
            Ok(submission)
        };
        Ordered { submission: submission.await, id: planner.id_of(planned), author, planned, reference }
    }

    /// The outer error means that evidence can't be written. The inner error means that the budget ran out.
    pub(super) async fn run_trial(
        &self,
        ordered: &Ordered<'_>,
        allowance: Option<Allowance<'_>>,
    ) -> Result<Result<(), String>> {
        let Ordered { id, author, planned, submission, reference } = ordered;
        let mut submitted = TrialEvidence::default();
        let omitted: String = match submitted.keep(SUBMITTED_FILES, &submission::spelled_out(planned)) {
            Ok(omitted) => omitted.iter().map(|file| format!("{:?}: {}\n", file.path, file.reason)).collect(),
            Err(_) => "there are too many files\n".into(),
        };
        submitted.files.extend((!omitted.is_empty()).then(|| (OMITTED_FILES.into(), omitted.into_bytes())));
        submitted
            .files
            .extend(reference.as_ref().map(json::pretty).transpose()?.map(|json| (REFERENCE_FILE.into(), json)));
        self.write_files(id, submitted)?;
        let submission = match submission {
            Ok(submission) => submission,
            Err(failure) => return self.keep_not_run(id, failure.clone()).map(Ok),
        };

        let run = async {
            let evidence = match allowance {
                Some(allowance) => {
                    // Build the image first, so that its time is not charged to the budget.
                    let _ = async { self.runner().await?.agent().await }.await;
                    allowance.run(self.observe(planned, submission, *author)).await.map_err(NotKept::OverBudget)?
                }
                None => self.observe(planned, submission, *author).await,
            };
            self.keep(id, evidence).map_err(NotKept::Unwritable)
        };
        // A fresh trial leaves no snapshot, so its footprint may not be what another planner's later rounds start from.
        let has_own_footprint = planned.fresh && planned.footprint;
        let key = Digest::of(serde_json::json!([submission.key(), planned.privilege, has_own_footprint]).to_string());
        match self.scheduler.once(key, submission, run).await {
            Ok(Ran::Now) => Ok(Ok(())),
            Ok(Ran::Before(first)) => self.copy(first, id).map(Ok),
            Err(NotKept::Unwritable(error)) => Err(error),
            Err(NotKept::OverBudget(reason)) => {
                self.keep_not_run(id, Failure::new(Cause::TimedOut, &reason)).map(|()| Err(reason))
            }
        }
    }

    pub(super) fn keep_not_run(&self, id: &str, failure: Failure) -> Result<()> {
        self.keep(id, failure.into()).map(drop)
    }

    async fn observe(&self, planned: &PlannedTrial, submission: &Submission, author: Author) -> TrialEvidence {
        let run = |runner, cut_off| Box::pin(self.run_offline(runner, submission, author, cut_off));
        let observed = async {
            Ok::<_, Failure>(match &planned.privilege {
                None | Some(Privilege::MountReference | Privilege::Under(_)) => run(self.runner().await?, None).await,
                Some(Privilege::GraderOffline) => run(self.runner().await?, Some(Stage::Verifier)).await,
                Some(Privilege::WithoutFile(path)) => {
                    let task = self.task.tree().select("", |entry| entry.path != *path)?;
                    self.runner_for(&task).await?.run(submission).await
                }
                Some(Privilege::VisitReference(probes)) => {
                    programgen_trials::visit(self.runner().await?, self.sought_reference(), probes).await
                }
            })
        };
        observed.await.unwrap_or_else(TrialEvidence::from)
    }

    fn copy(&self, first: Kept, id: &str) -> Result<()> {
        let tree = self.evidence.tree();
        let folder = programgen_trial::folder(&first.id);
        let read = |path: &String| Ok((path.clone(), tree.read_at(&paths::join(&folder, path), 0, u64::MAX)?));
        let files = first.files.iter().map(read).collect::<Result<_>>()?;
        let trial = Trial { same_as: Some(first.id), ..first.trial };
        self.keep(id, TrialEvidence { trial, files, footprints: first.footprints, ..TrialEvidence::default() })
            .map(drop)
    }

    pub(super) fn keep(&self, id: &str, mut evidence: TrialEvidence) -> Result<Kept> {
        for captured in &evidence.footprints {
            let Some(step) = evidence.trial.steps.get_mut(captured.step) else { continue };
            let name = footprint::name(id, step.name.is_some().then_some(captured.step + 1));
            self.evidence.write(&footprint::file(&name), serde_json::to_vec(&*captured.footprint)?)?;
            self.evidence
                .lend([(footprint::tree(&name), Ok(footprints::tree(&captured.footprint, captured.clone())))].into());
            step.footprint = Some(name);
        }
        let files = evidence.files.keys().cloned().collect();
        let kept =
            Kept { id: id.into(), trial: evidence.trial.clone(), files, footprints: evidence.footprints.clone() };
        self.write_files(id, evidence)?;
        self.evidence.write_json(&paths::join(&programgen_trial::folder(id), TRIAL_FILE), &kept.trial)?;
        Ok(kept)
    }

    fn write_files(&self, id: &str, evidence: TrialEvidence) -> Result<()> {
        let folder = programgen_trial::folder(id);
        evidence
            .files
            .into_iter()
            .try_for_each(|(path, bytes)| self.evidence.write(&paths::join(&folder, &path), bytes).map(drop))
    }
}
