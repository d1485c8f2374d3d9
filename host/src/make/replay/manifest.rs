//! The manifest, which links each historical task to its state and its source checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_evidence::{files, json};
use serde::Deserialize;

use crate::pipeline::task::TaskPath;
use crate::pipeline::task::discover::{discover, single};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `tasks`")]
struct Manifest {
    tasks: Vec<Listed>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `task`, `state` and `source`")]
pub struct Listed {
    pub task: PathBuf,
    pub state: Option<PathBuf>,
    pub source: Option<PathBuf>,
    /// The path in the state of the file that plays each role.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// The commit that the task was made from, if nothing else says.
    pub commit: Option<String>,
}

impl Listed {
    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.task].into_iter().chain(&self.state).chain(&self.source)
    }
}

/// Reads the manifest. Tasks are named and ordered as `verify` would, and every path is resolved and must exist.
pub fn read(path: &Path) -> Result<Vec<(TaskPath, Listed)>> {
    let Manifest { tasks } = json::read_file(path)?;
    ensure!(!tasks.is_empty(), "{} lists no task", path.display());
    let base = files::resolve(path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")))?;
    let mut entries = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for (mut listed, number) in tasks.into_iter().zip(1..) {
        let mut resolve = || {
            let named = [
                ("task", Some(&mut listed.task)),
                ("state", listed.state.as_mut()),
                ("source", listed.source.as_mut()),
            ];
            for (key, folder) in named.into_iter().filter_map(|(key, folder)| Some((key, folder?))) {
                ensure!(
                    base.join(&folder).is_dir(),
                    "`{key}` is {}, which is not a folder beside the manifest",
                    folder.display()
                );
                *folder = base.join(&folder);
            }
            ensure!(
                listed.files.is_empty() || listed.state.is_some(),
                "`files` names paths in a `state`, and there is none"
            );
            ensure!(seen.insert(listed.task.canonicalize()?), "{} is listed twice", listed.task.display());
            single(&listed.task).map(drop)
        };
        resolve().with_context(|| format!("entry {number} of {}", path.display()))?;
        entries.insert(listed.task.clone(), listed);
    }
    let found = discover(&entries.keys().cloned().collect::<Vec<_>>())?.into_dataset().tasks;
    Ok(found.into_iter().filter_map(|task| entries.remove(&task.root).map(|listed| (task, listed))).collect())
}
