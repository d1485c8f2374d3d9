//! What became of one task.

use std::collections::BTreeSet;

use programgen_evidence::result::{CheckResult, TaskResult};
use programgen_model::text::some_of;
use programgen_model::{Status, word_enum};
use serde::Serialize;

use super::pairs::Pair;
use super::settings::Differences;
use crate::show::cause::{self, Cause};
use crate::show::find::Found;

word_enum! {
    /// The most important comes first.
    pub enum Outcome {
        Regressed = "regressed",
        Uncompared = "uncompared",
        Mended = "mended",
        Changed = "changed",
        New = "new",
        Removed = "removed",
    }
}

#[derive(Serialize)]
pub struct Change {
    pub task: String,
    #[serde(rename = "change")]
    pub outcome: Outcome,
    pub old: Option<Status>,
    pub new: Option<Status>,
    /// The causes of a failed or unverified status that only the new run has, the main one first.
    pub gained: Vec<String>,
    pub lost: Vec<String>,
    pub gained_warnings: Vec<String>,
    pub lost_warnings: Vec<String>,
    /// The message and the place of the first cause gained, or why the task can't be compared.
    pub reason: String,
    /// Absent unless both results are intact.
    pub files_changed: Option<bool>,
    pub settings_changed: Vec<&'static str>,
}

/// A result, or the cause why there is none to trust.
type Reading = Result<TaskResult, Cause>;

impl Change {
    /// Returns no change if the task has the same status, causes and warnings in both runs.
    pub fn of(pair: Pair) -> (Option<Self>, Differences) {
        let (task, old, new) = match pair {
            Pair::Both { old, new } => (new, Some(read(old)), Some(read(new))),
            Pair::Removed(old) => (old, Some(read(old)), None),
            Pair::New(new) => (new, None, Some(read(new))),
        };
        let status = |reading: &Reading| reading.as_ref().map_or(Status::Unverified, |result| result.status);
        let mut change = Self {
            task: task.name.clone(),
            outcome: Outcome::Uncompared,
            old: old.as_ref().map(status),
            new: new.as_ref().map(status),
            gained: Vec::new(),
            lost: Vec::new(),
            gained_warnings: Vec::new(),
            lost_warnings: Vec::new(),
            reason: String::new(),
            files_changed: None,
            settings_changed: Vec::new(),
        };
        match (old, new) {
            (Some(Ok(old)), Some(Ok(new))) => {
                let differences = Differences::between(&old, &new);
                change.settings_changed = differences.settings();
                return (change.compared(old, &new), differences);
            }
            (_, None) => change.outcome = Outcome::Removed,
            (None, Some(Ok(new))) => {
                change.outcome = Outcome::New;
                change.gain(cause::of(&new));
            }
            (_, Some(Err(fault))) if change.old == Some(Status::Passed) => {
                change.outcome = Outcome::Regressed;
                change.gain(vec![fault]);
            }
            (_, Some(Err(fault))) => change.reason = format!("in the new run, {}", fault.message),
            (Some(Err(fault)), _) => change.reason = format!("in the old run, {}", fault.message),
        }
        (Some(change), Differences::default())
    }

    fn gain(&mut self, causes: Vec<Cause>) {
        self.reason = causes.first().map(Cause::detail).unwrap_or_default();
        self.gained = names(causes);
    }

    fn compared(mut self, mut old: TaskResult, new: &TaskResult) -> Option<Self> {
        self.files_changed = Some(old.hashes.payload != new.hashes.payload);
        self.gain(without(cause::of(new), faults(&old)));
        self.gained_warnings = names(without(cause::warnings(new), cause::warnings(&old)));

        // A cause is gone only if its check ran again.
        let is_repeated = |check: &CheckResult| {
            let again = new.check(&check.id).filter(|again| new.covers(again));
            again.is_some_and(|again| again.status != Status::Unverified || check.status == Status::Unverified)
        };
        let unsettled = old.requested_checks().filter(|check| check.status != Status::Passed && !is_repeated(check));
        let unsettled: Vec<_> = unsettled.map(|check| check.id.clone()).collect();
        old.checks.retain(is_repeated);
        self.lost = names(without(cause::of(&old), faults(new)));
        self.lost_warnings = names(without(cause::warnings(&old), cause::warnings(new)));

        let lists = [&self.gained, &self.lost, &self.gained_warnings, &self.lost_warnings];
        self.outcome = match (old.status, new.status) {
            (before, now) if before == now && lists.iter().all(|list| list.is_empty()) => return None,
            (before, now) if before == now => Outcome::Changed,
            (Status::Passed, _) => Outcome::Regressed,
            (_, Status::Passed) if unsettled.is_empty() => Outcome::Mended,
            (_, Status::Passed) => {
                self.reason = format!("the new run left out {}, which had not passed", some_of(unsettled, 5));
                Outcome::Uncompared
            }
            _ => Outcome::Changed,
        };
        Some(self)
    }

    /// Each cause with its sign, such as `+ layout: missing_file`.
    pub fn signed_causes(&self) -> impl Iterator<Item = String> {
        let lists = [
            ('+', &self.gained, ""),
            ('-', &self.lost, ""),
            ('+', &self.gained_warnings, " (warning)"),
            ('-', &self.lost_warnings, " (warning)"),
        ];
        lists.into_iter().flat_map(|(sign, names, kind)| names.iter().map(move |name| format!("{sign} {name}{kind}")))
    }

    /// Such as `passed → failed`.
    pub fn statuses(&self) -> String {
        match (self.old, self.new) {
            (Some(old), Some(new)) if old != new && self.files_changed == Some(false) => {
                format!("{old} → {new}, with the same files")
            }
            (Some(old), Some(new)) if old != new => format!("{old} → {new}"),
            (old, new) => new.or(old).map(|status| status.to_string()).unwrap_or_default(),
        }
    }
}

fn read(task: &Found) -> Reading {
    let fault = |error: anyhow::Error| Cause::unplaced(error.to_string(), format!("{error:#}"));
    task.read().map(|verified| verified.result).map_err(fault)
}

/// The causes of every check that didn't pass, whatever the task's status is.
fn faults(result: &TaskResult) -> Vec<Cause> {
    [Status::Failed, Status::Unverified].into_iter().flat_map(|status| cause::with_status(result, status)).collect()
}

fn without(mut causes: Vec<Cause>, others: Vec<Cause>) -> Vec<Cause> {
    let others: BTreeSet<_> = names(others).into_iter().collect();
    causes.retain(|cause| !others.contains(&cause.name));
    causes
}

fn names(causes: Vec<Cause>) -> Vec<String> {
    causes.into_iter().map(|cause| cause.name).collect()
}
