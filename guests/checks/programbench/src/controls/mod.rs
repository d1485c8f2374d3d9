//! The checks at level `full`. They grade controls, never a task's solution.

mod graded;
mod negative;
mod positive;
pub mod stability;
pub mod submissions;

pub use graded::{RECORD_RULES, SCORE_RULES};
pub use negative::{DUMMY_RULES, EMPTY_RULES, HASH_GUARD_RULES, dummy, empty, hash_guard};
pub use positive::{denominator, gold, rerun};
