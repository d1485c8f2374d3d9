//! Finds tasks that are the same or nearly so. The component `duplicates` makes each fingerprint and decides the
//! groups; the host only carries fingerprints to it.

pub mod datasets;
mod spool;

use anyhow::{Context, Result};
use programgen_evidence::format::Traits;
use programgen_evidence::result::TaskResult;
use programgen_tree::{Tree, Trees};
use serde::{Deserialize, Serialize};

use self::spool::Spool;
use crate::pipeline::host::Host;

const COMPONENT: &str = "duplicates";
/// The component's check, and its one metric.
const CHECK: &str = "fingerprint";

/// What the component remembers of one task. The host doesn't look inside.
#[derive(Deserialize)]
pub struct Fingerprint(String);

impl Fingerprint {
    pub fn of(host: &Host, task: &Tree) -> Result<Self> {
        let trees = Trees::from([("task".into(), Ok(task.clone()))]);
        host.tool_blocking(COMPONENT, "fingerprint", &Traits::of(task, task).kind, &trees)
    }
}

/// Tasks that are the same or nearly so.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Group<T = String> {
    pub tasks: Vec<T>,
    /// Whether their instructions, tests and solutions differ in nothing but white space and the names of files.
    pub identical: bool,
    /// What they have in common.
    pub reason: String,
}

/// The fingerprints of a dataset, each under a label such as its task's name.
pub struct Fingerprints<T = String> {
    labels: Vec<T>,
    spool: Spool,
}

impl<T> Default for Fingerprints<T> {
    fn default() -> Self {
        Self { labels: Vec::new(), spool: Spool::default() }
    }
}

impl Fingerprints {
    /// Adds the fingerprint in a result. One of level `layout`, or of an earlier release, has none.
    pub fn add(&mut self, result: &TaskResult) {
        let metric = result.check(CHECK).filter(|check| !check.third_party).and_then(|check| check.metrics.get(CHECK));
        if let Some(text) = metric.and_then(|metric| metric.as_str()).filter(|text| !text.contains('\n')) {
            self.insert(result.task.name.clone(), &Fingerprint(text.into()));
        }
    }
}

impl<T: Clone + Ord> Fingerprints<T> {
    pub fn insert(&mut self, label: T, fingerprint: &Fingerprint) {
        self.labels.push(label);
        self.spool.add_line(&fingerprint.0);
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// The groups and their tasks are sorted, and don't depend on the order in which fingerprints were added.
    pub fn groups(&self, host: &Host) -> Result<Vec<Group<T>>> {
        if self.len() < 2 {
            return Ok(Vec::new());
        }
        let trees = Trees::from([("fingerprints".into(), Ok(self.spool.tree("lines")?))]);
        let found: Vec<Group<usize>> = host.tool_blocking(COMPONENT, "groups", &(), &trees)?;
        let labelled = |Group { tasks, identical, reason }: Group<usize>| {
            let tasks: Option<Vec<T>> = tasks.into_iter().map(|line| self.labels.get(line).cloned()).collect();
            let mut tasks = tasks.context("a group names a task that was not compared")?;
            tasks.sort();
            Ok(Group { tasks, identical, reason })
        };
        let mut groups: Vec<Group<T>> = found.into_iter().map(labelled).collect::<Result<_>>()?;
        groups.sort_by(|a, b| a.tasks.cmp(&b.tasks));
        Ok(groups)
    }
}
