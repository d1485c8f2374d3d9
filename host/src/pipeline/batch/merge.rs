//! Joins the evidence of shards.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use programgen_evidence::files;
use programgen_evidence::seal::{Sealed, attempts};
use programgen_model::{Kind, RunOptions, Status};
use programgen_tree::decode_name;

use super::index::Index;
use crate::pipeline::host::Host;
use crate::pipeline::settings::Settings;
use crate::pipeline::verify::{Verified, Verifier};
use crate::system::text::one_line;

pub struct Shards {
    folders: Vec<PathBuf>,
    /// The settings that all shards share, and every task that any shard lists.
    pub index: Index,
}

impl Shards {
    /// Opens shards' folders, or a folder that contains them. Refuses shards whose settings differ.
    pub fn open(named: &[PathBuf]) -> Result<Self> {
        let mut shards: Vec<(PathBuf, Index)> = Vec::new();
        for path in named {
            let found = indexed(path)?;
            if found.is_empty() {
                // A shard that never started has no folder. Its tasks are listed as missing.
                tracing::warn!("{} holds no evidence of a batch", path.display());
            }
            shards.extend(found);
        }
        let (first_folder, first) = shards.first().context("none of these is the evidence of a run over many tasks")?;
        let mut index = Index::clone(first);
        index.shard = None;
        for (folder, other) in &shards {
            let (what, ours, theirs) = match other {
                _ if other.policy_digest != first.policy_digest => {
                    ("policies", first.policy_digest.to_string(), other.policy_digest.to_string())
                }
                _ if other.level != first.level => ("levels", first.level.to_string(), other.level.to_string()),
                _ if other.options != first.options => {
                    ("flags", format!("{:?}", first.options), format!("{:?}", other.options))
                }
                _ if other.components != first.components => {
                    ("components", format!("{:?}", first.components), format!("{:?}", other.components))
                }
                _ => {
                    index.absorb(other);
                    continue;
                }
            };
            bail!("mixed {what} can't be merged\n{}: {ours}\n{}: {theirs}", first_folder.display(), folder.display());
        }
        Ok(Self { folders: shards.into_iter().map(|(folder, _)| folder).collect(), index })
    }

    /// Returns each task's result, in the order of their names. A missing, incomplete or altered result is unverified.
    pub fn results(&self, host: &Arc<Host>) -> impl Iterator<Item = Result<Verified>> {
        let mut settings = Settings::new(self.index.level, self.index.policy.clone());
        settings.options = self.index.options.clone();
        let verifier = Verifier::new(Arc::clone(host), settings);
        self.index.tasks.iter().map(move |(name, kind): (&String, &Kind)| {
            self.result(name).or_else(|error| verifier.not_run(name, *kind, &format!("{error:#}")))
        })
    }

    fn result(&self, name: &str) -> Result<Verified> {
        let folders: Vec<PathBuf> = self.folders.iter().map(|root| root.join(decode_name(name))).collect();
        let mut found = Vec::new();
        let mut faults = Vec::new();
        for folder in &folders {
            match self.current(name, folder) {
                Ok(verified) => found.extend(verified),
                Err(fault) => faults.push(fault),
            }
        }
        let differ_in_files = found.windows(2).any(|two| two[0].result.hashes.payload != two[1].result.hashes.payload);
        let statuses: BTreeSet<Status> = found.iter().map(|verified| verified.result.status).collect();
        let has_failed = statuses.contains(&Status::Failed);
        if has_failed && statuses.contains(&Status::Passed) {
            let files = if differ_in_files { "other files" } else { "the same files" };
            let warning =
                format!("{name} {}, with {files}; the failure counts, and `diff` compares two runs", history(&found));
            tracing::warn!("{}", one_line(&warning));
        }
        // Nothing that another run says, or fails to say, takes an intact failure away.
        if !has_failed {
            faults.into_iter().next().map_or(Ok(()), Err)?;
            ensure!(
                !differ_in_files,
                "conflict: the runs verified different versions of this task; `diff` compares two runs"
            );
        }
        let preferred =
            [Status::Failed, Status::Passed, Status::Unverified].into_iter().find(|it| statuses.contains(it));
        let best = found.into_iter().rfind(|verified| Some(verified.result.status) == preferred);
        best.context(match folders.iter().any(|folder| folder.exists()) {
            true => "incomplete: its run ended before the receipt was written",
            false => "missing: no shard has evidence for it",
        })
    }

    /// A task's newest result in one shard, if it has one.
    fn current(&self, name: &str, folder: &Path) -> Result<Option<Verified>> {
        let attempt = attempts::current(folder);
        ensure!(
            attempt == attempts::last_complete(folder),
            "outdated: a later run did not finish it; run that again with --resume"
        );
        let Some(attempt) = attempt else { return Ok(None) };
        let verified = Verified::read(&attempt).with_context(|| format!("altered: {}", attempt.display()))?;
        let result = &verified.result;
        let index = &self.index;
        let known = |(name, digest)| index.components.get(name) == Some(digest);
        // Each task has a reference of its own, so the index names none.
        let flags = RunOptions { outside_solution: None, ..result.options.clone() };
        ensure!(
            (result.task.name.as_str(), result.level, &flags) == (name, index.level, &index.options)
                && result.hashes.sources.policy == index.policy_digest
                && result.hashes.sources.components.iter().all(known),
            "stale: {} comes from a run with another policy, level, flags or components",
            attempt.display()
        );
        Ok(Some(verified))
    }
}

/// Such as `passed in a/task and failed in b/task`.
fn history(runs: &[Verified]) -> String {
    let one = |run: &Verified| Some(format!("{} in {}", run.result.status, run.evidence.as_ref()?.display()));
    runs.iter().filter_map(one).collect::<Vec<_>>().join(" and ")
}

/// Copies a result's evidence to its place in a merged folder.
pub fn copy(verified: &Verified, merged: &Path) -> Result<()> {
    let Some(attempt) = &verified.evidence else { return Ok(()) };
    files::write_tree(&Sealed::open(attempt)?.tree, &merged.join(decode_name(&verified.result.task.name)))
}

fn indexed(path: &Path) -> Result<Vec<(PathBuf, Index)>> {
    if let Some(index) = Index::read(path)? {
        return Ok(vec![(path.to_owned(), index)]);
    }
    let mut folders: Vec<PathBuf> =
        std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort();
    let read = |folder: PathBuf| Index::read(&folder).map(|index| Some((folder, index?))).transpose();
    folders.into_iter().filter_map(read).collect()
}
