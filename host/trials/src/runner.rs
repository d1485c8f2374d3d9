use futures_util::future::LocalBoxFuture;
use programgen_docker::{Bases, Image, Result};
use programgen_downloads::Session;

use crate::{Environment, Halted, Submission, TrialEvidence};

/// Runs the trials of one task on one engine. The trials share the task's images.
pub trait Runner {
    /// Describes where the agent works. The image is built or pulled on first use.
    fn agent(&self) -> LocalBoxFuture<'_, Result<Agent>>;

    /// Starts fresh containers as an agent would find them: sidecars up, entrypoints run and health checks passed.
    fn start(&self) -> LocalBoxFuture<'_, Result<Environment>>;

    /// Starts the containers, sets up the first step, and halts them. Returns `None` if that would change no file.
    fn start_and_halt(&self, downloads: Option<Session>) -> LocalBoxFuture<'_, Result<Option<Halted>>>;

    /// Announces a submission that is about to run, so that submissions with the same first actions can share a
    /// snapshot.
    fn expect(&self, _submission: &Submission) {}

    /// Runs a whole trial. A failure is recorded in the evidence instead of being returned.
    fn run<'a>(&'a self, submission: &'a Submission) -> LocalBoxFuture<'a, TrialEvidence>;

    /// Lists the outside images that builds and containers have asked for so far.
    fn bases(&self) -> Bases;
}

pub struct Agent {
    pub image: Image,
    /// The agent's user in each step. An empty name means root.
    pub users: Vec<String>,
    pub workdir: String,
}
