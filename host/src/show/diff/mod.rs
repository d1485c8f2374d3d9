//! `diff`: what changed between two runs. It judges nothing again.

mod change;
mod pairs;
mod print;
mod settings;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use programgen_model::Status;
use programgen_model::text::count;
use rayon::prelude::*;

use self::change::{Change, Outcome};
use self::pairs::Pairs;
use self::settings::Differences;
use super::find::Listing;

/// Only this many tasks' results are in memory at once.
const TASKS_PER_STEP: usize = 256;

pub struct Diff {
    /// Each list is sorted by name.
    changes: BTreeMap<Outcome, Vec<Change>>,
    unchanged: usize,
    /// What a reader must know to trust the comparison.
    notes: Vec<String>,
}

impl Diff {
    pub fn of(old: &Path, new: &Path) -> Result<Self> {
        let (old, new) = (Listing::of(old)?, Listing::of(new)?);
        let pairs = Pairs::of(&old, &new)?;
        let mut diff = Self { changes: BTreeMap::new(), unchanged: 0, notes: Vec::new() };
        let mut differences = Differences::default();
        for step in pairs.all.chunks(TASKS_PER_STEP) {
            for (change, own) in step.par_iter().map(|pair| Change::of(*pair)).collect::<Vec<_>>() {
                differences.extend(own);
                match change {
                    Some(change) => diff.changes.entry(change.outcome).or_default().push(change),
                    None => diff.unchanged += 1,
                }
            }
        }
        diff.notes.extend(differences.notes());
        diff.notes.extend(pairs.note.map(str::to_owned));
        if pairs.left_out > 0 {
            diff.notes.push(format!(
                "left out: {} that only one of the runs set out to verify",
                count(pairs.left_out, "task")
            ));
        }
        Ok(diff)
    }

    /// Failed if a task regressed. Unverified if evidence that is not intact may hide that one did.
    pub fn status(&self) -> Status {
        let with = |outcome| self.changes.get(&outcome).into_iter().flatten();
        if with(Outcome::Regressed).next().is_some() {
            Status::Failed
        } else if with(Outcome::Uncompared).any(|change| change.new != Some(Status::Passed)) {
            Status::Unverified
        } else {
            Status::Passed
        }
    }
}
