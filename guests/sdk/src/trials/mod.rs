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
//! [`FinishedTrial::grade`] and [`FinishedTrial::explain`] report the rules in [`RULES`], [`FinishedTrial::tests`]
//! those in [`REPORT_RULES`], and [`LoadFault::stop`] those in [`GRADER_RULES`].

mod control_rules;
mod downloads;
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

pub use control_rules::{DUMMY_RULES, DUMMY_SCORES, OUTCOME_DIFFERS, RERUN_RULES, SCORE_DIFFERS};
pub use downloads::{asker, describe_download};
pub use finished::FinishedTrial;
pub use footprint::Footprint;
pub use grade::{Grade, Score};
pub use grader::{GRADER_RULES, LoadFault, Remedy};
pub use log::Log;
pub use machine::{MachineTrouble, full_disk, unless_disturbed};
pub use network::NetworkTrouble;
pub use outcomes::{Difference, Outcomes, REPORT_MALFORMED, REPORT_RULES, Tests, differences};
pub use programgen_reports::{Counts, TestOutcome};
pub use programgen_trial as trial;
pub use programgen_trial::footprint::{Change, PathChange};
pub use reward::{REWARD_CONFLICT, REWARD_INVALID, REWARD_MISSING, REWARD_NOT_FINITE, is_reward_fault};

/// The rules that [`FinishedTrial::grade`] and [`FinishedTrial::explain`] report.
pub const RULES: crate::Rules = crate::Rules::All(&[finished::RULES, network::RULES, reward::RULES]);
