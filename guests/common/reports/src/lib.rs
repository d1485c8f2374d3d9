//! Test and coverage reports, as their runners write them.
//!
//! [`TestReport::parse`] and [`Coverage::parse`] recognise the format. Neither trusts a report's own totals: counts
//! come from the cases, and coverage from the lines.

mod coverage;
mod error;
mod json;
pub mod pytest;
mod report;
mod runners;
pub mod xml;

pub use coverage::{Coverage, CoverageFormat, Lines};
pub use error::ParseError;
pub use report::{Case, Counts, TestFormat, TestOutcome, TestReport};

/// Drops a byte-order mark that the caller's decoding left in place.
fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}
