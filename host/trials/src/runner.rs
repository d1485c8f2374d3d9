use futures_util::future::LocalBoxFuture;
use programgen_docker::{Bases, Image, Result};

use crate::{Environment, Halted, Submission, TrialEvidence};

/// One task on one engine, run in the way that its form calls for. Its trials share its images.
pub trait Runner {
    /// Where the agent works. The image is built or pulled on first use.
    fn agent(&self) -> LocalBoxFuture<'_, Result<Agent>>;

    /// Fresh containers as an agent would find them: sidecars up, entrypoints run and health checks passed.
    fn start(&self) -> LocalBoxFuture<'_, Result<Environment>>;

    /// The same, set up for the first step and then halted. `None` if the container would have just the image's files.
    fn start_and_halt(&self) -> LocalBoxFuture<'_, Result<Option<Halted>>>;

    /// Announces a submission that is about to run, so that those which start alike can share a snapshot.
    fn expect(&self, _submission: &Submission) {}

    /// Runs a whole trial. Whatever goes wrong is part of the answer.
    fn run<'a>(&'a self, submission: &'a Submission) -> LocalBoxFuture<'a, TrialEvidence>;

    /// The outside images that its builds and containers have asked for so far.
    fn bases(&self) -> Bases;
}

pub struct Agent {
    pub image: Image,
    /// Its user in each step. Empty for root.
    pub users: Vec<String>,
    pub workdir: String,
}
