//! Summarises a batch's results, grouped by cause.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use programgen_evidence::result::TaskResult;
use programgen_model::text::{count, some_of};
use programgen_model::{Level, Status};

use super::cause;
use super::outlook::{self, Prospect};
use crate::pipeline::duplicates::Fingerprints;
use crate::pipeline::host::Host;
use crate::system::text::{BOLD, DIM, one_line, status_style};

const EXAMPLES: usize = 3;
const CAUSES_SHOWN: usize = 20;
const GROUPS_SHOWN: usize = 10;

#[derive(Default)]
pub struct Summary {
    statuses: BTreeMap<Status, usize>,
    failed: Causes,
    unverified: Causes,
    warnings: Causes,
    levels: BTreeSet<Level>,
    /// By the prospect's ID.
    outlook: Causes,
    prospects: BTreeMap<String, Prospect>,
    /// How many tasks have a prospect that leaves them unverified.
    blocked: usize,
    diagnostic: usize,
    /// For each waiver: how many tasks left it unused, and how many tasks it applied to.
    waivers: BTreeMap<String, (usize, usize)>,
    fingerprints: Fingerprints,
}

/// How many tasks have a cause, and the first few of them.
type Tasks = (usize, Vec<String>);

#[derive(Default)]
struct Causes(BTreeMap<String, Tasks>);

/// Why a task has its status: each failing `check: rule`, or each reason for not running.
pub fn causes(result: &TaskResult, status: Status) -> BTreeSet<String> {
    cause::with_status(result, status).into_iter().map(|cause| cause.name).collect()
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
        self.fingerprints.add(result);
        self.levels.insert(result.level);
        let prospects = outlook::of(result);
        self.blocked += usize::from(prospects.values().any(|prospect| prospect.blocks));
        self.outlook.add(name, prospects.keys().cloned().collect());
        self.prospects.extend(prospects);
        self.warnings.add(name, cause::warnings(result).into_iter().map(|cause| cause.name).collect());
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
        self.print_duplicates(out)?;
        for (title, causes) in
            [("Warnings", &self.warnings), ("Unverified", &self.unverified), ("Failed", &self.failed)]
        {
            causes.print(out, title)?;
        }
        self.print_outlook(out)?;
        writeln!(out)?;
        for (waiver, _) in self.waivers.iter().filter(|(_, (unused, applied))| unused == applied) {
            writeln!(out, "unused waiver: {}", one_line(waiver))?;
        }
        if self.diagnostic > 0 {
            writeln!(out, "diagnostic, so never certified: {}", count(self.diagnostic, "task"))?;
        }
        let tally = [Status::Passed, Status::Failed, Status::Unverified].map(|status| {
            let number = self.with(status);
            let style = if number == 0 { DIM } else { status_style(status) };
            format!("{style}{number} {status}{style:#}")
        });
        let level: String = self.levels.iter().map(|level| format!(" (level {level})")).collect();
        writeln!(out, "{}: {}{level}", count(self.statuses.values().sum(), "task"), tally.join(", "))
    }

    fn with(&self, status: Status) -> usize {
        self.statuses.get(&status).copied().unwrap_or_default()
    }

    fn print_duplicates(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.fingerprints.len() < 2 {
            return Ok(());
        }
        let mut groups = match Host::new().and_then(|host| self.fingerprints.groups(&host)) {
            Ok(groups) if groups.is_empty() => return Ok(()),
            Ok(groups) => groups,
            Err(error) => {
                return writeln!(out, "\nduplicates were not looked for: {}", one_line(&format!("{error:#}")));
            }
        };
        groups.sort_by_key(|group| std::cmp::Reverse(group.tasks.len()));
        let tasks = count(groups.iter().map(|group| group.tasks.len()).sum(), "task");
        writeln!(out, "\n{BOLD}Duplicates: {tasks} in {}{BOLD:#}", count(groups.len(), "group"))?;
        for group in groups.iter().take(GROUPS_SHOWN) {
            let examples = group.tasks.iter().take(EXAMPLES).cloned().collect();
            print_cause(out, &group.reason, &(group.tasks.len(), examples))?;
        }
        if groups.len() > GROUPS_SHOWN {
            let more = count(groups.len() - GROUPS_SHOWN, "more group");
            writeln!(out, "{:>7}  and {more}; `programgen duplicates` lists them all", "")?;
        }
        Ok(())
    }

    fn print_outlook(&self, out: &mut dyn Write) -> io::Result<()> {
        let blocked = self.blocked;
        let title = if self.levels.contains(&Level::Full) {
            format!(
                "{blocked} of {} can't pass in a run like this one",
                count(self.with(Status::Unverified), "unverified task")
            )
        } else {
            format!(
                "At level full, {blocked} of the {} that passed would be unverified",
                count(self.with(Status::Passed), "task")
            )
        };
        let ranked = self.outlook.ranked();
        for (blocks, title) in [(true, title.as_str()), (false, "Also at level full")] {
            let all = ranked.iter().filter_map(|(id, tasks)| Some((self.prospects.get(*id)?, *tasks)));
            for (at, (prospect, tasks)) in all.filter(|(prospect, _)| prospect.blocks == blocks).enumerate() {
                if at == 0 {
                    writeln!(out, "\n{BOLD}{title}{BOLD:#}")?;
                }
                print_cause(out, if tasks.0 == 1 { &prospect.singular } else { &prospect.plural }, tasks)?;
                writeln!(out, "{:11}{}", "", one_line(&prospect.advice))?;
            }
        }
        Ok(())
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

    fn ranked(&self) -> Vec<(&String, &Tasks)> {
        let mut ranked: Vec<_> = self.0.iter().collect();
        ranked.sort_by_key(|(_, (tasks, _))| std::cmp::Reverse(*tasks));
        ranked
    }

    fn print(&self, out: &mut dyn Write, title: &str) -> io::Result<()> {
        let ranked = self.ranked();
        if !ranked.is_empty() {
            writeln!(out, "\n{BOLD}{title}, by cause{BOLD:#}")?;
        }
        for (cause, tasks) in ranked.iter().take(CAUSES_SHOWN) {
            print_cause(out, cause, tasks)?;
        }
        if ranked.len() > CAUSES_SHOWN {
            writeln!(out, "{:>7}  and {}", "", count(ranked.len() - CAUSES_SHOWN, "rarer cause"))?;
        }
        Ok(())
    }
}

fn print_cause(out: &mut dyn Write, cause: &str, (tasks, examples): &Tasks) -> io::Result<()> {
    let more = if *tasks > examples.len() { ", …" } else { "" };
    writeln!(out, "{tasks:>7}  {}  {DIM}({}{more}){DIM:#}", one_line(cause), one_line(&some_of(examples, EXAMPLES)))
}
