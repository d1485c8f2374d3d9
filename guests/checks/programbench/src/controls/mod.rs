//! The checks at level `full`. What they grade are controls, never solutions.

mod graded;
mod negative;
mod positive;
pub mod submissions;

pub use negative::{dummy, empty, hash_guard};
pub use positive::{denominator, gold, rerun};
