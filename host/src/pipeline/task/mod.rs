//! A task on disk, hashed.

pub mod changed;
pub mod claims;
pub mod dataset_file;
mod differences;
pub mod discover;
mod terminal_bench;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use programgen_evidence::manifest::Inventory;
use programgen_model::text;
use programgen_tree::{Snapshot, Tree};

/// Where evidence goes by default.
pub const VERIFICATION_FOLDER: &str = ".programgen-verification";

/// What git keeps at the root of a checkout. It differs in every clone.
const GIT_FOLDER: &str = ".git";

/// The entries at a task's root that are not hashed, and that no check or container gets.
pub const NOT_PAYLOAD: [&str; 2] = [VERIFICATION_FOLDER, GIT_FOLDER];

/// Where a task is, and what it is called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskPath {
    pub root: PathBuf,
    /// The folder's name, or its path in a dataset. It never comes from the task's files, which could then choose a
    /// looser policy.
    pub name: String,
}

impl TaskPath {
    /// A task that stands alone, named after its folder.
    pub fn new(root: &Path) -> Result<Self> {
        let real = root.canonicalize().with_context(|| format!("{} is not a task", root.display()))?;
        let name = root.file_name().or(real.file_name()).map_or("task".into(), discover::name_of);
        Ok(Self { root: root.to_owned(), name })
    }
}

/// `a/b/c`, `b/c` and `c`. A task's name depends on the folder that was verified, so only its ending is sure.
pub fn endings(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |rest| rest.split_once('/').map(|(_, rest)| rest))
}

pub struct Task {
    pub path: TaskPath,
    snapshot: Snapshot,
}

impl Task {
    /// Hashes the task.
    pub fn open(path: TaskPath) -> Result<Self> {
        Self::open_without(path, &NOT_PAYLOAD)
    }

    /// Hashes the same files as the recorded run did. In format 1, they include a checkout's `.git`.
    pub fn open_as_recorded(path: TaskPath, recorded: &Inventory) -> Result<Self> {
        Self::open_without(path, if recorded.lists(GIT_FOLDER) { &[VERIFICATION_FOLDER] } else { &NOT_PAYLOAD })
    }

    fn open_without(path: TaskPath, left_out: &[&str]) -> Result<Self> {
        let snapshot = Snapshot::take(&path.root, left_out).context("the task can't be hashed")?;
        Ok(Self { path, snapshot })
    }

    /// The payload: all that a check or a container may get.
    pub fn tree(&self) -> &Tree {
        self.snapshot.tree()
    }

    /// Returns a message if some files could not be hashed.
    pub fn unhashed(&self) -> Option<String> {
        let paths = self.snapshot.unreadable();
        (!paths.is_empty())
            .then(|| format!("these could not be read, so no hash covers them: {}", text::some_of(paths, 5)))
    }

    /// Says how the task changed since it was hashed, if it did.
    pub fn change(&self) -> Option<String> {
        let what = match self.snapshot.changes() {
            Ok(paths) if paths.is_empty() => return None,
            Ok(paths) => text::some_of(paths, 5),
            Err(error) => error.to_string(),
        };
        Some(format!("the task changed during the run: {what}"))
    }
}
