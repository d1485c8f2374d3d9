//! The data that the page loads first: a short row for each task, and the tables that the rows refer to.

use std::collections::BTreeMap;
use std::path::Path;

use programgen_evidence::result::CheckResult;
use programgen_model::{Kind, Level, Severity, Status};
use serde::Serialize;

use super::detail::{Cause, Detail};
use crate::VERSION;
use crate::pipeline::registry::Registry;

#[derive(Serialize)]
pub struct Overview<'a> {
    title: String,
    version: &'static str,
    tasks_per_block: usize,
    /// The checks, in the order in which they were first seen.
    checks: Vec<(String, Level)>,
    causes: Vec<Cause>,
    /// By `CHECK/RULE`: the summary and the page of each rule that has a finding.
    rules: BTreeMap<String, (&'a str, &'a str)>,
    tasks: Vec<Row>,
    #[serde(skip)]
    cause_numbers: BTreeMap<Cause, usize>,
    #[serde(skip)]
    registry: &'a Registry,
}

#[derive(Serialize)]
struct Row {
    name: String,
    kind: Option<Kind>,
    status: Status,
    /// A letter for each of `checks`; see [`cell`]. `-`, or the end of the text, means that it doesn't apply.
    cells: String,
    causes: Vec<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    diagnostic: bool,
}

impl<'a> Overview<'a> {
    pub fn new(registry: &'a Registry, root: &Path, tasks_per_block: usize) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Self {
            title: root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            version: VERSION,
            tasks_per_block,
            checks: Vec::new(),
            causes: Vec::new(),
            rules: BTreeMap::new(),
            tasks: Vec::new(),
            cause_numbers: BTreeMap::new(),
            registry,
        }
    }

    pub fn add(&mut self, detail: &Detail) {
        let mut cells = Vec::new();
        for (check, level) in
            detail.result.iter().flat_map(|result| result.checks.iter().map(|check| (check, result.level)))
        {
            let column = self.checks.iter().position(|(id, _)| *id == check.id).unwrap_or_else(|| {
                self.checks.push((check.id.clone(), check.level));
                self.checks.len() - 1
            });
            cells.resize(cells.len().max(column + 1), '-');
            cells[column] = cell(check, level);
            self.explain(check);
        }
        let number = |cause: &Cause| {
            *self.cause_numbers.entry(cause.clone()).or_insert_with(|| {
                self.causes.push(cause.clone());
                self.causes.len() - 1
            })
        };
        self.tasks.push(Row {
            name: detail.name.clone(),
            kind: detail.kind,
            status: detail.status(),
            cells: cells.into_iter().collect(),
            causes: detail.causes.iter().map(number).collect(),
            diagnostic: detail.result.as_ref().is_some_and(|result| result.diagnostic),
        });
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

fn cell(check: &CheckResult, requested: Level) -> char {
    let warns = check.findings.iter().any(|finding| finding.severity != Severity::Note);
    match check.status {
        Status::Passed if warns => 'w',
        Status::Passed => 'p',
        Status::Failed => 'f',
        Status::Unverified if check.level > requested => 'n',
        Status::Unverified => 'u',
    }
}
