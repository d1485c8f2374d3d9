//! Where the source comes from: a folder, or a clone of `--repository`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_record::Source;
use tempfile::TempDir;

use super::arguments::Import;
use crate::make::generation::{Checkout, public_url, require_commit};
use crate::system::git;

pub struct Origin {
    pub folder: PathBuf,
    /// The clone lasts as long as this does.
    clone: Option<TempDir>,
}

impl Origin {
    pub fn of(flags: &Import) -> Result<Self> {
        require_commit(flags.commit.as_deref())?;
        if let Some(folder) = &flags.source {
            ensure!(folder.is_dir(), "--source {} is not a folder", folder.display());
            return Ok(Self { folder: folder.clone(), clone: None });
        }
        let address = address(flags.repository.as_deref().context("pass --source or --repository")?);
        let shown = public_url(&address).unwrap_or_else(|| address.clone());
        let clone = tempfile::tempdir()?;
        let folder = clone.path().join("source");
        let mut cloning = git::command(Path::new("."));
        cloning.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
        git::output(cloning.args(["clone", "--quiet", "--no-checkout", "--", &address]).arg(&folder))
            .with_context(|| format!("can't clone {shown}"))?;
        let commit = flags.commit.as_deref().unwrap_or("HEAD");
        let checkout = ["-c", "core.autocrlf=false", "checkout", "--quiet", "--force", "--detach", commit, "--"];
        git::output(git::command(&folder).args(checkout))
            .with_context(|| format!("can't check out {commit} of {shown}"))?;
        Ok(Self { folder, clone: Some(clone) })
    }

    /// Adds what the flags say to what the folder showed. A commit that the folder contradicts is refused.
    pub fn describe(&self, flags: &Import, source: &mut Source) -> Result<()> {
        if let Some(repository) = flags.repository.as_deref().and_then(|given| public_url(&address(given))) {
            source.repository = Some(repository);
        }
        let Some(stated) = flags.commit.as_ref().filter(|_| self.clone.is_none()).map(|hash| hash.to_lowercase())
        else {
            return Ok(());
        };
        match Checkout::at(&self.folder).and_then(|checkout| checkout.head()) {
            Some(head) => {
                ensure!(head.starts_with(&stated), "--source is at commit {head}, not at {stated}; check that out");
                ensure!(
                    source.commit.is_some(),
                    "--source has changes since {stated}; undo them, or leave --commit out"
                );
            }
            None => source.commit = Some(stated),
        }
        Ok(())
    }

    /// The numbers in the nearest tag, such as `1.4.0` for `v1.4.0`.
    pub fn tagged_version(&self) -> Option<String> {
        let tag = Checkout::at(&self.folder)?.nearest_tag()?;
        let numbers = tag.trim_start_matches(|letter: char| !letter.is_ascii_digit()).split(['.', '_']);
        let numbers: Vec<_> = numbers.map_while(|number| number.parse::<u64>().ok().map(|_| number)).collect();
        (!numbers.is_empty()).then(|| numbers.join("."))
    }
}

fn address(repository: &str) -> String {
    let is_name = |part: &str| !part.is_empty() && !part.starts_with('.') && !part.contains([':', '/', '@']);
    match repository.split_once('/') {
        Some((owner, name)) if is_name(owner) && is_name(name) && !Path::new(repository).exists() => {
            format!("https://github.com/{repository}")
        }
        _ => repository.to_owned(),
    }
}
