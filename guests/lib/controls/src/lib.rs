//! Reads control runs in a check: trials, rewards and per-test outcomes.
//!
//! ```ignore
//! let gold = Control::load(subject, "gold")?;
//! let grade = gold.grade(&subject.policy.controls).map_err(|stop| gold.explain(stop, report))?;
//! let tests = gold.tests(grade.steps)?;
//! ```
//!
//! A component that uses this declares the rules in [`RULES`].

mod control;
mod grade;
mod grader;
mod log;
mod machine;
mod network;
mod outcomes;
mod reward;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

pub use control::Control;
pub use grade::{Grade, Score};
pub use grader::{LoadFault, Remedy};
pub use log::Log;
pub use machine::{MachineTrouble, full_disk, unless_disturbed};
pub use network::NetworkTrouble;
pub use outcomes::{Difference, Outcomes, Tests, differences};
pub use programgen_trial as trial;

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
