//! Why a task has its status, in words that tasks with the same fault share.

use std::collections::BTreeSet;

use programgen_evidence::excerpt::location;
use programgen_evidence::result::{CheckResult, TaskResult};
use programgen_model::{Finding, Severity, Status};

/// A cause, with the first finding or reason that shows it in this task.
pub struct Cause {
    /// `CHECK: RULE`, or the first clause of a reason.
    pub name: String,
    /// `PATH:LINE`, `PATH` or an empty text.
    pub place: String,
    pub message: String,
}

/// The causes of the task's own status, the main one first.
pub fn of(result: &TaskResult) -> Vec<Cause> {
    with_status(result, result.status)
}

/// The causes of the checks that have this status. Earlier levels come first, since their faults explain later ones.
pub fn with_status(result: &TaskResult, status: Status) -> Vec<Cause> {
    let mut checks: Vec<_> = result.requested_checks().filter(|check| check.status == status).collect();
    checks.sort_by_key(|check| check.level);
    match status {
        Status::Passed => Vec::new(),
        Status::Failed => of_findings(checks, Finding::fails),
        Status::Unverified => {
            let reasons = result.errors.iter().chain(checks.iter().map(|check| &check.reason));
            distinct(reasons.map(|reason| Cause::unplaced(gist(reason), reason.clone())))
        }
    }
}

/// The rules of the warnings that are not waived.
pub fn warnings(result: &TaskResult) -> Vec<Cause> {
    of_findings(&result.checks, |finding| finding.severity == Severity::Warning && finding.waived.is_none())
}

fn of_findings<'a>(checks: impl IntoIterator<Item = &'a CheckResult>, counts: fn(&Finding) -> bool) -> Vec<Cause> {
    distinct(checks.into_iter().flat_map(|check| {
        check.findings.iter().filter(move |finding| counts(finding)).map(move |finding| Cause {
            name: format!("{}: {}", check.id, finding.rule),
            place: location(finding),
            message: finding.message.clone(),
        })
    }))
}

fn distinct(causes: impl Iterator<Item = Cause>) -> Vec<Cause> {
    let mut seen = BTreeSet::new();
    causes.filter(|cause| seen.insert(cause.name.clone())).collect()
}

/// Keeps only the first clause, since the rest differs from task to task. A file's name is no cause.
fn gist(reason: &str) -> String {
    let clause = reason.strip_prefix("not run: ").unwrap_or(reason).split(['\n', ';']).next().unwrap_or_default();
    let is_file = |part: &&str| part.contains('/') && !part.contains(' ');
    clause.split(": ").find(|part| !is_file(part)).unwrap_or(clause).chars().take(100).collect()
}

impl Cause {
    pub fn unplaced(name: String, message: String) -> Self {
        Self { name, place: String::new(), message }
    }

    /// The first line of the message, and the place unless the message names it.
    pub fn detail(&self) -> String {
        let message = self.message.lines().next().unwrap_or_default();
        if message.contains(&self.place) { message.to_owned() } else { format!("{message} ({})", self.place) }
    }
}
