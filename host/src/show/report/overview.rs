//! The data that the page loads first: a short row for each task, and the tables that the rows refer to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use programgen_evidence::result::{CheckResult, MutationScore};
use programgen_model::{Kind, Level, Severity, Status};
use serde::Serialize;

use super::detail::{Cause, Detail};
use super::duplicates::Duplicates;
use super::pass_rate::{self, PassRate, Standard};
use crate::VERSION;
use crate::jobs::Jobs;
use crate::pipeline::registry::Registry;

/// A row shows only the start of a message.
const MESSAGE_CHARS: usize = 400;

#[derive(Serialize)]
pub struct Overview<'a> {
    title: String,
    /// Says that the evidence covers only a part of its dataset.
    pub note: Option<String>,
    version: &'static str,
    tasks_per_block: usize,
    /// The checks, in the order in which they were first seen.
    checks: Vec<(String, Level)>,
    causes: Numbered<Cause>,
    messages: Numbered<String>,
    /// By `CHECK/RULE`: the summary and the page of each rule that has a finding.
    rules: BTreeMap<String, (&'a str, &'a str)>,
    /// The levels that the runs asked for.
    levels: BTreeSet<Level>,
    tasks: Vec<Row>,
    pub duplicates: Duplicates,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs: Option<LeftOver>,
    #[serde(skip)]
    registry: &'a Registry,
}

/// Values that many rows share. A row gives a value's position.
#[derive(Serialize)]
#[serde(transparent)]
struct Numbered<T> {
    values: Vec<T>,
    #[serde(skip)]
    positions: BTreeMap<T, usize>,
}

impl<T: Clone + Ord> Numbered<T> {
    fn new() -> Self {
        Self { values: Vec::new(), positions: BTreeMap::new() }
    }

    fn position(&mut self, value: T) -> usize {
        *self.positions.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }
}

/// What the jobs hold that no row shows.
#[derive(Serialize)]
pub struct LeftOver {
    pub unmatched: BTreeSet<String>,
    pub unreadable: Vec<String>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    kind: Option<Kind>,
    status: Status,
    /// A letter for each of `checks`; see [`cell`]. `-`, or the end of the text, means that it doesn't apply.
    cells: String,
    /// The main one comes first.
    causes: Vec<usize>,
    /// What is said of each of those causes. The marks of jobs have none.
    messages: Vec<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    diagnostic: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    rate: Option<PassRate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mutation: Option<MutationScore>,
    #[serde(skip)]
    standard: Standard,
}

impl<'a> Overview<'a> {
    pub fn new(registry: &'a Registry, root: &Path, tasks_per_block: usize) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Self {
            title: root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            note: None,
            version: VERSION,
            tasks_per_block,
            checks: Vec::new(),
            causes: Numbered::new(),
            messages: Numbered::new(),
            rules: BTreeMap::new(),
            levels: BTreeSet::new(),
            tasks: Vec::new(),
            duplicates: Duplicates::default(),
            jobs: None,
            registry,
        }
    }

    pub fn add(&mut self, detail: &Detail) {
        let mut cells = Vec::new();
        for (check, is_covered) in
            detail.result.iter().flat_map(|result| result.checks.iter().map(|check| (check, result.covers(check))))
        {
            let column = self.checks.iter().position(|(id, _)| *id == check.id).unwrap_or_else(|| {
                self.checks.push((check.id.clone(), check.level));
                self.checks.len() - 1
            });
            cells.resize(cells.len().max(column + 1), '-');
            cells[column] = cell(check, is_covered);
            self.explain(check);
        }
        self.levels.extend(detail.result.as_ref().map(|result| result.level));
        let positions = |(cause, message): &(Cause, String)| {
            (self.causes.position(cause.clone()), self.messages.position(message.chars().take(MESSAGE_CHARS).collect()))
        };
        let (causes, messages) = detail.causes.iter().map(positions).unzip();
        self.tasks.push(Row {
            name: detail.name.clone(),
            kind: detail.kind,
            status: detail.status(),
            cells: cells.into_iter().collect(),
            causes,
            messages,
            diagnostic: detail.result.as_ref().is_some_and(|result| result.diagnostic),
            rate: None,
            mutation: detail.result.as_ref().and_then(MutationScore::of),
            standard: Standard::of(detail.result.as_ref()),
        });
    }

    /// Call it once every task has been added.
    pub fn add_jobs(&mut self, jobs: Jobs) {
        let tasks: Vec<_> = self.tasks.iter().map(|task| (task.name.as_str(), &task.standard)).collect();
        let (rates, unmatched) = pass_rate::count(&tasks, &jobs.trials);
        for (at, rate) in rates.into_iter().enumerate() {
            let marks = rate.marks().map(|mark| self.causes.position(Cause::new("jobs", mark.into())));
            self.tasks[at].causes.extend(marks);
            self.tasks[at].rate = Some(rate);
        }
        self.jobs = Some(LeftOver { unmatched, unreadable: jobs.unreadable });
    }

    fn explain(&mut self, check: &CheckResult) {
        for finding in &check.findings {
            let key = format!("{}/{}", check.id, finding.rule);
            if !self.rules.contains_key(&key)
                && let Some(rule) = crate::show::declared_rule(self.registry, &check.id, &finding.rule)
            {
                self.rules.insert(key, (&rule.summary, &rule.page));
            }
        }
    }

    /// Such as `3 passed, 1 failed, 0 unverified`.
    pub fn tally(&self) -> String {
        let count = |status| format!("{} {status}", self.tasks.iter().filter(|task| task.status == status).count());
        [Status::Passed, Status::Failed, Status::Unverified].map(count).join(", ")
    }
}

fn cell(check: &CheckResult, is_covered: bool) -> char {
    let warns = check.findings.iter().any(|finding| finding.severity != Severity::Note);
    match check.status {
        Status::Passed if warns => 'w',
        Status::Passed => 'p',
        Status::Failed => 'f',
        Status::Unverified if !is_covered => 'n',
        Status::Unverified => 'u',
    }
}
