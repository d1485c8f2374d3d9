//! Compares the tasks of a dataset as they are now, with each other and with those of held-out datasets.

use std::path::PathBuf;

use anyhow::{Context, Result};
use programgen_tree::decode_name;
use rayon::prelude::*;

use super::{COMPONENT, Fingerprint, Fingerprints};
use crate::pipeline::host::Host;
use crate::pipeline::task::discover::{Found, discover};
use crate::pipeline::task::{Task, TaskPath};

/// No more tasks than this are in memory at once.
const TASKS_PER_CHUNK: usize = 256;

/// A task in a group. Those of the dataset itself sort first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Member {
    /// By its name.
    Own(String),
    /// By its path, since names may repeat between datasets.
    HeldOut(String),
}

impl Member {
    pub fn label(&self) -> &String {
        let (Self::Own(label) | Self::HeldOut(label)) = self;
        label
    }

    pub fn is_held_out(&self) -> bool {
        matches!(self, Self::HeldOut(_))
    }
}

/// A task that could not be compared, and why.
pub type Unread = (Member, String);

impl Fingerprints<Member> {
    /// Adds the tasks at these paths.
    pub fn add_own(&mut self, host: &Host, paths: &[PathBuf]) -> Result<Vec<Unread>> {
        self.add_found(host, discover(paths)?, |task| Member::Own(task.name.clone()))
    }

    pub fn add_held_out(&mut self, host: &Host, datasets: &[PathBuf]) -> Result<Vec<Unread>> {
        let mut unread = Vec::new();
        for dataset in datasets {
            let found = discover(std::slice::from_ref(dataset)).context("--against")?;
            let is_one = matches!(found, Found::One(_));
            let path = |task: &TaskPath| if is_one { dataset.clone() } else { dataset.join(decode_name(&task.name)) };
            unread.extend(self.add_found(host, found, |task| Member::HeldOut(path(task).display().to_string()))?);
        }
        Ok(unread)
    }

    fn add_found(&mut self, host: &Host, found: Found, member: impl Fn(&TaskPath) -> Member) -> Result<Vec<Unread>> {
        let dataset = found.into_dataset();
        let fingerprint = |path: &TaskPath| match dataset.absent.get(&path.name) {
            Some(why) => Err(anyhow::anyhow!("{why}")),
            None => Fingerprint::of(host, Task::open(path.clone())?.tree()),
        };
        let mut unread = Vec::new();
        each_task(host, &dataset.tasks, fingerprint, |path, fingerprint| match fingerprint {
            Ok(fingerprint) => self.insert(member(path), &fingerprint),
            Err(error) => unread.push((member(path), format!("{error:#}"))),
        })?;
        Ok(unread)
    }
}

/// Does work that makes fingerprints on all cores, and hands over its results in the tasks' order.
pub fn each_task<T: Send>(
    host: &Host,
    tasks: &[TaskPath],
    work: impl Fn(&TaskPath) -> T + Sync,
    mut each: impl FnMut(&TaskPath, T),
) -> Result<()> {
    // wasmtime compiles on rayon's pool, so the pool's threads must not be waiting for it.
    host.registry.guest(host.registry.named(COMPONENT)?)?;
    let bar = host.progress.bar("{bar:30} {pos} of {len} tasks read", tasks.len() as u64);
    for chunk in tasks.chunks(TASKS_PER_CHUNK) {
        let results: Vec<T> = chunk.par_iter().map(&work).collect();
        chunk.iter().zip(results).for_each(|(task, result)| each(task, result));
        bar.inc(chunk.len() as u64);
    }
    bar.finish_and_clear();
    Ok(())
}
