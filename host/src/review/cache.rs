//! Caches accepted conversations, so that an unchanged task isn't paid for twice. A cached answer is still screened and
//! judged.

use std::collections::BTreeMap;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use anyhow::Result;
use programgen_evidence::{files, json};
use programgen_tree::Digest;
use serde::Serialize;
use serde_json::Value;

use super::Question;
use crate::system::folders;

/// The files of one conversation, by name.
pub type Transcript = BTreeMap<String, String>;

/// What a review depends on. It is kept in the evidence.
#[derive(Serialize)]
pub struct Cache {
    key: Digest,
    /// The component's digests of the archives, catalog, outcomes, categories and documentation.
    inputs: BTreeMap<String, String>,
    reviewer: Value,
    implementation: BTreeMap<&'static str, String>,
}

impl Cache {
    pub fn new(inputs: BTreeMap<String, String>, reviewer: Value, verifier: &str, component: Digest) -> Result<Self> {
        let implementation = BTreeMap::from([("verifier", verifier.to_owned()), ("component", component.to_string())]);
        Ok(Self { key: json::digest(&(&inputs, &reviewer, &implementation))?, inputs, reviewer, implementation })
    }

    /// Returns `None` if the entry is missing or can't be read.
    pub fn get(&self, question: &Question) -> Option<Transcript> {
        json::read_file(&self.path(question)?).ok()
    }

    pub fn put(&self, question: &Question, transcript: &Transcript) {
        let Some(path) = self.path(question) else { return };
        let write = || {
            // The cache is private, because a transcript contains a task's hidden tests.
            path.parent()
                .map(|folder| std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder))
                .transpose()?;
            files::write(&path, &serde_json::to_vec(transcript)?, 0o600, true)
        };
        if let Err(error) = write() {
            tracing::warn!("the review of {} was not cached: {error:#}", question.name);
        }
    }

    /// The file's name includes a digest of the question, since the cross-suite question depends on earlier answers.
    fn path(&self, question: &Question) -> Option<PathBuf> {
        let name = format!("{}-{}.json", question.name, Digest::of(&question.data).hex());
        Some(folders::cache()?.join("reviews").join(self.key.hex()).join(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_verifier_or_component_has_another_key() {
        let key = |verifier, component| {
            Cache::new(BTreeMap::new(), Value::Null, verifier, Digest::of(component)).unwrap().key
        };
        assert_eq!(key("a", "a"), key("a", "a"));
        assert_ne!(key("a", "a"), key("b", "a"));
        assert_ne!(key("a", "a"), key("a", "b"));
    }
}
