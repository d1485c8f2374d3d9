//! The assertion lint.
//!
//! [`Analyzer`] walks a test and all that it calls, and sums it up as [`Facts`]. Each of the [`LINTS`] reads those
//! facts alone. [`assertion_lint`] applies them to a ProgramBench task's active tests. A Harbor task has milder
//! rules of its own, over the Python that its `test.sh` runs.

mod analyzer;
mod check;
mod claim;
mod facts;
mod findings;
mod fixtures;
mod harbor;
mod rules;
mod value;
mod walk;

pub use analyzer::Analyzer;
pub use check::assertion_lint;
pub use claim::{Claim, Kind};
pub use facts::{Assertion, Facts};
pub use harbor::grader_files;
pub use rules::{Grade, Hit, LINTS, Lint, violations};

/// What [`assertion_lint`] reports.
pub const RULES: programgen_sdk::Rules = programgen_sdk::Rules::All(&[rules::RULES, check::RULES, harbor::RULES]);
