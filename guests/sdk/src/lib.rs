//! Write a programgen check in Rust: declare its rules, write one function, and export it.
//!
//! ```ignore
//! use programgen_sdk::{Outcome, Report, Subject};
//!
//! programgen_sdk::rules! {
//!     const RULES: Rules;
//!
//!     /// The task has no README.md.
//!     ///
//!     /// Reviewers read it to learn what the task tests.
//!     ///
//!     /// ### Example
//!     /// The task's folder has a `README.txt` only.
//!     ///
//!     /// ### Fix
//!     /// Add a `README.md` beside `task.toml`.
//!     #[rule(id = "no_readme")]
//!     const NO_README: Rule;
//! }
//!
//! fn has_readme(subject: &Subject, report: &mut Report) -> Outcome {
//!     if !subject.task()?.is_file("README.md") {
//!         report.add(NO_README.error("the task has no README.md"));
//!     }
//!     Ok("the task has a README".into())
//! }
//!
//! programgen_sdk::export_checks! { "has-readme" => has_readme { rules: [RULES] } }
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
pub mod rule;
mod subject;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
pub mod text;
mod tree;
pub mod trials;

pub use programgen_model::{Finding, Kind, Policy, RunOptions, Severity, Status, paths, policy};
pub use report::{Check, Outcome, Report, Stop};
pub use rule::{Rule, Rules};
pub use subject::Subject;
pub use tree::{Entry, EntryKind, FileError, Tree};

/// Exports checks under the ids that `checks.toml` declares.
///
/// `{ rules: [...] }` lists the groups of [`rules!`] that a check reports. A check without it names its rules with
/// strings, as in `Finding::error("no_readme", ...)`, and declares them as `[[rule]]` tables in `checks.toml`.
#[macro_export]
macro_rules! export_checks {
    ($($id:literal => $check:path $({ rules: [$($rules:expr),* $(,)?] $(,)? })?),+ $(,)?) => {
        /// This component's checks, by id.
        pub const CHECKS: &[(&str, $crate::Check)] = &[$(($id, $check)),+];

        /// The rules that each check reports, by the check's id.
        pub const RULES_BY_CHECK: &[(&str, $crate::Rules)] = &[$(($id, $crate::Rules::All(&[$($($rules),*)?]))),+];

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

            #[unsafe(link_section = "programgen:rules")]
            static RULES_SECTION: [u8; $crate::rule::section::size(RULES_BY_CHECK)] =
                $crate::rule::section::bytes(RULES_BY_CHECK);
        };
    };
}
