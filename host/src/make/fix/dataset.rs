//! The files of a dataset that belong to no task.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_evidence::files;
use programgen_tree::{Digest, MAX_DEPTH, decode_name};

use super::copy;
use crate::pipeline::task::discover::prefixes;
use crate::pipeline::task::{NOT_PAYLOAD, TaskPath, dataset_file};

const DIGEST_START: &str = "sha256:";

#[derive(Default)]
pub struct Others {
    /// Where the tasks go.
    tasks: BTreeSet<PathBuf>,
    /// Each `dataset.toml`, and its copy.
    listings: Vec<(PathBuf, PathBuf)>,
    /// The folders' modes, deepest first. They are set last, since a folder may be read-only.
    modes: Vec<(PathBuf, Permissions)>,
}

impl Others {
    pub fn copy(named: &[PathBuf], tasks: &[TaskPath], out: &Path) -> Result<Self> {
        let tasks = tasks.iter().map(|task| out.join(decode_name(&task.name))).collect();
        let mut others = Self { tasks, ..Self::default() };
        let parts: BTreeMap<String, &PathBuf> = prefixes(named)?.into_iter().zip(named).collect();
        let mut copied: Vec<PathBuf> = Vec::new();
        for (prefix, folder) in parts {
            let place = out.join(decode_name(&prefix));
            if !place.ancestors().any(|above| others.tasks.contains(above))
                && !copied.iter().any(|done| place.starts_with(done))
            {
                others.visit(folder, &place, 0)?;
                copied.push(place);
            }
        }
        others.modes.retain(|(folder, _)| folder != out);
        Ok(others)
    }

    fn visit(&mut self, from: &Path, to: &Path, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_DEPTH, "{} lies more than {MAX_DEPTH} folders deep", from.display());
        fs::create_dir_all(to)?;
        for child in fs::read_dir(from).with_context(|| format!("can't read {}", from.display()))? {
            let child = child?;
            let place = to.join(child.file_name());
            if self.tasks.contains(&place) || NOT_PAYLOAD.iter().any(|left_out| child.file_name() == *left_out) {
                continue;
            }
            // A link that leads to tasks becomes a folder, or else they would be written into the input.
            let has_tasks = self.tasks.range(place.clone()..).next().is_some_and(|task| task.starts_with(&place));
            let metadata = child.metadata()?;
            if metadata.is_dir() || has_tasks {
                self.visit(&child.path(), &place, depth + 1)?;
            } else if let Err(error) = copy::file_or_link(&child.path(), &metadata, &place) {
                ensure!(!metadata.is_file() && !metadata.is_symlink(), error);
                tracing::warn!("{error:#}");
            } else if child.file_name() == dataset_file::FILE && child.path().is_file() {
                self.listings.push((child.path(), place));
            }
        }
        self.modes.push((to.to_owned(), fs::metadata(from)?.permissions()));
        Ok(())
    }

    /// Updates the pins of the changed tasks, given each one's old and new digest.
    pub fn finish(self, digests: &BTreeMap<Digest, Digest>) -> Result<()> {
        for (original, place) in &self.listings {
            let Ok(text) = String::from_utf8(files::read(original)?) else { continue };
            let updated = repinned(&text, digests);
            if updated != text {
                copy::replace(place, updated.as_bytes(), fs::metadata(original)?.permissions().mode() & 0o7777)?;
            }
        }
        self.modes.into_iter().try_for_each(|(folder, mode)| Ok(fs::set_permissions(folder, mode)?))
    }
}

fn repinned(listing: &str, digests: &BTreeMap<Digest, Digest>) -> String {
    let mut updated = listing.to_owned();
    for (start, _) in listing.match_indices(DIGEST_START) {
        let span = start..start + DIGEST_START.len() + 64;
        if let Some(new) = listing.get(span.clone()).and_then(|old| digests.get(&old.parse().ok()?)) {
            updated.replace_range(span, &new.to_string());
        }
    }
    updated
}
