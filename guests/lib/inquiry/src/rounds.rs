//! Lets one function both plan and judge. It asks for trials where it needs them, and is run again once they have ended.

use programgen_sdk::plan::PlannedTrial;
use programgen_sdk::{FileError, Finding, Outcome, Report, Stop, Subject};

/// Why an inquiry can't go on.
#[derive(Debug)]
pub enum Halt {
    Stop(Stop),
    Awaits(Vec<PlannedTrial>),
}

pub type Progress<T = String> = Result<T, Halt>;

/// It must read only what its check needs and its own trials, since a planner sees nothing else.
pub type Inquiry = fn(&Subject, &mut Report) -> Progress;

/// Halts until all of these trials have run.
pub fn await_trials(subject: &Subject, trials: impl IntoIterator<Item = PlannedTrial>) -> Progress<()> {
    let evidence = subject.evidence()?;
    let has_run =
        |name: &str| evidence.is_dir(&programgen_trial::folder(&programgen_trial::id_of(&subject.check, name)));
    let missing: Vec<_> = trials.into_iter().filter(|trial| !has_run(&trial.name)).collect();
    if missing.is_empty() { Ok(()) } else { Err(Halt::Awaits(missing)) }
}

/// A stop plans nothing, so that the judge still runs and keeps its findings.
pub fn plan(inquiry: Inquiry, subject: &Subject) -> Outcome<Vec<PlannedTrial>> {
    match inquiry(subject, &mut Report::default()) {
        Err(Halt::Awaits(trials)) => Ok(trials),
        _ => Ok(Vec::new()),
    }
}

pub fn judge(inquiry: Inquiry, subject: &Subject, report: &mut Report) -> Outcome {
    inquiry(subject, report).map_err(|halt| match halt {
        Halt::Stop(stop) => stop,
        Halt::Awaits(_) => Stop::unverified("a trial that it needs did not run"),
    })
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<FileError> for Halt {
    fn from(error: FileError) -> Self {
        Self::Stop(error.into())
    }
}

impl From<Finding> for Halt {
    fn from(finding: Finding) -> Self {
        Self::Stop(finding.into())
    }
}
