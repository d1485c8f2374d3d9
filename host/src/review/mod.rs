//! Talks to the semantic reviewer, and keeps every message as evidence.
//!
//! The lint component decides what to ask, and whether an answer is valid.

mod cache;
mod client;
mod command;
mod conversation;
mod http;
mod patience;
mod reviewer;
mod wire;

pub use cache::Cache;
pub use conversation::{Question, Screen, Session};
pub use reviewer::{Reviewer, validate};

/// The component that makes the questions and screens the answers.
pub const COMPONENT: &str = "lint";
pub const FOLDER: &str = "raw/review";

/// The most bytes that are taken from a reviewer at once.
const MAX_ANSWER_BYTES: u64 = 8 << 20;
