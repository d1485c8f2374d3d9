//! Mends the mechanical faults of tasks. Components propose the edits, and the host keeps those that verifying confirms.

mod copy;
mod dataset;
pub mod earlier;
mod judge;
mod mend;
pub mod patch;
pub mod rules;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use programgen_evidence::files;
use programgen_model::Status;
use programgen_tree::{Digest, decode_name};
use serde::Serialize;

use self::earlier::Earlier;
use self::mend::Mending;
use self::patch::Patch;
use self::rules::Fixable;
use crate::pipeline::batch::capacity::Capacity;
use crate::pipeline::batch::in_order;
use crate::pipeline::task::TaskPath;
use crate::pipeline::task::discover::Found;
use crate::pipeline::verify::Verifier;

/// What became of one task. It is also a line of `fix --format json`.
#[derive(Default, Serialize)]
pub struct Outcome {
    pub task: String,
    /// The task's new folder. Absent if it could not be written.
    pub path: Option<String>,
    pub changed: bool,
    pub fixes: Vec<Kept>,
    /// The findings that remain though their rule has a fix.
    pub skipped: Vec<Skipped>,
    /// The status of the changed task.
    pub status: Option<Status>,
    /// The rules of the errors that the changed task has.
    pub errors: Vec<String>,
    /// The checks that have fixes, but gave no verdict.
    pub unverified: Vec<String>,
    pub diff: Patch,
    /// Why the task was not examined to the end.
    pub error: Option<String>,
    /// Whether the earlier evidence was used.
    pub reused: bool,
    /// The digest under which Harbor knows the task, before and after.
    #[serde(skip)]
    digests: Option<(Digest, Digest)>,
}

#[derive(Serialize)]
pub struct Kept {
    pub rule: String,
    pub summary: String,
}

#[derive(Serialize)]
pub struct Skipped {
    pub rule: String,
    pub reason: String,
}

pub struct Fixer {
    verifier: Verifier,
    /// Runs only the checks that can report something to mend.
    surveyor: Verifier,
    fixable: Fixable,
    earlier: Option<Earlier>,
    capacity: Capacity,
}

impl Fixer {
    pub fn new(verifier: Verifier, fixable: Fixable, earlier: Option<Earlier>) -> Self {
        let mut settings = verifier.settings.clone();
        settings.options.only = fixable.checks_to_survey(&verifier.host.registry);
        let surveyor = Verifier::new(verifier.host.clone(), settings);
        Self { capacity: Capacity::for_run(&verifier), verifier, surveyor, fixable, earlier }
    }

    /// Writes every task into the new folder `out`, and hands over what became of each, in the tasks' order.
    pub fn run(
        &self,
        named: &[PathBuf],
        found: &Found,
        out: &Path,
        jobs: usize,
        mut each: impl FnMut(&Outcome) -> Result<()>,
    ) -> Result<()> {
        let mut tasks = found.tasks().to_vec();
        if let Found::Many(dataset) = found {
            dataset.absent.values().for_each(|why| tracing::warn!("{why}"));
            tasks.retain(|task| !dataset.absent.contains_key(&task.name));
        }
        files::create_folder_with(out, |staged| {
            let scratch = tempfile::tempdir_in(staged.parent().unwrap_or(staged))?;
            let others = match found {
                Found::One(_) => dataset::Others::default(),
                Found::Many(_) => dataset::Others::copy(named, &tasks, staged)?,
            };
            let mut digests = BTreeMap::new();
            let work = |task: &TaskPath| self.one(task, staged, scratch.path());
            in_order(&self.verifier.host, jobs, &tasks, work, |task, (mut outcome, is_written): (Outcome, bool)| {
                outcome.path = is_written.then(|| out.join(decode_name(&task.name)).display().to_string());
                digests.extend(outcome.digests);
                each(&outcome)
            })?;
            others.finish(&digests)
        })
    }

    /// Also says whether the task was written. An error or a panic leaves the task as it was, and the others go on.
    fn one(&self, task: &TaskPath, staged: &Path, scratch: &Path) -> (Outcome, bool) {
        let copy = TaskPath { root: staged.join(decode_name(&task.name)), name: task.name.clone() };
        let failed = |error: anyhow::Error| Outcome {
            task: task.name.clone(),
            error: Some(format!("{error:#}")),
            ..Outcome::default()
        };
        let write = || {
            copy::task(&task.root, &copy.root)
                .context("it can't be copied")
                .inspect_err(|_| drop(copy::remove(&copy.root)))
        };
        if let Err(error) = write() {
            return (failed(error), false);
        }
        let mend = || {
            ensure!(!self.verifier.host.cancel.is_cancelled(), "the run was interrupted");
            Mending::start(self, task, &copy, scratch)?.finish()
        };
        let crashed = |_| Err(anyhow!("programgen crashed on this task; please report that"));
        match catch_unwind(AssertUnwindSafe(mend)).unwrap_or_else(crashed) {
            Ok(outcome) => (outcome, true),
            Err(error) => (failed(error), copy::remove(&copy.root).and_then(|()| write()).is_ok()),
        }
    }
}
