//! A trial's folder. An agent can write in it, so a path that passes through a link or leaves it is refused.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_evidence::{files, json};
use programgen_tree::paths;
use serde::de::DeserializeOwned;

pub struct Folder(PathBuf);

impl Folder {
    pub(super) fn new(path: &Path) -> Self {
        Self(path.to_owned())
    }

    pub fn name(&self) -> String {
        name_of(&self.0)
    }

    pub fn parent_name(&self) -> String {
        self.0.parent().map(name_of).unwrap_or_default()
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.join(path).symlink_metadata().is_ok()
    }

    /// Where something that exists in the folder is on this machine.
    pub fn locate(&self, path: &str) -> Result<PathBuf> {
        let inside = paths::normalize(path).with_context(|| format!("{path} is outside the trial's folder"))?;
        let mut place = self.0.clone();
        for part in inside.split('/') {
            place.push(part);
            let metadata = place.symlink_metadata().with_context(|| format!("can't read {path}"))?;
            ensure!(!metadata.is_symlink(), "{path} is behind a link, and links in a job are not followed");
        }
        Ok(place)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        // The error of `files::read` has this machine's path, which doesn't belong in a report.
        files::read(&self.locate(path)?).map_err(|error| anyhow::anyhow!("can't read {path}: {}", error.root_cause()))
    }

    pub fn json<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        json::parse(path, &self.read(path)?)
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
