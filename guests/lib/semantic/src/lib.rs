//! The semantic review.
//!
//! A [`dossier`] splits a task's active tests into [`batch`]es. The accepted answers leave the distinct candidates,
//! which the [`cross`]-suite review groups again. The host has the questions made and the answers screened through
//! [`tools`]; [`semantic_review`] does all of it again from the evidence, and trusts nothing that the host concluded.
//! A [`harbor`] task has one question for each step instead.

mod answer;
mod batch;
mod candidates;
mod check;
mod cross;
mod data_files;
mod docs;
mod dossier;
mod harbor;
mod question;
mod retained;
pub mod tools;

pub use check::semantic_review;
use programgen_sdk::Rules;

/// What [`semantic_review`] reports.
pub const RULES: Rules = Rules::All(&[check::RULES, harbor::RULES, answer::RULES, programgen_catalog::REPEAT_RULES]);

/// One `sha256:HEX` for several texts. Moving the boundary between two texts changes the digest.
fn digest<T: AsRef<str>>(parts: impl IntoIterator<Item = T>) -> String {
    use sha2::{Digest, Sha256};
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part.as_ref());
    }
    format!("sha256:{:x}", hasher.finalize())
}
