//! Evidence of an earlier run, which saves verifying the tasks as they are.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use programgen_evidence::seal::attempts;
use programgen_model::{Level, RunOptions};
use programgen_tree::decode_name;

use super::mend::Verdict;
use crate::pipeline::batch::index::Index;
use crate::pipeline::verify::{Prepared, Verified};

pub struct Earlier {
    folder: PathBuf,
    is_batch: bool,
    pub level: Level,
    pub options: RunOptions,
}

impl Earlier {
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = folder.to_owned();
        if let Some(Index { level, options, .. }) = Index::read(&folder)? {
            return Ok(Self { folder, is_batch: true, level, options });
        }
        let attempt = attempts::last_complete(&folder);
        let attempt =
            attempt.with_context(|| format!("{} is not the evidence of a task or of a batch", folder.display()))?;
        let result = Verified::read(&attempt).with_context(|| format!("{} can't be used", folder.display()))?.result;
        Ok(Self { folder, is_batch: false, level: result.level, options: result.options })
    }

    /// The verdict on a task, if it is intact and came from the same bytes, checks and policy.
    pub(super) fn of(&self, now: &Prepared) -> Option<Verdict> {
        let own = if self.is_batch { self.folder.join(decode_name(&now.run.task.name)) } else { self.folder.clone() };
        let evidence = attempts::last_complete(&own)?;
        let result = Verified::read(&evidence).ok()?.result;
        // These change where downloads come from and how often the solution runs, but not what is found.
        let options = &now.run.options;
        let comparable = RunOptions {
            offline: options.offline,
            earlier_downloads: options.earlier_downloads,
            repeat: options.repeat,
            ..result.options.clone()
        };
        let is_valid = result.errors.is_empty()
            && result.level >= now.run.level
            && result.hashes.payload == now.manifest.payload
            && result.hashes.sources.components == now.sources.components
            && (&result.policy, &comparable) == (&now.run.policy, options);
        is_valid.then_some(Verdict { result, evidence })
    }
}
