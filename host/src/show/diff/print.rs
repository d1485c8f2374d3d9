//! A comparison in each format.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use programgen_model::Status;
use programgen_model::text::count;

use super::Diff;
use super::change::{Change, Outcome};
use crate::show::markdown::page::{Page, Table, code, codes, sign};
use crate::system::text::{BOLD, DIM, one_line, status_style};

const CAUSES_PER_ROW: usize = 4;
/// With fewer changes, a reader needs no count of each cause.
const MIN_COUNTED: usize = 10;

impl Diff {
    /// The most important changes come last, next to the tally.
    pub fn human(&self, out: &mut dyn Write) -> io::Result<()> {
        for (outcome, changes) in self.changes.iter().rev() {
            writeln!(out, "{BOLD}{}{BOLD:#}", title(*outcome))?;
            for change in changes {
                let style = change.new.map_or(DIM, status_style);
                writeln!(out, "  {}  {style}{}{style:#}", one_line(&change.task), change.statuses())?;
                change.signed_causes().try_for_each(|cause| writeln!(out, "      {}", one_line(&cause)))?;
                if !change.reason.is_empty() {
                    writeln!(out, "      {DIM}{}{DIM:#}", one_line(&change.reason))?;
                }
            }
            writeln!(out)?;
        }
        let causes = self.causes();
        if !causes.is_empty() {
            writeln!(out, "{BOLD}Causes gained and lost{BOLD:#}")?;
            causes.iter().try_for_each(|(cause, tasks)| writeln!(out, "{tasks:>7}  {}", one_line(cause)))?;
            writeln!(out)?;
        }
        self.closing(out)
    }

    /// The notes and the tally.
    pub fn closing(&self, out: &mut dyn Write) -> io::Result<()> {
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {}", one_line(note)))?;
        writeln!(out, "{}: {}", self.total(), self.tally())
    }

    pub fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        self.changes.values().flatten().try_for_each(|change| writeln!(out, "{}", serde_json::to_string(change)?))
    }

    pub fn markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let verdict = match self.status() {
            Status::Passed => "no task regressed".into(),
            Status::Unverified => "some tasks can't be compared".into(),
            Status::Failed => format!("{} regressed", count(self.with(Outcome::Regressed), "task")),
        };
        let mut page = Page::new(&format!("{} programgen diff: {verdict}", sign(self.status())));
        page.say(&format!("{}: {}.", self.total(), self.tally()));
        self.notes.iter().for_each(|note| page.note(note));
        for (outcome, changes) in &self.changes {
            let table = Table {
                title: title(*outcome),
                is_open: *outcome == Outcome::Regressed || changes.len() < MIN_COUNTED,
                columns: &["Task", "Status", "Causes", "Details"],
                total: (changes.len(), "task"),
            };
            let row = |it: &Change| {
                vec![code(&it.task), it.statuses(), codes(it.signed_causes(), CAUSES_PER_ROW), code(&it.reason)]
            };
            page.table(&table, changes.iter().map(row));
        }
        let causes = self.causes();
        let total = (causes.len(), "cause");
        let table = Table { title: "Causes gained and lost", is_open: false, columns: &["Tasks", "Cause"], total };
        page.table(&table, causes.iter().map(|(cause, tasks)| vec![tasks.to_string(), code(cause)]));
        out.write_all(page.finish().as_bytes())
    }

    fn with(&self, outcome: Outcome) -> usize {
        self.changes.get(&outcome).map_or(0, Vec::len)
    }

    fn changed(&self) -> usize {
        self.changes.values().map(Vec::len).sum()
    }

    fn total(&self) -> String {
        count(self.changed() + self.unchanged, "task")
    }

    fn tally(&self) -> String {
        let shown = Outcome::ALL.iter().filter(|outcome| **outcome == Outcome::Regressed || self.with(**outcome) > 0);
        let parts: String = shown.map(|outcome| format!("{} {outcome}, ", self.with(*outcome))).collect();
        format!("{parts}{} unchanged", self.unchanged)
    }

    /// Each signed cause with its number of tasks, the commonest first.
    fn causes(&self) -> Vec<(String, usize)> {
        if self.changed() < MIN_COUNTED {
            return Vec::new();
        }
        let mut tasks = BTreeMap::<String, usize>::new();
        for cause in self.changes.values().flatten().flat_map(Change::signed_causes) {
            *tasks.entry(cause).or_default() += 1;
        }
        let mut ranked: Vec<_> = tasks.into_iter().collect();
        ranked.sort_by_key(|(_, tasks)| Reverse(*tasks));
        ranked
    }
}

fn title(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Regressed => "Regressed",
        Outcome::Uncompared => "Can't be compared",
        Outcome::Mended => "Mended",
        Outcome::Changed => "Changed causes",
        Outcome::New => "New",
        Outcome::Removed => "Removed",
    }
}
