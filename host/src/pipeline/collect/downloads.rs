//! Records what a task's trials download, and runs each trial on the recording alone. `raw/downloads/` keeps it.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use programgen_downloads::{Earlier, Mode, Origins, Recorder, Secrets, Session, Source};
use programgen_evidence::mask::Mask;
use programgen_evidence::portable;
use programgen_evidence::writer::Evidence;
use programgen_model::Kind;
use programgen_tree::{Digest, paths};
use programgen_trial::downloads::{Attempt, BODIES, Obstacle, RECORDING_FILE, Stage, TRIALS};
use programgen_trial::{Cause, TRIAL_FILE};
use programgen_trials::{Halted, Runner, Submission, TrialEvidence};
use tokio::sync::{Mutex, OnceCell};

use super::Collection;
use crate::pipeline::settings::Settings;
use crate::system::key::keyed_digest;

/// A client may ask for a little more in a replay than it did at first, so a submission may be recorded twice.
const MAX_RECORDINGS: u32 = 2;
/// A container that has stopped has no counters to read. These words in its output make a recording worth trying.
const NETWORK_WORDS: [&str; 8] =
    ["bad address", "dns", "getaddrinfo", "lookup", "name or service", "resolut", "resolv", "unknownhost"];

/// Who planned a trial. That decides whether the trial may reach the origins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    Control,
    BuiltIn,
    /// Its actions could send the task's files anywhere, so they get only what is recorded already.
    ThirdParty,
}

pub struct Downloads {
    recorder: Arc<Recorder>,
    earlier: Option<Earlier>,
    /// The stages in which the task's scripts are seen to download.
    scripted: OnceCell<Vec<Stage>>,
    is_in_use: Cell<bool>,
    by_submission: RefCell<HashMap<Digest, Rc<Mutex<Progress>>>>,
    /// The recording trials that asked for something.
    trials: RefCell<Vec<TrialEvidence>>,
}

/// How far the recording of one submission has got.
#[derive(Default)]
struct Progress {
    recordings: u32,
    has_asked: bool,
}

struct Values(Mask);

impl Secrets for Values {
    fn mask(&self, text: &str) -> String {
        self.0.text(text)
    }

    fn are_in(&self, bytes: &[u8]) -> bool {
        self.0.is_in_file(bytes)
    }
}

impl Downloads {
    /// Returns `None` if the trials get no recording. The other kinds of task are graded offline by definition.
    pub fn new(
        settings: &Settings,
        kind: Kind,
        earlier: Option<&Earlier>,
        evidence: &Evidence,
    ) -> Result<Option<Self>> {
        let options = &settings.options;
        if kind != Kind::Harbor || options.allow_network || (options.offline && !options.earlier_downloads) {
            return Ok(None);
        }
        let source = if options.earlier_downloads {
            Source::Earlier(earlier.cloned().unwrap_or_default())
        } else {
            let origins = settings.origins.clone().map_or_else(|| Origins::new(&settings.policy.downloads), Ok);
            Source::Origins { origins: origins.map_err(anyhow::Error::msg)?, has_secrets: !settings.env.is_empty() }
        };
        Ok(Some(Self {
            recorder: Recorder::new(
                source,
                evidence.path().join(BODIES),
                Arc::new(Values(settings.secrets()?.clone())),
            )?,
            earlier: earlier.cloned(),
            scripted: OnceCell::new(),
            is_in_use: earlier.is_some().into(),
            by_submission: RefCell::default(),
            trials: RefCell::default(),
        }))
    }

    /// Runs the submission's recording trial number `round`, unless it has run. Returns whether any asked for something.
    async fn record(&self, runner: &dyn Runner, submission: &Submission, round: u32) -> bool {
        let submission = Submission { fresh: true, footprint: false, ..submission.clone() };
        let progress = Rc::clone(self.by_submission.borrow_mut().entry(submission.key()).or_default());
        let mut progress = progress.lock().await;
        if progress.recordings < round {
            let evidence = self.run(runner, submission, Mode::Record, None).await;
            progress.recordings = round;
            if attempts(&evidence).next().is_some() {
                progress.has_asked = true;
                self.is_in_use.set(true);
                self.trials.borrow_mut().push(evidence);
            }
        }
        progress.has_asked
    }

    async fn run(
        &self,
        runner: &dyn Runner,
        submission: Submission,
        mode: Mode,
        cut_off: Option<Stage>,
    ) -> TrialEvidence {
        let session = Session::new(&self.recorder, mode, cut_off);
        let mut evidence = runner.run(&Submission { downloads: Some(session.clone()), ..submission }).await;
        evidence.trial.downloads = Some(session.attempts());
        evidence
    }
}

impl Collection<'_> {
    /// Runs a trial with no network. If it turns out to download, that is recorded, and it runs on the recording.
    pub(super) async fn run_offline(
        &self,
        runner: &dyn Runner,
        submission: &Submission,
        author: Author,
        cut_off: Option<Stage>,
    ) -> TrialEvidence {
        let Some(downloads) = &self.downloads else { return runner.run(submission).await };
        let may_record = downloads.recorder.can_record() && author != Author::ThirdParty && cut_off.is_none();
        let records_first = may_record && author == Author::Control;
        let is_scripted = |stage: &Stage| {
            *stage != Stage::Agent || (submission.runs_solution() && !self.policy.controls.solution_network)
        };
        let mut round = 0;
        if self.scripted_stages(downloads).await.iter().any(is_scripted) {
            if records_first {
                round = 1;
                downloads.record(runner, submission, round).await;
            }
        } else if records_first || !downloads.is_in_use.get() {
            let offline = runner.run(submission).await;
            round = 1;
            if !may_have_downloaded(&offline) || (may_record && !downloads.record(runner, submission, round).await) {
                return offline;
            }
        }
        loop {
            // A snapshot may come from a trial that lacked a download.
            let again = Submission { fresh: submission.fresh || round > 0, ..submission.clone() };
            let replayed = downloads.run(runner, again, Mode::Replay, cut_off).await;
            let lacks_something = attempts(&replayed).any(|attempt| attempt.obstacle() == Some(Obstacle::NotRecorded));
            if !lacks_something || !may_record || round == MAX_RECORDINGS {
                return replayed;
            }
            round += 1;
            downloads.record(runner, submission, round).await;
        }
    }

    /// Starts and halts the agent's container, on the recording if its start downloads.
    pub(super) async fn start_and_halt(&self) -> programgen_docker::Result<Option<Halted>> {
        let runner = self.runner().await?;
        let Some(downloads) = &self.downloads else { return runner.start_and_halt(None).await };
        if !self.scripted_stages(downloads).await.contains(&Stage::Environment) {
            match runner.start_and_halt(None).await {
                Ok(Some(halted)) if halted.sought_network => {}
                Err(failure) if mentions_network(&failure.output) && failure.cause != Cause::BuildFailed => {}
                offline => return offline,
            }
        }
        if downloads.recorder.can_record() {
            downloads.record(runner, &Submission::default(), 1).await;
        }
        runner.start_and_halt(Some(Session::new(&downloads.recorder, Mode::Replay, None))).await
    }

    /// This only saves a trial that is bound to fail: a download that it misses is noticed when it is tried.
    async fn scripted_stages<'d>(&self, downloads: &'d Downloads) -> &'d [Stage] {
        let ask = async || self.host.tool("controls", "download-stages", &(), &self.trees()).await.unwrap_or_default();
        downloads.scripted.get_or_init(ask).await
    }

    pub(super) async fn keep_downloads(&self) -> Result<()> {
        let Some(downloads) = &self.downloads else { return Ok(()) };
        let Some(mut recorded) = downloads.recorder.finish().await? else { return Ok(()) };
        for (digest, bytes) in recorded.bodies {
            self.evidence.adopt(&paths::join(BODIES, &digest.hex()), digest, bytes);
        }
        let mirror = portable::policy(self.policy).downloads.mirror;
        recorded.recording.mirror_tag = match &downloads.earlier {
            Some(earlier) => earlier.recording.mirror_tag.clone(),
            None => (!mirror.is_empty()).then(|| keyed_digest(&mirror)).transpose()?.map(String::from),
        };
        self.evidence.write_json(RECORDING_FILE, &recorded.recording)?;
        for (index, TrialEvidence { trial, files, .. }) in downloads.trials.take().into_iter().enumerate() {
            let folder = format!("{TRIALS}/{}", index + 1);
            files
                .iter()
                .try_for_each(|(path, bytes)| self.evidence.write(&paths::join(&folder, path), bytes).map(drop))?;
            self.evidence.write_json(&paths::join(&folder, TRIAL_FILE), &trial)?;
        }
        Ok(())
    }
}

fn attempts(evidence: &TrialEvidence) -> impl Iterator<Item = &Attempt> {
    evidence.trial.downloads.iter().flatten()
}

fn may_have_downloaded(offline: &TrialEvidence) -> bool {
    let stopped_in_container = offline.trial.first_stop().is_some_and(|stopped| {
        matches!(stopped.cause, Cause::ContainerFailed | Cause::Unhealthy | Cause::SetupFailed | Cause::TimedOut)
    });
    offline.sought_network || (stopped_in_container && offline.files.values().any(|log| mentions_network(log)))
}

fn mentions_network(output: &[u8]) -> bool {
    let text = String::from_utf8_lossy(output).to_ascii_lowercase();
    NETWORK_WORDS.iter().any(|word| text.contains(word))
}
