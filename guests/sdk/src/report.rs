use serde::Serialize;
use serde_json::{Map, Value};

use crate::{FileError, Finding, Status, Subject};

/// A check: it adds findings and metrics to the report, and returns a one-line summary of what it confirmed.
pub type Check = fn(&Subject, &mut Report) -> Outcome;

pub type Outcome<T = String> = Result<T, Stop>;

/// Why a check ended early. Either way it can't pass, even if its findings are waived.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Something that the check needs is missing or out of reach.
    Unverified(String),
    /// The task is at fault, so badly that the rest can't be checked.
    Failed(Box<Finding>),
}

impl Stop {
    pub fn unverified(reason: impl Into<String>) -> Self {
        Self::Unverified(reason.into())
    }
}

impl From<Finding> for Stop {
    fn from(finding: Finding) -> Self {
        Self::Failed(Box::new(finding))
    }
}

impl From<FileError> for Stop {
    fn from(error: FileError) -> Self {
        Self::Unverified(error.to_string())
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unverified(reason) => f.write_str(reason),
            Self::Failed(finding) => f.write_str(&finding.message),
        }
    }
}

/// What a check has found so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub metrics: Map<String, Value>,
    /// The reasons why parts of the check did not run.
    pub gaps: Vec<String>,
    pub summary: String,
}

impl Report {
    /// Runs a check to its end.
    pub fn of(check: Check, subject: &Subject) -> Self {
        let mut report = Self::default();
        match check(subject, &mut report) {
            Ok(summary) => report.summary = summary,
            Err(stop) => report.stop(stop),
        }
        report
    }

    pub fn add(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    pub fn metric(&mut self, name: &str, value: impl Serialize) {
        self.metrics.insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
    }

    /// Notes that a part of the check did not run, and goes on. The check can no longer pass.
    pub fn unverified(&mut self, reason: impl Into<String>) {
        let reason = reason.into();
        if !self.gaps.contains(&reason) {
            self.gaps.push(reason);
        }
    }

    /// Notes that a part of the check ended early, and goes on.
    pub fn stop(&mut self, stop: Stop) {
        match stop {
            Stop::Unverified(reason) => self.unverified(reason),
            Stop::Failed(finding) => {
                self.unverified(format!("the check stopped early: {}", finding.message));
                self.add(*finding);
            }
        }
    }

    /// The status that this report leads to, waivers aside.
    pub fn status(&self) -> Status {
        if self.findings.iter().any(Finding::fails) {
            Status::Failed
        } else if self.gaps.is_empty() {
            Status::Passed
        } else {
            Status::Unverified
        }
    }

    /// The rules of the findings, in order.
    pub fn rules(&self) -> Vec<&str> {
        self.findings.iter().map(|finding| finding.rule.as_str()).collect()
    }
}
