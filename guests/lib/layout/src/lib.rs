//! The files that a task must have, and the entries that no task may have.
//!
//! A component that calls this library declares its rules; `guests/checks/layout/checks.toml` has them all.

mod entries;
mod harbor;
mod ignore;
mod required;

pub use entries::entries;
pub use harbor::{HarborTask, harbor};
pub use required::require_file;

use programgen_sdk::Tree;

/// Whether this is a folder of NL2RepoBench's own, however incomplete, and no Harbor task.
pub fn is_nl2repobench(task: &Tree) -> bool {
    programgen_model::task::is_nl2repobench(|path| {
        task.stat_link(path).is_ok() || required::other_spelling(task, path).is_some()
    })
}
