//! Reads a ProgramBench task in either form: its catalog, its descriptor, its archives and the results of its runs.
//!
//! [`Suite`] finds the files. [`Recount`] turns raw reports into an outcome for each active test, and [`Recorded`] does
//! so for the runs in the generation record.

mod catalog;
mod categories;
mod descriptor;
mod findings;
pub mod ids;
mod recorded;
mod recount;
mod shared_rules;
mod suite;
mod tally;

pub use catalog::{Branch, Catalog, IgnoredTest, Reason, TestId};
pub use categories::{Categories, CategorySource};
pub use descriptor::Descriptor;
pub use findings::add_capped;
pub use programgen_model::task::Form;
pub use programgen_record::programbench::{Measured, RecordedControl};
pub use recorded::{Recorded, Runs, Validation, companion_files, measured, record};
pub use recount::{BranchRecount, Recount, TestOutcome};
pub use shared_rules::{REFERENCE_READABLE, REFERENCE_RULES, REPEAT_RULES, REPEATED_ID};
pub use suite::{ARCHIVE_RULES, Archive, FILE_RULES, MISSING_ARCHIVE, RUN_SCRIPT, Suite, read_descriptor};
pub use tally::{Fraction, MISCOUNT_RULES, Miscount, PREFIX_MISMATCH, Tally};

/// Why a file doesn't parse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// Includes the line and column, where they are known.
    pub message: String,
    pub line: Option<u32>,
}

impl SyntaxError {
    /// A `line` of 0 means that the line is unknown.
    fn new(text: &str, line: u64, error: impl std::fmt::Display) -> Self {
        let line = u32::try_from(line).ok().filter(|line| *line > 0);
        Self { message: format!("{error}{}", programgen_sdk::text::unseen_cause(text, line)), line }
    }
}
