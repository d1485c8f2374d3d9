//! Finds a task's parts in what `--generation`, `--blobs`, `--solutions` and `--downloads` name. The evidence gets
//! copies, so that an audit needs none of those folders.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};
use programgen_downloads::Earlier;
use programgen_evidence::format::Traits;
use programgen_evidence::json;
use programgen_evidence::places::{BLOBS, GENERATION, SOLUTION};
use programgen_evidence::writer::Evidence;
use programgen_harbor::{CONFIG_FILE, TaskConfig};
use programgen_model::{Kind, Level};
use programgen_tree::{Digest, Entry, Reader, Root, Snapshot, Tree, TreeError, Trees, decode_name, encode_name, paths};
use programgen_trial::downloads::RECORDING_FILE;

use crate::pipeline::settings::Settings;
use crate::pipeline::task::TaskPath;

/// This file marks the record as external. Without it, an empty `--generation` would fall back to the task's record.
const MARKER: &str = "raw/generation/external";

/// The parts of a task that are kept outside it.
#[derive(Default)]
pub struct External {
    record: Option<Tree>,
    blobs: Option<Tree>,
    /// The reference, if the task has none of its own.
    pub solution: Option<Tree>,
    pub downloads: Option<Earlier>,
}

impl External {
    /// Hashes the external parts. Also returns the task's traits, which an external record can change.
    pub fn of(settings: &Settings, path: &TaskPath, task: &Tree) -> Result<(Self, Traits)> {
        let record = settings.generation.as_ref().map(|folder| generation(folder, path)).transpose()?;
        let traits = Traits::of(task, record.as_ref().unwrap_or(task));
        let kind = settings.options.kind.unwrap_or(traits.kind);
        let blobs = settings.blobs.as_ref().filter(|_| kind == Kind::Programbench).map(|folder| blobs(folder, path));
        let solutions = settings.solutions.as_ref().filter(|_| kind == Kind::Harbor && lacks_solution(task));
        let recordings = settings.recordings.as_ref().filter(|_| kind == Kind::Harbor && settings.level == Level::Full);
        let external = Self {
            record,
            blobs: blobs.transpose()?,
            solution: solutions.map_or(Ok(None), |folder| solution(folder, path))?,
            downloads: recordings.map_or(Ok(None), |all| all.of(&path.name))?.and_then(|stored| stored.earlier),
        };
        Ok((external, traits))
    }

    /// The recorder keeps the downloads.
    pub fn keep(&self, evidence: &Evidence) -> Result<()> {
        if self.record.is_some() {
            evidence.write(MARKER, "")?;
        }
        if let Some(files) = &self.solution {
            // An agent's commands may spell out a secret value, which `write` masks.
            for file in files.entries().filter(|entry| files.is_file(&entry.path)) {
                evidence.write(&paths::join(SOLUTION, &file.path), files.read(&file.path)?)?;
            }
        }
        self.parts().try_for_each(|(folder, tree)| evidence.copy_tree(folder, tree))
    }

    /// The trees that a check can have before there is any evidence.
    pub fn trees(&self, task: &Tree) -> Trees {
        let generation = self.record.as_ref().unwrap_or(task);
        let blobs = self.blobs.as_ref().filter(|blobs| blobs.entries().any(|entry| blobs.is_file(&entry.path)));
        let trees = [("task", task), ("generation", generation)].into_iter().chain(blobs.map(|tree| ("blobs", tree)));
        trees.map(|(name, tree)| (name.into(), Ok(tree.clone()))).collect()
    }

    /// Whether evidence with these digests has copies of exactly these parts.
    pub fn is_kept_in(&self, evidence: &BTreeMap<String, Digest>) -> bool {
        let mut own = BTreeMap::from_iter(self.record.iter().map(|_| (MARKER.to_owned(), Digest::of(""))));
        for (folder, tree) in self.parts() {
            let digest =
                |entry: &Entry| Some((paths::join(folder, &entry.path), tree.stat(&entry.path, true).ok()?.digest?));
            own.extend(tree.entries().filter_map(digest));
        }
        let is_copy = |path: &str| [GENERATION, BLOBS].iter().any(|folder| paths::below(folder, path).is_some());
        let has_recording = |earlier: &Earlier| {
            json::pretty(&earlier.recording).is_ok_and(|bytes| evidence.get(RECORDING_FILE) == Some(&Digest::of(bytes)))
        };
        evidence.iter().filter(|(path, _)| is_copy(path)).eq(&own) && self.downloads.iter().all(has_recording)
    }

    fn parts(&self) -> impl Iterator<Item = (&str, &Tree)> {
        [(GENERATION, &self.record), (BLOBS, &self.blobs)]
            .into_iter()
            .filter_map(|(folder, tree)| Some((folder, tree.as_ref()?)))
    }
}

fn lacks_solution(task: &Tree) -> bool {
    let config = task.read(CONFIG_FILE).ok().and_then(|bytes| TaskConfig::parse(&bytes).ok());
    let plan = config.map(|config| config.plan(&|path| task.stat(path, true).is_ok()));
    plan.is_some_and(|plan| plan.steps.iter().any(|step| step.solution.script.is_none()))
}

/// Hashes the task's folder in `--solutions`, which has the task's whole name or its last part.
fn solution(folder: &Path, task: &TaskPath) -> Result<Option<Tree>> {
    let named = [&task.name, paths::file_name(&task.name)].map(|name| folder.join(decode_name(name)));
    let Some(own) = named.into_iter().find(|own| own.is_dir()) else { return Ok(None) };
    Ok(Some(Snapshot::take(&own, &[])?.tree().clone()))
}

/// Hashes `generation.json` and `generation/` in `folder`, or in its subfolder for this task. Other files are left out.
fn generation(folder: &Path, task: &TaskPath) -> Result<Tree> {
    let own = folder.join(decode_name(&task.name));
    let folder = if own.join(programgen_record::FILE).exists() { &own } else { folder };
    let names = std::fs::read_dir(folder).with_context(|| format!("can't read --generation {}", folder.display()))?;
    let names = names.flatten().map(|entry| encode_name(entry.file_name().as_bytes()));
    let record = [programgen_record::FILE, programgen_record::FOLDER];
    let others: Vec<String> = names.filter(|name| !record.contains(&name.as_str())).collect();
    Ok(Snapshot::take(folder, &others.iter().map(String::as_str).collect::<Vec<_>>())?.tree().clone())
}

/// Hashes the archives in `BLOBS/TASK/tests/`. Links are followed, because a downloaded dataset is made of links.
fn blobs(folder: &Path, task: &TaskPath) -> Result<Tree> {
    let tests = folder.join(decode_name(paths::file_name(&task.name))).join("tests");
    let mut entries = Vec::new();
    let mut places = BTreeMap::new();
    for archive in std::fs::read_dir(tests).into_iter().flatten().flatten().filter(|entry| entry.path().is_file()) {
        let hashed = File::open(archive.path()).and_then(Digest::of_reader);
        let (digest, size) = hashed.with_context(|| format!("can't read {}", archive.path().display()))?;
        let path = paths::join("tests", &encode_name(archive.file_name().as_bytes()));
        entries.push(Entry::file(&path, size, digest));
        places.insert(path, archive.path());
    }
    Ok(Tree::new(entries, Root::Outside, move |entry: &Entry| -> Result<Box<dyn Reader>, TreeError> {
        let place = places.get(&entry.path).cloned().unwrap_or_default();
        Ok(Box::new(File::open(place).map_err(|error| TreeError::unreadable(&entry.path, error))?))
    }))
}
