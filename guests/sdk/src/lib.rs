//! Write a programgen check in Rust: one function for each check, and one macro.
//!
//! ```ignore
//! use programgen_sdk::{Finding, Outcome, Report, Subject};
//!
//! fn has_readme(subject: &Subject, report: &mut Report) -> Outcome {
//!     if !subject.task()?.is_file("README.md") {
//!         report.add(Finding::error("no_readme", "the task has no README.md"));
//!     }
//!     Ok("the task has a README".into())
//! }
//!
//! programgen_sdk::export_checks! { "has-readme" => has_readme }
//! ```
//!
//! A check can also [plan] trials, and read how they went from [`trials`].
//!
//! The same function runs natively in tests, on the in-memory trees of [`testing`].

#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub mod component;
pub mod plan;
mod report;
mod subject;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
pub mod text;
mod tree;
pub mod trials;

pub use programgen_model::{Finding, Kind, Policy, RunOptions, Severity, Status, paths, policy};
pub use report::{Check, Outcome, Report, Stop};
pub use subject::Subject;
pub use tree::{Entry, EntryKind, FileError, Tree};

/// Exports checks under the ids that `checks.toml` declares.
#[macro_export]
macro_rules! export_checks {
    ($($id:literal => $check:path),+ $(,)?) => {
        /// This component's checks, by id.
        pub const CHECKS: &[(&str, $crate::Check)] = &[$(($id, $check)),+];

        #[cfg(target_family = "wasm")]
        const _: () = {
            use $crate::component::{self, bindings};
            struct Component;
            impl bindings::Guest for Component {
                fn run(request: bindings::Request) -> bindings::Verdict {
                    component::run(CHECKS, request)
                }
            }
            bindings::export!(Component with_types_in bindings);
        };
    };
}
