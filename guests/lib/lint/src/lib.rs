//! The assertion lint.
//!
//! [`Analyzer`] walks a test and all that it calls, and sums it up as [`Facts`]. Each of the [`LINTS`] reads those
//! facts alone. [`assertion_lint`] applies them to a task's active tests.

mod analyzer;
mod check;
mod claim;
mod facts;
mod findings;
mod fixtures;
mod rules;
mod value;
mod walk;

pub use analyzer::Analyzer;
pub use check::assertion_lint;
pub use claim::{Claim, Kind};
pub use facts::{Assertion, Facts};
pub use rules::{Grade, Hit, LINTS, Lint, violations};

/// What [`assertion_lint`] reports.
pub const RULES: programgen_sdk::Rules = programgen_sdk::Rules::All(&[rules::RULES, check::RULES]);
