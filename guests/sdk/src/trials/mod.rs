//! Reads how a trial went: its score, the outcome of each test, and its footprint.
//!
//! ```ignore
//! let gold = subject.control("gold")?;
//! let grade = gold.grade(&subject.policy.controls).map_err(|stop| gold.explain(stop, report))?;
//! let tests = gold.tests(grade.steps)?;
//!
//! let junk = subject.trial("junk")?;
//! let score = junk.earned(subject)?;
//! ```
//!
//! [`FinishedTrial::grade`] and [`FinishedTrial::explain`] report the rules in [`RULES`].

mod finished;
mod footprint;
mod grade;
mod grader;
mod log;
mod machine;
mod network;
mod outcomes;
#[doc(hidden)]
pub mod reward;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

pub use finished::FinishedTrial;
pub use footprint::Footprint;
pub use grade::{Grade, Score};
pub use grader::{LoadFault, Remedy};
pub use log::Log;
pub use machine::{MachineTrouble, full_disk, unless_disturbed};
pub use network::NetworkTrouble;
pub use outcomes::{Difference, Outcomes, Tests, differences};
pub use programgen_reports::{Counts, TestOutcome};
pub use programgen_trial as trial;
pub use programgen_trial::footprint::{Change, PathChange};

/// Every rule that this library can report.
pub const RULES: &[&str] = &[
    "build_failed",
    "control_stopped",
    "environment_failed",
    "needs_network",
    "report_malformed",
    "reward_conflict",
    "reward_invalid",
    "reward_missing",
    "reward_not_finite",
];
