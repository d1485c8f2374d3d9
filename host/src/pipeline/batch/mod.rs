//! Many tasks in one run.

pub mod capacity;
pub mod index;
pub mod merge;
mod order;
pub mod resume;
mod shard;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
pub use order::in_order;
use programgen_evidence::format::Traits;
use programgen_evidence::seal::attempts;
use programgen_evidence::writer::Evidence;
use programgen_model::Level;
use programgen_tree::decode_name;
pub use shard::Shard;

use self::capacity::{Capacity, Demand};
use crate::pipeline::task::TaskPath;
use crate::pipeline::verify::{Verified, Verifier, evidence_folder};

pub struct Batch<'a> {
    pub verifier: &'a Verifier,
    /// This folder gets a subfolder for each task. Without it, evidence goes under each task.
    pub evidence: Option<&'a Path>,
    pub jobs: usize,
    /// With `--resume`, the earlier attempts that are still valid, by task name.
    pub reused: Option<BTreeMap<String, PathBuf>>,
}

impl Batch<'_> {
    /// Verifies the tasks, a few at a time, and hands over the results in the tasks' order.
    pub fn run(&self, tasks: &[TaskPath], mut each: impl FnMut(Verified) -> Result<()>) -> Result<()> {
        if tasks.is_empty() {
            return Ok(());
        }
        let host = &self.verifier.host;
        host.progress.hide_steps();
        host.docker.stop_caching_images();
        let capacity = Capacity::for_run(self.verifier);
        let work = |task: &TaskPath| self.isolated(task, &capacity);
        in_order(host, self.jobs, tasks, work, |task, verified| each(verified?.located(task)))
    }

    /// Verifies one task. An error or a panic becomes that task's result, so the batch goes on.
    fn isolated(&self, task: &TaskPath, capacity: &Capacity) -> Result<Verified> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.one(task, capacity)));
        let outcome = outcome.unwrap_or_else(|_| Err(anyhow!("programgen crashed on this task; please report that")));
        outcome.or_else(|error| self.verifier.not_run(&task.name, Traits::peek(&task.root).kind, &format!("{error:#}")))
    }

    fn one(&self, task: &TaskPath, capacity: &Capacity) -> Result<Verified> {
        let verifier = self.verifier;
        let not_interrupted =
            || (!verifier.host.cancel.is_cancelled()).then_some(()).ok_or_else(|| anyhow!("the run was interrupted"));
        not_interrupted()?;
        if let Some(attempt) = self.reused.as_ref().and_then(|reused| reused.get(&task.name)) {
            return Verified::read(attempt);
        }
        if let Some(why) = verifier.settings.refusals.get(&task.name).filter(|_| self.evidence.is_none()) {
            // Stop before making evidence: the task's folder, where it would go, may not exist.
            bail!("{why}");
        }
        let named = self.evidence.map(|root| root.join(decode_name(&task.name)));
        let folder = evidence_folder(task, named.as_deref())?;
        let prepared = verifier.prepare(task)?;
        let runs_containers = prepared.task.as_ref().ok().filter(|_| verifier.settings.level == Level::Full);
        let _share = runs_containers.map(|task| capacity.take(Demand::of(task.tree())));
        not_interrupted()?;
        let evidence = if self.reused.is_some() { attempts::add(&folder) } else { Evidence::create(&folder) };
        verifier.complete(prepared, &evidence?)
    }
}

/// Makes the folder for a batch's evidence. With `resume`, a batch's existing folder is accepted too.
pub fn open_folder(folder: &Path, tasks: &[TaskPath], resume: bool) -> Result<()> {
    let real = programgen_evidence::files::resolve(folder)?;
    let enclosing_task = tasks.iter().find(|task| task.root.canonicalize().is_ok_and(|root| real.starts_with(root)));
    enclosing_task.map(|task| evidence_folder(task, Some(folder))).transpose()?;
    if resume && folder.exists() {
        ensure!(
            index::Index::read(folder)?.is_some() || is_unused(folder),
            "{} is not the evidence of a batch",
            folder.display()
        );
        return Ok(());
    }
    programgen_evidence::writer::create_new_folder(folder)
}

/// Whether a folder is empty, except for temporary files that a killed run left.
fn is_unused(folder: &Path) -> bool {
    let temporary = |entry: std::fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".tmp");
    std::fs::read_dir(folder).is_ok_and(|entries| entries.flatten().all(temporary))
}
