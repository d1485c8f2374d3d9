//! The evidence below a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_evidence::json;
use programgen_evidence::run::{self, Run};
use programgen_evidence::seal::{RECEIPT, attempts};
use programgen_model::Kind;
use programgen_tree::{decode_name, paths};

use crate::pipeline::batch::index::{Index, left_out_note};
use crate::pipeline::task::{VERIFICATION_FOLDER, endings};
use crate::pipeline::verify::Verified;

const MAX_DEPTH: usize = 32;

#[derive(Default)]
pub struct Listing {
    pub tasks: Vec<Found>,
    /// The tasks that `--changed-since` left out.
    pub unchanged: BTreeSet<String>,
    /// The index of each batch, without its lists of tasks.
    batches: Vec<Index>,
    /// The tasks of all shards.
    sharded: BTreeMap<String, Kind>,
}

/// A task that has evidence, or should have.
pub struct Found {
    /// The task's name in its batch or in its run, or else its folder's name.
    pub name: String,
    pub kind: Option<Kind>,
    /// The folder of evidence. The path is empty if the task has none.
    pub folder: PathBuf,
    /// The name that its result has, if that is not `name`.
    recorded: Option<String>,
}

/// Whether a folder is one task's evidence, finished or not.
pub fn is_evidence(folder: &Path) -> bool {
    folder.join(run::FILE).is_file() || (folder.join(RECEIPT).is_file() && folder.join("raw").is_dir())
}

impl Found {
    fn listed(name: String, kind: Kind, folder: PathBuf) -> Self {
        Self { name, kind: Some(kind), folder, recorded: None }
    }

    /// Outside a batch, a folder of evidence may have any name. Only one inside a task tells the task's place.
    fn alone(folder: &Path, path: &str, is_in_the_task: bool) -> Self {
        let attempt = attempts::last_complete(folder).unwrap_or_else(|| folder.into());
        let task = json::read_file::<Run>(&attempt.join(run::FILE)).ok().map(|run| run.task);
        let name = match &task {
            Some(task) if !(is_in_the_task && endings(path).any(|ending| ending == task.name)) => &task.name,
            _ if path.is_empty() => "task",
            _ => path,
        };
        let kind = task.as_ref().map(|task| task.kind);
        Self { name: name.into(), kind, folder: folder.into(), recorded: task.map(|task| task.name) }
    }

    /// The newest result, if its evidence is intact. An error's outermost text is the same for all such tasks.
    pub fn read(&self) -> Result<Verified> {
        ensure!(self.folder.exists(), "the task has no evidence");
        let attempt = attempts::current(&self.folder).context("the run did not finish")?;
        let verified = Verified::read(&attempt).context("the evidence is damaged")?;
        let expected = self.recorded.as_ref().unwrap_or(&self.name);
        ensure!(verified.result.task.name == *expected, "the evidence is of another task");
        Ok(verified)
    }
}

impl Listing {
    pub fn of(root: &Path) -> Result<Self> {
        ensure!(root.is_dir(), "{} is not a folder; name the one that `verify` wrote", root.display());
        let mut listing = Self::default();
        listing.visit(root, "")?;
        ensure!(
            !listing.tasks.is_empty() || !listing.batches.is_empty(),
            "{} holds no evidence; name a folder that `verify --evidence` wrote",
            root.display()
        );
        // A shard that never started has no folder, and only the other shards know its tasks.
        let mut absent = std::mem::take(&mut listing.sharded);
        for task in &listing.tasks {
            absent.remove(&task.name);
            listing.unchanged.remove(&task.name);
        }
        listing.tasks.extend(absent.into_iter().map(|(name, kind)| Found::listed(name, kind, PathBuf::new())));
        Ok(listing)
    }

    /// Whether this is the evidence of one task, rather than of a dataset.
    pub fn is_single(&self) -> bool {
        self.batches.is_empty() && self.tasks.len() == 1
    }

    /// Whether a task that is not in `tasks` would be, if the dataset had it.
    pub fn would_have(&self, name: &str) -> bool {
        let is_searched = self.batches.is_empty() || self.batches.iter().any(|batch| batch.lacks(name));
        is_searched && !self.is_single() && !self.unchanged.contains(name)
    }

    /// Says that the evidence covers only a part of its dataset, if that is so.
    pub fn partial_note(&self) -> Option<String> {
        left_out_note(self.unchanged.len(), self.batches.first()?.changed_since.as_deref())
    }

    fn visit(&mut self, folder: &Path, path: &str) -> Result<()> {
        if is_evidence(folder) || attempts::last_complete(folder).is_some() {
            self.tasks.push(Found::alone(folder, path, false));
        } else if let Some(mut index) = Index::read(folder)? {
            // The index also names the tasks that never got a folder.
            let own = index
                .own_tasks()
                .map(|(name, kind)| Found::listed(name.clone(), *kind, folder.join(decode_name(name))));
            self.tasks.extend(own);
            let all = std::mem::take(&mut index.tasks);
            if index.shard.is_some() && !path.is_empty() {
                self.sharded.extend(all);
            }
            self.unchanged.append(&mut index.unchanged);
            self.batches.push(index);
        } else if let Some(runs) = own_runs(folder, path.is_empty()) {
            // The runs' names start with their time, so the last is the newest.
            self.tasks.extend(subfolders(&runs)?.last().map(|newest| Found::alone(newest, path, true)));
        } else if path.matches('/').count() < MAX_DEPTH {
            for child in subfolders(folder)? {
                let own = child.file_name().unwrap_or_default().to_string_lossy();
                if own != ".git" {
                    self.visit(&child, &paths::join(path, &own))?;
                }
            }
        }
        Ok(())
    }
}

/// Where a task that was verified without `--evidence` keeps its runs.
fn own_runs(folder: &Path, is_root: bool) -> Option<PathBuf> {
    let inside = is_root && folder.ends_with(VERIFICATION_FOLDER);
    Some(if inside { folder.join("runs") } else { folder.join(VERIFICATION_FOLDER).join("runs") })
        .filter(|runs| runs.is_dir())
}

/// Lists the subfolders in sorted order. Links are left out.
fn subfolders(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("can't read {}", folder.display()))?;
    let folders = entries.flatten().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut folders: Vec<_> = folders.map(|entry| entry.path()).collect();
    folders.sort();
    Ok(folders)
}
