//! How one run of the solution ended, and whether the machine may have decided that.

use programgen_inquiry::is_passing;
use programgen_inquiry::repeats::Observation;
use programgen_sdk::trials::trial::{Cause, Measured};
use programgen_sdk::trials::{FinishedTrial, TestOutcome, Tests, is_reward_fault};
use programgen_sdk::{Outcome, Stop, Subject, text};

const SIGNS_OF_SPEED: &[&str] =
    &["elapsed", "faster", "slower", "speed-up", "speedup", "timed out", "timeout", "too slow", "took"];
const NAMED_TESTS: usize = 3;

/// Why a run may say nothing about the task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// It ran out of time, did not come up, or failed only tests of speed. A busy machine does that too.
    Slow(String),
    /// The engine, the disk or a download failed.
    Disturbed(String),
}

pub struct Run {
    pub trial: FinishedTrial,
    pub has_passed: bool,
    pub tests: Vec<Tests>,
    pub doubt: Option<Doubt>,
    score: Option<String>,
}

impl Run {
    pub fn load(subject: &Subject, name: &str) -> Outcome<Self> {
        Ok(Self::new(subject, subject.trial(name)?))
    }

    pub fn new(subject: &Subject, trial: FinishedTrial) -> Self {
        let grade = trial.grade(&subject.policy.controls);
        let has_passed =
            grade.as_ref().is_ok_and(|it| is_passing(subject, it.score.lowest()) && it.ended_early.is_none());
        let score = grade.as_ref().ok().map(|grade| grade.score.to_string());
        let tests = trial.tests(&trial.trial.steps).unwrap_or_default();
        let timed_out = trial.trial.first_stop().is_some_and(|stopped| stopped.cause == Cause::TimedOut);
        let trouble = trial.machine_trouble().map(|trouble| trouble.cause);
        let doubt = match (trouble.or_else(|| download_trouble(subject, &trial)), grade.err()) {
            (Some(why), _) => Some(Doubt::Disturbed(why)),
            (None, Some(Stop::Unverified(why))) if !timed_out => Some(Doubt::Disturbed(why)),
            (None, Some(Stop::Failed(finding))) if is_reward_fault(&finding) => None,
            (None, Some(stop)) => Some(Doubt::Slow(stop.to_string())),
            (None, None) => only_speed_fails(&trial, &tests).map(Doubt::Slow),
        };
        Self { trial, has_passed, tests, doubt, score }
    }

    pub fn measured(&self) -> impl Iterator<Item = &Measured> {
        self.trial.trial.steps.iter().flat_map(|step| &step.measured)
    }

    /// The log of the last script that ran.
    pub fn log(&self) -> String {
        self.trial.phases().last().map(|phase| self.trial.path(&phase.log)).unwrap_or_default()
    }

    /// Words how it fell short, such as `it scores 0 (test_a failed)`.
    pub fn shortfall(&self) -> String {
        let outcomes = self.tests.iter().flat_map(|step| &step.outcomes);
        let mut not_passed: Vec<_> = outcomes.filter(|(_, outcome)| **outcome != TestOutcome::Passed).collect();
        not_passed.sort_by_key(|(_, outcome)| std::cmp::Reverse(**outcome));
        let named = text::some_of(not_passed.iter().map(|(id, outcome)| format!("{id}: {outcome}")), NAMED_TESTS);
        match (&self.score, &self.doubt) {
            (None, Some(doubt)) => doubt.to_string(),
            (None, None) => "the grader gives no reward".into(),
            (Some(score), _) if named.is_empty() => format!("it scores {score}"),
            (Some(score), _) => format!("it scores {score} ({named})"),
        }
    }

    pub fn observation(&self) -> Observation {
        let outcomes = self.tests.iter().flat_map(|step| &step.outcomes);
        Observation {
            score: self.score.clone().unwrap_or_else(|| "no reward".into()),
            outcomes: outcomes.map(|(id, outcome)| (id.clone(), outcome.as_str())).collect(),
            log: self.log(),
            doubt: self.doubt.as_ref().map(Doubt::to_string),
        }
    }
}

impl std::fmt::Display for Doubt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::Slow(why) | Self::Disturbed(why)) = self;
        f.write_str(why)
    }
}

/// A failed download that gold did without doesn't count.
fn download_trouble(subject: &Subject, trial: &FinishedTrial) -> Option<String> {
    if let Err(stop) = trial.require_answered(subject) {
        return Some(stop.to_string());
    }
    let trouble = trial.network_trouble()?;
    let gold = subject.control("gold").ok()?;
    gold.network_trouble().is_none().then(|| format!("the network was out of reach: {}", trouble.quote))
}

fn only_speed_fails(trial: &FinishedTrial, tests: &[Tests]) -> Option<String> {
    let mut reasons = Vec::new();
    for step in tests {
        if step.from_console {
            // Pytest cuts the reasons in its summary short, but prints each whole on a line that starts with `E`.
            let log = trial.log(&step.source);
            let lines =
                log.lines_with(&["error: ", "expired: ", "failed: "]).filter(|it| it.lower().starts_with("e  "));
            reasons.extend(lines.map(|line| line.quote()));
        } else {
            let failing = step.outcomes.iter().filter(|(_, outcome)| **outcome >= TestOutcome::Error);
            reasons.extend(failing.filter_map(|(id, _)| step.reasons.get(id).cloned()));
        }
    }
    reasons.retain(|reason| SIGNS_OF_SPEED.iter().any(|sign| reason.to_ascii_lowercase().contains(sign)));
    let failed: usize = tests.iter().map(|step| step.counts.failed + step.counts.errors).sum();
    let reason = reasons.first().filter(|_| failed > 0 && reasons.len() >= failed)?;
    Some(format!("only tests of speed fail: {reason}"))
}
