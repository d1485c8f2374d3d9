//! Copies what `--generation` and `--blobs` name into the evidence, so that an audit needs neither.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result};
use programgen_evidence::format::Traits;
use programgen_evidence::places::{BLOBS, GENERATION};
use programgen_evidence::writer::Evidence;
use programgen_model::Kind;
use programgen_tree::{Digest, Entry, Reader, Root, Snapshot, Tree, TreeError, decode_name, encode_name, paths};

use crate::pipeline::settings::Settings;
use crate::pipeline::task::TaskPath;

/// This file marks the record as external. Without it, an empty `--generation` would fall back to the task's record.
const MARKER: &str = "raw/generation/external";

/// The parts of a task that are kept outside it.
#[derive(Default)]
pub struct External {
    record: Option<Tree>,
    blobs: Option<Tree>,
}

impl External {
    /// Hashes the external parts. Also returns the task's traits, which an external record can change.
    pub fn of(settings: &Settings, path: &TaskPath, task: &Tree) -> Result<(Self, Traits)> {
        let record = settings.generation.as_ref().map(|folder| generation(folder, path)).transpose()?;
        let traits = Traits::of(task, record.as_ref().unwrap_or(task));
        let folder =
            settings.blobs.as_ref().filter(|_| settings.options.kind.unwrap_or(traits.kind) == Kind::Programbench);
        Ok((Self { record, blobs: folder.map(|folder| blobs(folder, path)).transpose()? }, traits))
    }

    pub fn keep(&self, evidence: &Evidence) -> Result<()> {
        if self.record.is_some() {
            evidence.write(MARKER, "")?;
        }
        self.parts().try_for_each(|(folder, tree)| evidence.copy_tree(folder, tree))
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
        evidence.iter().filter(|(path, _)| is_copy(path)).eq(&own)
    }

    fn parts(&self) -> impl Iterator<Item = (&str, &Tree)> {
        [(GENERATION, &self.record), (BLOBS, &self.blobs)]
            .into_iter()
            .filter_map(|(folder, tree)| Some((folder, tree.as_ref()?)))
    }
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
