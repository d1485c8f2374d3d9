//! Text as people save it.

pub use programgen_model::text::*;
