//! What a trial's actions added, changed and removed.

use programgen_trial::Step;
use programgen_trial::footprint::{self, Change, PathChange, PathKind};

use super::FinishedTrial;
use crate::plan::File;
use crate::{Outcome, Stop, Subject, Tree};

pub struct Footprint {
    /// Sorted by path. Paths start from the container's root, with no `/` in front.
    pub changes: Vec<PathChange>,
    /// The added and changed files, at the same paths.
    pub tree: Tree,
    tree_name: String,
}

impl Footprint {
    /// The paths of the regular files that were added or changed.
    pub fn written_files(&self) -> impl Iterator<Item = &str> {
        let is_file = |change: &&PathChange| change.now.as_ref().is_some_and(|now| now.kind == PathKind::File);
        self.changes.iter().filter(is_file).map(|change| change.path.as_str())
    }

    /// The name under which a plan can copy from [`Footprint::tree`].
    pub fn tree_name(&self) -> &str {
        &self.tree_name
    }

    pub fn removed(&self) -> impl Iterator<Item = &str> {
        self.changes.iter().filter(|change| change.change == Change::Removed).map(|change| change.path.as_str())
    }

    /// Plans a copy of one of the footprint's files, for a later trial to place at the same path. The host copies the
    /// bytes.
    pub fn copy(&self, path: &str) -> Outcome<File> {
        Ok(File { mode: self.tree.stat(path)?.mode, ..File::copy(format!("/{path}"), &self.tree_name, path) })
    }
}

impl FinishedTrial {
    /// The footprint of a trial that was planned `with_footprint`. If the task has several steps, this is the last
    /// step's.
    pub fn footprint(&self, subject: &Subject) -> Outcome<Footprint> {
        match self.trial.steps.last() {
            Some(step) if step.footprint.is_some() || self.trial.first_stop().is_none() => {
                self.footprint_of(step, subject)
            }
            _ => Err(Stop::unverified(self.trial.first_stop().map_or("the trial has no step", |why| &why.message))),
        }
    }

    pub fn footprint_of(&self, step: &Step, subject: &Subject) -> Outcome<Footprint> {
        let name = step.footprint.as_ref().ok_or_else(|| Stop::unverified("the trial captured no footprint"))?;
        let footprint::Footprint { stopped, changes } = self.tree.json(&footprint::file(name))?;
        if let Some(stopped) = stopped {
            return Err(Stop::unverified(format!("the footprint could not be captured: {stopped}")));
        }
        let tree_name = footprint::tree(name);
        Ok(Footprint { changes, tree: subject.open(&tree_name)?, tree_name })
    }
}
