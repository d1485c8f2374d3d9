//! Summarises a batch's results, grouped by cause.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use programgen_evidence::result::TaskResult;
use programgen_model::text::{count, some_of};
use programgen_model::{Severity, Status};

use crate::system::text::{BOLD, DIM, one_line, status_style};

const EXAMPLES: usize = 3;
const CAUSES_SHOWN: usize = 20;

#[derive(Default)]
pub struct Summary {
    statuses: BTreeMap<Status, usize>,
    failed: Causes,
    unverified: Causes,
    warnings: Causes,
    diagnostic: usize,
    /// For each waiver: how many tasks left it unused, and how many tasks it applied to.
    waivers: BTreeMap<String, (usize, usize)>,
}

/// For each cause, how many tasks have it and the first few of them.
#[derive(Default)]
struct Causes(BTreeMap<String, (usize, Vec<String>)>);

/// Why a task has its status: each failing `check: rule`, or each reason for not running.
pub fn causes(result: &TaskResult, status: Status) -> BTreeSet<String> {
    let checks = result.requested_checks().filter(|check| check.status == status);
    if status == Status::Failed {
        let rules = |check: &programgen_evidence::result::CheckResult| -> Vec<String> {
            let errors = check.findings.iter().filter(|finding| finding.fails());
            errors.map(|finding| format!("{}: {}", check.id, finding.rule)).collect()
        };
        return checks.flat_map(rules).collect();
    }
    // Only the first clause is kept, since the rest differs from task to task.
    let gist = |reason: &String| {
        let clause = reason.strip_prefix("not run: ").unwrap_or(reason).split(['\n', ';']).next().unwrap_or_default();
        clause.split(": ").next().unwrap_or_default().chars().take(100).collect()
    };
    checks.map(|check| &check.reason).chain(&result.errors).map(gist).collect()
}

impl Summary {
    pub fn add(&mut self, result: &TaskResult) {
        let name = &result.task.name;
        *self.statuses.entry(result.status).or_default() += 1;
        self.diagnostic += usize::from(result.diagnostic);
        match result.status {
            Status::Failed => self.failed.add(name, causes(result, Status::Failed)),
            Status::Unverified => self.unverified.add(name, causes(result, Status::Unverified)),
            Status::Passed => {}
        }
        let findings =
            result.checks.iter().flat_map(|check| check.findings.iter().map(move |finding| (check, finding)));
        let warnings =
            findings.filter(|(_, finding)| finding.severity == Severity::Warning && finding.waived.is_none());
        self.warnings.add(name, warnings.map(|(check, finding)| format!("{}: {}", check.id, finding.rule)).collect());
        for waiver in result.policy["waive"].as_array().into_iter().flatten() {
            let unused = result.unused_waivers.iter().any(|unused| serde_json::json!(unused) == *waiver);
            let tally = self.waivers.entry(waiver.to_string()).or_default();
            *tally = (tally.0 + usize::from(unused), tally.1 + 1);
        }
    }

    /// Returns the worst status of any task. An empty shard passes.
    pub fn status(&self) -> Status {
        self.statuses.keys().max().copied().unwrap_or(Status::Passed)
    }

    pub fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        for (title, causes) in
            [("Warnings", &self.warnings), ("Unverified", &self.unverified), ("Failed", &self.failed)]
        {
            causes.print(out, title)?;
        }
        writeln!(out)?;
        for (waiver, _) in self.waivers.iter().filter(|(_, (unused, applied))| unused == applied) {
            writeln!(out, "unused waiver: {}", one_line(waiver))?;
        }
        if self.diagnostic > 0 {
            writeln!(out, "diagnostic, so never certified: {}", count(self.diagnostic, "task"))?;
        }
        let tally = [Status::Passed, Status::Failed, Status::Unverified].map(|status| {
            let number = self.statuses.get(&status).copied().unwrap_or_default();
            let style = if number == 0 { DIM } else { status_style(status) };
            format!("{style}{number} {status}{style:#}")
        });
        writeln!(out, "{}: {}", count(self.statuses.values().sum(), "task"), tally.join(", "))
    }
}

impl Causes {
    fn add(&mut self, task: &str, causes: BTreeSet<String>) {
        for cause in causes {
            let (tasks, examples) = self.0.entry(cause).or_default();
            *tasks += 1;
            examples.extend((examples.len() < EXAMPLES).then(|| task.to_owned()));
        }
    }

    fn print(&self, out: &mut dyn Write, title: &str) -> io::Result<()> {
        let mut ranked: Vec<_> = self.0.iter().collect();
        ranked.sort_by_key(|(_, (tasks, _))| std::cmp::Reverse(*tasks));
        if !ranked.is_empty() {
            writeln!(out, "\n{BOLD}{title}, by cause{BOLD:#}")?;
        }
        for (cause, (tasks, examples)) in ranked.iter().take(CAUSES_SHOWN) {
            let more = if *tasks > examples.len() { ", …" } else { "" };
            writeln!(
                out,
                "{tasks:>7}  {}  {DIM}({}{more}){DIM:#}",
                one_line(cause),
                one_line(&some_of(examples, EXAMPLES))
            )?;
        }
        if ranked.len() > CAUSES_SHOWN {
            writeln!(out, "{:>7}  and {}", "", count(ranked.len() - CAUSES_SHOWN, "rarer cause"))?;
        }
        Ok(())
    }
}
