//! What one conversation with the reviewer starts with.

use programgen_sdk::policy::Review;
use serde::Serialize;

const DEFAULT_PROMPT_BYTES: u64 = 300_000;

/// The room that a prompt keeps free for telling the reviewer what was wrong with its answer.
pub const CORRECTION_BYTES: usize = 2_000;

#[derive(Serialize)]
pub struct Question {
    /// The name of the question's folder in the evidence.
    pub name: String,
    pub instructions: &'static str,
    /// The data as JSON, so that no text inside can pose as the end of the data.
    pub data: String,
    /// The most that a prompt may grow to when an answer is handed back.
    pub max_bytes: usize,
}

pub fn max_bytes(review: &Review) -> usize {
    usize::try_from(review.max_prompt_bytes.unwrap_or(DEFAULT_PROMPT_BYTES)).unwrap_or(usize::MAX)
}

/// How many bytes of data fit beside some instructions.
pub fn room(max_bytes: usize, instructions: &str) -> usize {
    max_bytes.saturating_sub(instructions.len() + CORRECTION_BYTES)
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// The bytes that a value takes in a JSON list.
pub fn size(value: &impl Serialize) -> usize {
    json(value).len() + 1
}
