//! Decodes text files, and words counts and lists for messages.

pub use programgen_model::text::*;
