//! Makes and measures ProgramBench tasks in Harbor's form.

mod derive;
mod export;
mod import;
mod libraries;
mod record;
mod suite;

pub use derive::derive;
pub use export::{Export, Exported};
pub use import::Import;
pub use record::record;

const CATALOG: &str = programgen_model::task::Form::Harbor.catalog_path();
const ARCHIVE_FOLDER: &str = "tests/branches";
const ARCHIVE_ENDING: &str = ".tar.gz";
/// The map of tests to categories, as the record retains it.
pub const CATEGORIES: &str = "generation/categories.json";
/// This folder has `CONTROL.log` and `CONTROL/BRANCH.xml`.
pub const RUNS_FOLDER: &str = "generation/runs";
/// This ending replaces `.xml` if a branch ran and left no report. That tells it apart from a report that was lost.
const NO_REPORT_ENDING: &str = ".no-report.log";

/// The mode that lets others run a reference with these first bytes. Only a script has to be readable.
fn reference_mode(start: &[u8]) -> &'static str {
    if start.starts_with(b"#!") { "0555" } else { "0111" }
}
