//! Compares Harbor's `dataset.toml`, which pins tasks by name and digest, with the tasks in its folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use programgen_evidence::files;
use programgen_evidence::format::Format;
use programgen_model::text::{count, some_of};
use programgen_tree::{Digest, paths};
use rayon::prelude::*;
use serde::Deserialize;

use super::{Task, TaskPath};

pub const FILE: &str = "dataset.toml";

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    tasks: Vec<Pinned>,
    #[serde(default)]
    files: Vec<PinnedFile>,
}

#[derive(Deserialize)]
struct Pinned {
    name: String,
    digest: Digest,
}

#[derive(Deserialize)]
struct PinnedFile {
    path: String,
    #[serde(default)]
    digest: String,
}

/// Lists the tasks that the file pins and the folder lacks, each with a name and the reason why it can't be verified.
///
/// `name` is the folder's name in the dataset, and `tasks` are the tasks below it.
pub fn absent(folder: &Path, name: &str, tasks: &[TaskPath]) -> Vec<(String, String)> {
    let file = paths::join(name, FILE);
    let listing = match read(&folder.join(FILE)) {
        Ok(Some(listing)) => listing,
        Ok(None) => return Vec::new(),
        Err(error) => return vec![(file, format!("{FILE} can't be read: {:#}", error.root_cause()))],
    };
    let present: Vec<(&TaskPath, Option<String>, Option<Digest>)> = tasks.par_iter().map(identify).collect();
    let by_name: BTreeMap<&String, &TaskPath> =
        present.iter().filter_map(|(task, name, _)| Some((name.as_ref()?, *task))).collect();
    let mut unlisted: BTreeSet<&String> = tasks.iter().map(|task| &task.name).collect();
    let mut by_digest: BTreeMap<Digest, Vec<&TaskPath>> = BTreeMap::new();
    for (task, _, digest) in &present {
        digest.iter().for_each(|digest| by_digest.entry(*digest).or_default().push(task));
    }

    let mut absent = Vec::new();
    for pinned in &listing.tasks {
        let same = by_digest.get(&pinned.digest);
        let namesake = by_name.get(&pinned.name);
        same.into_iter().flatten().chain(namesake).for_each(|task| _ = unlisted.remove(&task.name));
        let why = match (same, namesake) {
            (Some(_), _) => continue,
            (None, Some(task)) => {
                format!("{FILE} pins another version of a task: {} differs; `harbor sync` updates the pin", task.name)
            }
            (None, None) => format!("{FILE} lists a task that is not in its folder: {}", pinned.name),
        };
        absent.push((entry_name(name, &format!("{}@{}", pinned.name, &pinned.digest.hex()[..12])), why));
    }
    for pinned in &listing.files {
        let found =
            files::read(&folder.join(paths::file_name(&pinned.path))).map(|bytes| Digest::of(bytes).to_string());
        if !found.is_ok_and(|digest| pinned.digest.is_empty() || digest == pinned.digest) {
            let why = format!("{FILE} lists a file that is missing or differs: {}", pinned.path);
            absent.push((entry_name(name, &pinned.path), why));
        }
    }
    if !unlisted.is_empty() {
        tracing::warn!("{file} does not list {}: {}", count(unlisted.len(), "task"), some_of(&unlisted, 5));
    }
    absent
}

/// Returns `None` if the file is named `dataset.toml` but is not in Harbor's format.
fn read(path: &Path) -> Result<Option<Listing>> {
    let table: toml::Table = toml::from_slice(&files::read(path)?)?;
    table.contains_key("dataset").then(|| table.try_into().context("it is malformed")).transpose()
}

/// A task, with the name and the digest that Harbor gives it.
fn identify(path: &TaskPath) -> (&TaskPath, Option<String>, Option<Digest>) {
    let Ok(task) = Task::open(path.clone()) else { return (path, None, None) };
    let config = programgen_evidence::format::task_config(task.tree());
    (path, config["task"]["name"].as_str().map(str::to_owned), Format::CURRENT.harbor_digest(task.tree()))
}

/// Names a missing task. The name becomes a folder of evidence, so characters that Harbor doesn't allow are replaced.
fn entry_name(folder: &str, listed: &str) -> String {
    let plain = |letter: char| if letter.is_ascii_alphanumeric() || "-_.@".contains(letter) { letter } else { '_' };
    let own: String = paths::file_name(listed).chars().take(200).map(plain).collect();
    paths::join(folder, &format!("{FILE}#{own}"))
}
