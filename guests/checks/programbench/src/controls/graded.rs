//! Loads one control's evidence, checks its isolation, and compares a recount of its tests with the grader's score.

use programgen_catalog::{Form, Miscount, RecordedControl, Recount, Runs, Suite, TestOutcome};
use programgen_record::programbench::{REFERENCE_FILE, REFERENCE_MOUNT, Reference};
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::{FileError, Outcome, Report, Rule, Severity, Stop, Subject, paths};
use programgen_trial::{ContainerRole, MountKind, Phase};

use crate::{outcomes, reference};

pub struct Graded<'a> {
    pub name: String,
    pub control: FinishedTrial,
    pub run: Recount<'a>,
    /// The score that the grader gave. If there are several rewards, this is the worst for this control.
    pub score: f64,
    form: Form,
}

impl<'a> Graded<'a> {
    pub fn load(subject: &Subject, suite: &'a Suite, name: &str, report: &mut Report) -> Outcome<Self> {
        Self::read(subject, suite, name, matches!(name, "gold" | "rerun"), report)
    }

    /// Loads any trial that had the reference's mount, by its ID.
    pub fn load_reference(subject: &Subject, suite: &'a Suite, id: &str) -> Outcome<Self> {
        Self::read(subject, suite, id, true, &mut Report::default())
    }

    fn read(subject: &Subject, suite: &'a Suite, name: &str, privileged: bool, report: &mut Report) -> Outcome<Self> {
        let evidence = subject.evidence()?;
        match evidence.json::<Reference>(&paths::join(&programgen_trial::folder(name), REFERENCE_FILE)) {
            Ok(found) => check_reference(subject, suite, &found, privileged, report)?,
            Err(FileError::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }

        let control = FinishedTrial::load(subject, name)?;
        let reward = match suite.form {
            Form::Official => control.finished().map(|_| None),
            Form::Harbor => control.grade(&subject.policy.controls).map(|grade| Some(grade.score)),
        };
        let reward = reward.map_err(|stop| control.explain(stop, report))?;
        check_mounts(&control, name, privileged)?;
        let [step] = control.trial.steps.as_slice() else {
            return Err(Stop::unverified("a ProgramBench task with several steps can't be recounted"));
        };
        if let Some(lost) = step.omitted.iter().find(|file| file.path.ends_with(".xml")) {
            return Err(Stop::unverified(format!(
                "/logs/verifier/{} was not kept, because {}",
                lost.path, lost.reason
            )));
        }
        let run = Recount::of_folder(&suite.catalog, &evidence, &control.path(&step.verifier))?;
        let score = match reward {
            None => run.sdk_score().value(),
            Some(reward) if privileged => reward.lowest(),
            Some(reward) => reward.highest(),
        };
        // A score of 0 with no report is what a negative control should get, and also what a full disk gives.
        if let Some(trouble) = (score == 0.0 && !run.has_reports()).then(|| control.machine_trouble()).flatten() {
            return Err(trouble.stop(report));
        }
        let graded = Self { name: name.into(), control, run, score, form: suite.form };

        // In a Harbor trial, this script only copies the submission into place.
        if let Some(log) = graded.failed_submission().filter(|_| suite.form == Form::Harbor) {
            return Err(Stop::unverified(format!("the {name} control could not be put in the workspace; see {log}")));
        }
        report.metric("score", score);
        report.metric("recount", graded.run.tally().strict());
        Ok(graded)
    }

    pub fn label(&self) -> String {
        format!("the {} control", self.name)
    }

    /// The log of the submission's script, if that failed.
    pub fn failed_submission(&self) -> Option<String> {
        let failed = |phase: &&Phase| phase.exit_code != Some(0);
        let phase = self.control.trial.steps.first()?.solution.as_ref().filter(failed)?;
        Some(self.control.path(&phase.log))
    }

    /// The last script's log.
    pub fn log(&self) -> String {
        self.control.phases().last().map(|phase| self.control.path(&phase.log)).unwrap_or_default()
    }

    /// Stops if the grader kept no report, since a score alone doesn't show which tests ran.
    pub fn require_reports(&self) -> Outcome<()> {
        if self.run.has_reports() {
            return Ok(());
        }
        Err(Stop::unverified(format!(
            "{} scored {}, but left nothing to recount: the grader must copy each branch's report to \
             /logs/verifier/branches/BRANCH/results.xml",
            self.label(),
            self.score
        )))
    }

    /// Names each cause of a difference between the grader's score and the recount.
    ///
    /// A fault of the task's own grader is an error. A fault of the ProgramBench SDK is an error only if `acceptable`
    /// accepts one of the two scores and not the other.
    pub fn reconcile(&self, acceptable: impl Fn(f64) -> bool, report: &mut Report) {
        let tally = self.run.tally();
        let strict = tally.strict();
        if strict.matches(self.score) || !self.run.has_reports() {
            return;
        }
        let official = self.form == Form::Official;
        let harmless = official && acceptable(self.score) == acceptable(strict.value());
        let severity = if harmless { Severity::Warning } else { Severity::Error };
        let grader = if official { "the ProgramBench SDK" } else { "the grader" };
        let difference = format!("{grader} scores {} {:.4}, but the recount is {strict}", self.label(), self.score);
        let mut add = |rule: Rule, why: &str, path: &str| {
            report.add(rule.finding(severity, format!("{difference}: {why}")).in_file(path));
        };

        if let Some(broken) = self.run.broken_report().filter(|_| self.score == 0.0) {
            return add(TASK_ZEROED, "one unreadable report zeroes the whole task", &broken.path);
        }
        let sdk_causes = || Miscount::SDK.into_iter().filter(|cause| tally.affected_by(*cause) > 0).collect::<Vec<_>>();
        match if official { Some(sdk_causes()) } else { tally.explain(self.score) } {
            Some(causes) => {
                causes.into_iter().for_each(|cause| add(cause.rule(), &outcomes::describe(cause, &self.run), ""));
            }
            None => add(SCORE_UNEXPLAINED, "no known way of miscounting gives that score", &self.log()),
        }
    }

    /// Compares a fresh run with the recorded run. Does nothing for a task that has no record.
    pub fn confirm_record(
        &self,
        subject: &Subject,
        suite: &Suite,
        recorded: RecordedControl,
        report: &mut Report,
    ) -> Outcome<()> {
        let runs = Runs::open(suite, &subject.generation()?);
        let earlier = runs.and_then(|runs| runs.recount(recorded)).ok().filter(|_| self.run.has_reports());
        let differences = earlier.map(|earlier| {
            // Only passing matters here, not the way in which a test failed.
            let same = |before: TestOutcome, now: TestOutcome| before.passed() == now.passed();
            outcomes::differences(
                RECORD_NOT_CONFIRMED,
                (&earlier, "the record"),
                (&self.run, &self.label()),
                same,
                report,
            )
        });
        report.metric("record_confirmed", differences.map(|count| count == 0));
        Ok(())
    }
}

fn check_reference(
    subject: &Subject,
    suite: &Suite,
    found: &Reference,
    privileged: bool,
    report: &mut Report,
) -> Outcome<()> {
    let overridden = privileged && subject.options.oracle_override.as_ref() == Some(&found.digest);
    report.metric("reference", &found.digest);
    match reference::check_hashes(suite, &subject.generation()?, found, overridden)? {
        Some(refusal) if refusal.fails() && privileged => Err(refusal.into()),
        Some(refusal) if refusal.fails() => Err(Stop::Unverified(refusal.message)),
        warning => {
            report.findings.extend(warning.filter(|_| privileged));
            Ok(())
        }
    }
}

/// Checks that the reference was mounted, read-only, where gold and rerun were built, and nowhere else.
fn check_mounts(control: &FinishedTrial, name: &str, privileged: bool) -> Outcome<()> {
    let mut seen = false;
    for container in &control.trial.containers {
        for mount in &container.mounts {
            let provided = mount.kind == MountKind::Provided;
            if privileged && provided && mount.target == REFERENCE_MOUNT && container.role != ContainerRole::Sidecar {
                seen = true;
            } else if provided || paths::below(REFERENCE_MOUNT, &mount.target).is_some() {
                let service = &container.service;
                let target = &mount.target;
                let isolation_fault = format!("the container `{service}` had a mount at {target}");
                return Err(Stop::unverified(format!("the {name} control was not isolated: {isolation_fault}")));
            }
        }
    }
    if privileged && !seen {
        return Err(Stop::unverified(format!("no container of the {name} control had the reference's mount")));
    }
    Ok(())
}

programgen_sdk::rules! {
    pub const SCORE_RULES: Rules;

    /// One unreadable report makes the whole task score 0.
    ///
    /// The passes in the other branches of tests are lost.
    ///
    /// ### Example
    /// One of five branches leaves a truncated `results.xml`, and the grader gives 0 although the other four passed.
    ///
    /// ### Fix
    /// Count that branch's tests as `not_run`, and grade the rest.
    #[rule(id = "task_zeroed")]
    const TASK_ZEROED: Rule;

    /// The grader's score is not the share of tests that passed, and no known miscount explains it.
    ///
    /// Scores are comparable only if each test that the catalog lists and doesn't ignore weighs the same.
    ///
    /// ### Example
    /// 50 of 100 tests pass, and the grader gives 0.7 because it averages the branches' scores.
    ///
    /// ### Fix
    /// Divide the passes by the number of those tests. Look for weights by branch, all-or-nothing scoring, or rounding
    /// to fewer than four decimal places.
    #[rule(id = "score_unexplained")]
    const SCORE_UNEXPLAINED: Rule;
}

programgen_sdk::rules! {
    pub const RECORD_RULES: Rules;

    /// A test passes in the recorded run and not in a fresh one, or the other way round.
    ///
    /// The count of validated tests rests on the generation record, which no longer describes the task.
    ///
    /// ### Example
    /// A test passed with the reference when the task was recorded, and fails now that the image has changed.
    ///
    /// ### Fix
    /// Run `programgen record --force`.
    #[rule(id = "record_not_confirmed")]
    const RECORD_NOT_CONFIRMED: Rule;
}
