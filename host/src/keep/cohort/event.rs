//! One line of `cohort.jsonl`. Every release reads format 1 as it is here, so fields may be added but never changed.

use programgen_tree::Digest;
use serde::{Deserialize, Serialize};

pub const SCHEMA: &str = "programgen.cohort/1";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
#[expect(clippy::large_enum_variant, reason = "a cohort has few events, and one or two tasks in each")]
pub enum Event {
    Add { accepted: Kept },
    Replace { original: Kept, reason: String, accepted: Kept },
}

/// One task with one run's evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kept {
    pub name: String,
    pub kind: String,
    /// The digest of the task's bytes. It identifies the task, since names can repeat.
    pub payload: Digest,
    pub repository: Option<String>,
    pub commit: Option<String>,
    /// The task's folder, relative to the cohort's. So is `evidence`.
    pub task: String,
    pub evidence: String,
    /// Copies of these files are in the cohort's `documents/`.
    pub result: Digest,
    pub certificate: Option<Digest>,
    pub signature: Option<Digest>,
}

impl Event {
    pub fn accepted(&self) -> &Kept {
        let (Self::Add { accepted } | Self::Replace { accepted, .. }) = self;
        accepted
    }

    pub fn original(&self) -> Option<&Kept> {
        match self {
            Self::Add { .. } => None,
            Self::Replace { original, .. } => Some(original),
        }
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Kept> {
        self.original().into_iter().chain([self.accepted()])
    }
}

impl Kept {
    pub fn documents(&self) -> impl Iterator<Item = Digest> {
        [Some(self.result), self.certificate, self.signature].into_iter().flatten()
    }
}
