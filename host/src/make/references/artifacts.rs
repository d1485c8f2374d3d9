//! The files that Harbor collected from the agent's container, and the actions that put them back.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use programgen_evidence::files;
use programgen_harbor::MAIN_SERVICE;
use programgen_tree::{EntryKind, Snapshot, Tree, paths};
use serde::Deserialize;

use super::action::{Action, Work};
use crate::jobs::Folder;

const MANIFEST: &str = "artifacts/manifest.json";

#[derive(Deserialize)]
struct Collected {
    /// The path in the container.
    source: String,
    /// The path in the step's folder.
    destination: String,
    status: String,
    service: Option<String>,
    /// Older manifests don't say what they left out.
    exclude: Option<Vec<String>>,
}

pub enum Content {
    File {
        name: String,
        bytes: Vec<u8>,
        mode: u32,
    },
    /// It has only files and folders.
    Folder(Tree),
}

/// `folder` is the step's folder in the trial.
pub fn work_in(trial: &Folder, folder: &str) -> Result<Work> {
    let mut work = Work::default();
    let manifest = paths::join(folder, MANIFEST);
    let listed: Vec<Collected> = if trial.has(&manifest) { trial.json(&manifest)? } else { Vec::new() };
    for collected in listed.iter().filter(|collected| collected.status == "ok") {
        let source = &collected.source;
        match collected.service.as_deref().filter(|service| *service != MAIN_SERVICE) {
            Some(service) => _ = work.gaps.insert(format!("{source} of the service `{service}` is left out")),
            None => add(trial, folder, collected, &mut work).with_context(|| format!("the artifact {source}"))?,
        }
    }
    Ok(work)
}

fn add(trial: &Folder, folder: &str, collected: &Collected, work: &mut Work) -> Result<()> {
    let stored = paths::join(folder, &collected.destination);
    let path = collected.source.clone();
    let artifact = format!("artifacts/{}", work.artifacts.len() + 1);
    // A copy of a job often lacks empty folders, and Harbor lists /logs/artifacts even if it is empty.
    if path == "/logs/artifacts" && !trial.has(&stored) {
        return Ok(());
    }
    let place = trial.locate(&stored)?;
    ensure!(place.starts_with(trial.locate(&paths::join(folder, "artifacts"))?), "{stored} is not among the artifacts");
    if !place.is_dir() {
        let mode = plain_mode(place.metadata()?.permissions().mode());
        work.artifacts
            .push((artifact.clone(), Content::File { name: path.clone(), bytes: trial.read(&stored)?, mode }));
        work.actions.push(Action::RestoreFile { artifact, path });
        return Ok(());
    }
    let snapshot = Snapshot::take(&place, &[])?;
    ensure!(snapshot.unreadable().is_empty(), "can't read {}", snapshot.unreadable().join(", "));
    let tree = snapshot.tree();
    if tree.entries().next().is_none() {
        return Ok(());
    }
    let is_whole = collected.exclude.as_ref().is_some_and(Vec::is_empty);
    work.actions.push(Action::RestoreFolder { artifact: artifact.clone(), path: path.clone(), is_whole });
    // A link is made again in the container, so that the reference has none that leads anywhere on this machine.
    for (entry, target) in tree.entries().filter_map(|entry| Some((entry, entry.target.clone()?))) {
        work.actions
            .push(Action::RestoreLink { target, path: format!("{}/{}", path.trim_end_matches('/'), entry.path) });
    }
    let plain = tree.select("", |entry| matches!(entry.kind, EntryKind::File | EntryKind::Directory))?;
    work.artifacts.push((artifact, Content::Folder(plain)));
    Ok(())
}

/// Whoever the agent's user is, it must be able to read the reference. No file keeps setuid.
fn plain_mode(mode: u32) -> u32 {
    if mode & 0o100 == 0 { 0o644 } else { 0o755 }
}

impl Content {
    pub fn write(&self, place: &Path) -> Result<()> {
        match self {
            Self::File { bytes, mode, .. } => {
                place.parent().map(std::fs::create_dir_all).transpose()?;
                files::write(place, bytes, *mode, false)
            }
            Self::Folder(tree) => {
                let entries = tree.entries().map(|entry| programgen_tree::Entry {
                    mode: if entry.is_dir() { 0o755 } else { plain_mode(entry.mode) },
                    ..entry.clone()
                });
                let source = tree.clone();
                let open = move |entry: &programgen_tree::Entry| source.open(&entry.path);
                files::write_tree(&Tree::new(entries, programgen_tree::Root::Outside, open), place)
            }
        }
    }
}
