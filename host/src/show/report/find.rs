//! The evidence below a folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use programgen_evidence::run;
use programgen_evidence::seal::{RECEIPT, attempts};
use programgen_model::Kind;
use programgen_tree::{decode_name, paths};

use crate::pipeline::batch::index::Index;
use crate::pipeline::task::VERIFICATION_FOLDER;

const MAX_DEPTH: usize = 32;

/// A task that has evidence, or should have.
pub struct Found {
    /// The task's name in its batch, or else its folder's name. If there is a result, the result's name is used
    /// instead.
    pub name: String,
    pub kind: Option<Kind>,
    /// The folder of evidence. The path is empty if the task has none.
    pub folder: PathBuf,
}

/// Whether a folder is one task's evidence, finished or not.
pub fn is_evidence(folder: &Path) -> bool {
    folder.join(run::FILE).is_file() || (folder.join(RECEIPT).is_file() && folder.join("raw").is_dir())
}

pub fn below(root: &Path) -> Result<Vec<Found>> {
    let mut found = Vec::new();
    let mut sharded = BTreeMap::new();
    visit(root, "", &mut found, &mut sharded)?;
    // A shard that never started has no folder, and only the other shards know its tasks.
    found.iter().for_each(|task| _ = sharded.remove(&task.name));
    found.extend(sharded.into_iter().map(|(name, kind)| Found { name, kind: Some(kind), folder: PathBuf::new() }));
    Ok(found)
}

fn visit(folder: &Path, name: &str, found: &mut Vec<Found>, sharded: &mut BTreeMap<String, Kind>) -> Result<()> {
    let one = |folder: &Path| Found {
        name: if name.is_empty() { "task" } else { name }.into(),
        kind: None,
        folder: folder.into(),
    };
    if is_evidence(folder) || attempts::last_complete(folder).is_some() {
        found.push(one(folder));
    } else if let Some(index) = Index::read(folder)? {
        // The index also names the tasks that never got a folder.
        let listed = |(name, kind): (&String, &Kind)| Found {
            name: name.clone(),
            kind: Some(*kind),
            folder: folder.join(decode_name(name)),
        };
        found.extend(index.own_tasks().map(listed));
        if index.shard.is_some() && !name.is_empty() {
            sharded.extend(index.tasks);
        }
    } else if let Some(runs) = own_runs(folder, name.is_empty()) {
        // The runs' names start with their time, so the last is the newest.
        found.extend(subfolders(&runs)?.last().map(|newest| one(newest)));
    } else if name.matches('/').count() < MAX_DEPTH {
        for child in subfolders(folder)? {
            let own = child.file_name().unwrap_or_default().to_string_lossy();
            if own != ".git" {
                visit(&child, &paths::join(name, &own), found, sharded)?;
            }
        }
    }
    Ok(())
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
