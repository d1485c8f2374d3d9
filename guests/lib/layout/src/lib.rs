//! The files that a task must have, and the entries that no task may have.
//!
//! [`entries()`] reports the [`ENTRY_RULES`], and [`harbor()`] any of the [`RULES`].

mod entries;
mod harbor;
mod ignore;
mod required;

pub use entries::{ENTRY_RULES, entries};
pub use harbor::{HarborTask, NO_SOLUTION, harbor};
pub use required::require_file;

use programgen_sdk::{Rules, Tree};

pub const RULES: Rules = Rules::All(&[harbor::RULES, required::RULES, ignore::RULES, ENTRY_RULES]);

/// Whether this is a folder of NL2RepoBench itself, however incomplete, and not a Harbor task.
pub fn is_nl2repobench(task: &Tree) -> bool {
    programgen_model::task::is_nl2repobench(|path| {
        task.stat_link(path).is_ok() || required::other_spelling(task, path).is_some()
    })
}
