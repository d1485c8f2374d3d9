//! Ask for trials before you judge. Set `plans = true` for the check in `checks.toml`, and export its planner.
//!
//! ```ignore
//! fn plan(_: &Subject, round: u32) -> Outcome<Vec<PlannedTrial>> {
//!     Ok(match round {
//!         0 => vec![PlannedTrial::new("junk").place([File::new("answer.txt", "junk")])],
//!         _ => vec![],
//!     })
//! }
//!
//! programgen_sdk::export_plans! { "my-check" => plan }
//! ```
//!
//! The check, and the planner in later rounds, then read the trial with [`Subject::trial`].

#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub mod component;

pub use programgen_trial::plan::*;

use crate::{Outcome, Subject};

/// Returns the trials of one round. It is called with 0, 1 and so on, until it returns none.
///
/// An audit calls it again, so the same subject must give the same trials.
pub type Planner = fn(&Subject, u32) -> Outcome<Vec<PlannedTrial>>;

/// Exports planners under the ids of their checks.
#[macro_export]
macro_rules! export_plans {
    ($($id:literal => $planner:expr),+ $(,)?) => {
        /// This component's planners, by id.
        pub const PLANNERS: &[(&str, $crate::plan::Planner)] = &[$(($id, $planner)),+];

        #[cfg(target_family = "wasm")]
        const _: () = {
            use $crate::plan::component::{self, bindings, planner};
            struct Planners;
            impl planner::Guest for Planners {
                fn plan(request: planner::Request, round: u32) -> Result<Vec<planner::Trial>, String> {
                    component::plan(PLANNERS, request, round)
                }
            }
            bindings::export_planner!(Planners with_types_in bindings);
        };
    };
}
