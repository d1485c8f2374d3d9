//! The evidence of several runs, by task name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use programgen_evidence::result::TaskResult;
use programgen_evidence::seal::{Sealed, attempts};
use programgen_model::text::some_of;

use super::choice::{Cause, Dropped};
use crate::pipeline::task::{TaskPath, endings};

#[derive(Default)]
pub struct Runs {
    count: usize,
    by_name: BTreeMap<String, Vec<Listed>>,
}

/// Where one run has, or should have, a task's evidence.
pub struct Listed {
    /// Counted from 1, oldest first.
    pub(super) run: usize,
    /// Empty if the task's shard is missing.
    folder: PathBuf,
}

impl Listed {
    pub(super) fn open(&self) -> Result<(Sealed, TaskResult), Dropped> {
        let attempt = Some(&self.folder).filter(|folder| folder.is_dir()).and_then(|folder| attempts::current(folder));
        let attempt = attempt.ok_or_else(|| Cause::NoEvidence.because("its last run left no complete evidence"))?;
        let intact = Sealed::open(&attempt).and_then(|sealed| sealed.intact_result().map(|result| (sealed, result)));
        intact.map_err(|error| Cause::AlteredEvidence.because(format!("{}: {error:#}", attempt.display())))
    }
}

impl Runs {
    /// Adds a run that is later than all so far. It has a name and a folder for each of its tasks.
    pub fn add(&mut self, tasks: impl Iterator<Item = (String, PathBuf)>) {
        self.count += 1;
        for (name, folder) in tasks {
            self.by_name.entry(name).or_insert_with(|| Vec::with_capacity(1)).push(Listed { run: self.count, folder });
        }
    }

    /// Gives evidence its task's whole name, if only one task ends in the name that it is listed under.
    pub fn complete_names(&mut self, tasks: &[TaskPath]) {
        let mut owners = BTreeMap::<&str, Option<&String>>::new();
        for task in tasks {
            for ending in endings(&task.name).filter(|ending| self.by_name.contains_key(*ending)) {
                owners.entry(ending).and_modify(|owner| *owner = None).or_insert(Some(&task.name));
            }
        }
        for (ending, name) in owners.into_iter().filter_map(|(ending, owner)| Some((ending, owner?))) {
            // A run that has both names had two tasks.
            let runs_with_name: Vec<usize> = self.by_name.get(name).into_iter().flatten().map(|it| it.run).collect();
            let is_alias = |listed: &mut Listed| !runs_with_name.contains(&listed.run);
            let moved: Vec<Listed> = self.by_name.entry(ending.into()).or_default().extract_if(.., is_alias).collect();
            self.by_name.entry(name.clone()).or_default().extend(moved);
        }
    }

    pub(super) fn is_last(&self, listed: &Listed) -> bool {
        listed.run == self.count
    }

    /// The evidence that may be a task's, each with the name that it is listed under.
    ///
    /// A run over a part of a dataset names its tasks from that part, so the ends of the task's name are tried too.
    pub(super) fn of<'a>(&'a self, task: &'a str) -> impl Iterator<Item = (&'a str, &'a Listed)> {
        endings(task).flat_map(|name| self.by_name.get(name).into_iter().flatten().map(move |listed| (name, listed)))
    }

    /// The newest evidence under each name that no task has.
    pub(super) fn unmatched(&self, tasks: &[TaskPath]) -> impl Iterator<Item = (&String, &Listed)> {
        let names: BTreeSet<&str> = tasks.iter().flat_map(|task| endings(&task.name)).collect();
        let unmatched = self.by_name.iter().filter(move |(name, _)| !names.contains(name.as_str()));
        unmatched.filter_map(|(name, listed)| Some((name, listed.last()?)))
    }

    pub(super) fn require_one_of(&self, tasks: &[TaskPath]) -> Result<()> {
        ensure!(
            tasks.iter().any(|task| self.of(&task.name).next().is_some()),
            "the evidence is of other tasks: it has {}, and --task has {}; name the folder that was verified",
            some_of(self.by_name.keys(), 3),
            some_of(tasks.iter().map(|task| &task.name), 3)
        );
        Ok(())
    }
}
