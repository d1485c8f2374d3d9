//! Collects the raw evidence that checks declare a need for: each need once, side by side.
//!
//! A collector judges nothing. When it can't collect, it writes the cause as evidence, and the check reports it.
//! It returns an error only when evidence can't be written.

pub mod bases;
pub mod controls;
pub mod external;
mod forgery;
mod image;
mod oracle;
pub mod programbench;
mod review;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use programgen_model::{Kind, Policy};
use programgen_sandbox::Trees;
use tokio::sync::{OnceCell, Semaphore};

use crate::evidence::Evidence;
use crate::task::Task;
use crate::{Host, Settings, subject};

/// How many of a task's trials run side by side. A batch reserves memory for this many.
pub const TRIALS_AT_ONCE: usize = 3;

/// What a collector may use.
pub struct Collection<'a> {
    pub host: &'a Arc<Host>,
    pub settings: &'a Settings,
    pub task: &'a Task,
    pub kind: Kind,
    /// The effective policy of this task.
    pub policy: &'a Policy,
    pub evidence: &'a Evidence,
    /// Filled by [`Collection::runner`].
    pub runner: OnceCell<programgen_docker::Result<programgen_docker::Runner>>,
    pub turns: Turns,
}

/// Keeps a task to [`TRIALS_AT_ONCE`].
pub struct Turns(Semaphore);

impl Default for Turns {
    fn default() -> Self {
        Self(Semaphore::new(TRIALS_AT_ONCE))
    }
}

impl Turns {
    async fn take<T>(&self, trial: impl Future<Output = T>) -> T {
        let _turn = self.0.acquire().await;
        trial.await
    }
}

/// The needs that this host can collect.
const NEEDS: &[&str] = &[
    "control:coverage",
    "control:denominator",
    "control:dummy",
    "control:empty",
    "control:gold",
    "control:hash-guard",
    "control:rerun",
    "forgery",
    "image",
    "oracle",
    "review",
];

pub fn knows(need: &str) -> bool {
    NEEDS.contains(&need)
}

impl Collection<'_> {
    /// The trees as they stand now, for a tool call.
    pub fn trees(&self) -> Trees {
        subject::live_trees(self.task.tree(), self.evidence)
    }

    /// Waits for every collector even if one fails, so that each removes its own containers.
    pub async fn collect(&self, needs: &BTreeSet<&str>) -> Result<()> {
        let collected = futures_util::future::join_all(needs.iter().map(|need| self.collect_one(need))).await;
        collected.into_iter().collect::<Result<()>>()?;
        self.keep_bases().await
    }

    async fn collect_one(&self, need: &str) -> Result<()> {
        match need {
            "forgery" => self.forgeries().await,
            "image" => self.image().await,
            "review" => self.review().await,
            "oracle" => self.turns.take(Box::pin(self.oracle())).await,
            _ if let Some(name) = need.strip_prefix(controls::PREFIX) => {
                self.turns.take(Box::pin(self.control(name))).await
            }
            _ => anyhow::bail!("there is no collector for `{need}`"),
        }
    }
}
