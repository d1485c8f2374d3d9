//! Runs trials. A trial is one [`Submission`], graded by a task's own grader in fresh containers.
//!
//! A [`Runner`] knows one way in which tasks run. It knows no control and judges nothing: it returns what it observed.

mod compose;
mod evidence;
mod footprint;
mod gateway;
mod halted;
mod harbor;
mod official;
mod placing;
mod rest;
mod runner;
mod scheduler;
mod snapshots;
mod submission;
mod visit;

pub use evidence::TrialEvidence;
pub use footprint::Captured;
pub use halted::Halted;
pub use harbor::{Environment, HarborRunner, Options, Progress};
pub use official::{OfficialRunner, OfficialSuite};
pub use runner::{Agent, Runner};
pub use scheduler::{Ran, Scheduler, TRIALS_AT_ONCE};
pub use submission::{Action, Part, PlacedFile, Provided, Submission};
pub use visit::{SoughtReference, visit};

/// `clock/lib.rs`, compiled. It is empty if it could not be.
pub const CLOCK: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/clock.so"));
