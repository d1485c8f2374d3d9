//! A short summary of a run, for a pull request's comment or a job's page.

pub mod page;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use programgen_model::text::count;
use programgen_model::{Level, Status};

use self::page::{MAX_ROWS, Page, Table, code, codes, sign};
use super::cause::{self, Cause};
use super::{Printer, outlook};
use crate::pipeline::verify::Verified;

const CAUSES_PER_TASK: usize = 3;
const RANKED_CAUSES: usize = 10;

#[derive(Default)]
pub struct Markdown {
    statuses: BTreeMap<Status, Tasks>,
    warnings: Ranking,
    /// Why tasks that passed would be unverified at level full.
    blockers: Ranking,
    levels: BTreeSet<Level>,
    diagnostic: usize,
    is_quick: bool,
    notes: Vec<String>,
}

/// The tasks of one status.
#[derive(Default)]
struct Tasks {
    total: usize,
    /// The rows of the first few.
    rows: Vec<Vec<String>>,
    causes: Ranking,
}

/// By cause: how many tasks have it, the first of them, and what is said of that task.
#[derive(Default)]
struct Ranking(BTreeMap<String, (usize, [String; 2])>);

impl Printer for Markdown {
    fn print(&mut self, _out: &mut dyn Write, verified: &Verified) -> io::Result<()> {
        let result = &verified.result;
        let name = &result.task.name;
        let causes = cause::of(result);
        let tasks = self.statuses.entry(result.status).or_default();
        tasks.total += 1;
        tasks.causes.add(name, &causes);
        if tasks.rows.len() < MAX_ROWS {
            let names = codes(causes.iter().map(|cause| &cause.name), CAUSES_PER_TASK);
            let details = codes(causes.iter().take(CAUSES_PER_TASK).map(Cause::detail), CAUSES_PER_TASK);
            tasks.rows.push(vec![code(name), names, details]);
        }
        self.warnings.add(name, &cause::warnings(result));
        let blockers =
            outlook::of(result).into_values().filter(|prospect| prospect.blocks && result.level < Level::Full);
        let blockers: Vec<_> = blockers.map(|prospect| Cause::unplaced(prospect.singular, prospect.advice)).collect();
        self.blockers.add(name, &blockers);
        self.levels.insert(result.level);
        self.diagnostic += usize::from(result.diagnostic);
        self.is_quick |= !result.not_run.is_empty();
        Ok(())
    }

    fn note(&mut self, note: &str) {
        self.notes.push(note.to_owned());
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut page = self.head();
        self.notes.iter().for_each(|note| page.note(note));
        for (status, word) in [(Status::Failed, "Failed"), (Status::Unverified, "Unverified")] {
            let Some(tasks) = self.statuses.remove(&status) else { continue };
            let is_short = tasks.total <= RANKED_CAUSES;
            if !is_short {
                tasks.causes.write(&mut page, &format!("{word}, by cause"), true);
            }
            let title = format!("{word} tasks");
            let columns = &["Task", "Cause", "Details"];
            page.table(&Table { title: &title, is_open: is_short, columns, total: (tasks.total, "task") }, tasks.rows);
        }
        self.warnings.write(&mut page, "Warnings, by cause", false);
        self.blockers.write(&mut page, "Passed, but would be unverified at level full", false);
        out.write_all(page.finish().as_bytes())
    }
}

impl Markdown {
    fn head(&self) -> Page {
        let tally: Vec<_> =
            self.statuses.iter().rev().map(|(status, tasks)| format!("{} {status}", tasks.total)).collect();
        let Some(worst) = self.statuses.keys().max() else { return Page::new("programgen: no task was verified") };
        let mut page = Page::new(&format!("{} programgen: {}", sign(*worst), tally.join(", ")));
        let total = count(self.statuses.values().map(|tasks| tasks.total).sum(), "task");
        let levels: Vec<_> = self.levels.iter().map(|level| level.as_str()).collect();
        let quick = if self.is_quick { ", without the checks that `--quick` leaves out" } else { "" };
        page.say(&format!("{total} at level {}{quick}.", levels.join(" and ")));
        if self.diagnostic > 0 {
            page.say(&format!("Diagnostic, so never certified: {}.", count(self.diagnostic, "task")));
        }
        page
    }
}

impl Ranking {
    fn add(&mut self, task: &str, causes: &[Cause]) {
        for cause in causes {
            self.0.entry(cause.name.clone()).or_insert_with(|| (0, [code(task), code(&cause.detail())])).0 += 1;
        }
    }

    fn write(&self, page: &mut Page, title: &str, is_open: bool) {
        let mut ranked: Vec<_> = self.0.iter().collect();
        ranked.sort_by_key(|(_, (tasks, _))| Reverse(*tasks));
        let table = Table { title, is_open, columns: &["Tasks", "Cause", "Example"], total: (ranked.len(), "cause") };
        let rows = ranked.into_iter().take(RANKED_CAUSES);
        page.table(
            &table,
            rows.map(|(name, (tasks, example))| vec![tasks.to_string(), code(name), example.join("<br>")]),
        );
    }
}
