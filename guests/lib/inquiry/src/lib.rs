//! What the checks that plan trials in rounds know of a task: what the agent is given, how gold went, and which of the
//! solution's files are graded.

mod access;
mod candidates;
mod given;
mod named;
mod reference;
pub mod repeats;
pub mod rounds;
mod survey;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

pub use access::User;
pub use candidates::{Written, is_installed_or_cached};
pub use given::{Given, harbor_plan};
pub use named::{NamedPath, paths_named_in};
pub use reference::{Reference, is_passing};
pub use survey::{Fate, Grading, Survey};

/// Scores that are worked out from different counts may differ by this much.
pub const ROUNDING: f64 = 1e-9;
