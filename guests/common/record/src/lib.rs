//! `generation.json`: how a task was made and measured, with the hash of each file kept under `generation/`.

pub mod nl2repo;
pub mod programbench;

use std::collections::BTreeMap;

use programgen_model::{Kind, Policy};
use serde::{Deserialize, Serialize};

pub const SCHEMA: &str = "programgen.generation/1";
pub const FILE: &str = "generation.json";
pub const FOLDER: &str = "generation";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Record {
    pub schema: String,
    pub kind: Kind,
    /// What `import` was given. It has names and digests, but never a path of the machine.
    #[serde(default)]
    pub inputs: BTreeMap<String, serde_json::Value>,
    #[serde(default)]
    pub source: Source,
    /// The policy in effect when the task was measured. Absent if it wasn't kept.
    #[serde(default)]
    pub configuration: Option<serde_json::Value>,
    /// Fingerprints of the verifier and the components that measured the task.
    #[serde(default)]
    pub implementation: BTreeMap<String, String>,
    /// The digest of each retained file, by its path, which starts with `generation/`.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// The digest of each file of the task that the measurement depends on, by its path in the task.
    #[serde(default)]
    pub measured_files: BTreeMap<String, String>,
    /// The digest of each other file that `import` wrote, so that a later import removes only these.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub imported_files: BTreeMap<String, String>,
    /// In a record that `replay` derived: where each part came from.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub derived_from: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nl2repo: Option<nl2repo::Measured>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub programbench: Option<programbench::Measured>,
}

/// The source that the task was made from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Source {
    pub repository: Option<String>,
    pub commit: Option<String>,
    /// A digest of the source's files.
    pub tree: Option<String>,
}

impl Record {
    /// A record with nothing measured yet.
    pub fn new(kind: Kind, policy: Option<&Policy>) -> Self {
        Self {
            schema: SCHEMA.into(),
            kind,
            inputs: BTreeMap::new(),
            source: Source::default(),
            configuration: policy.and_then(|policy| serde_json::to_value(policy).ok()),
            implementation: BTreeMap::new(),
            files: BTreeMap::new(),
            measured_files: BTreeMap::new(),
            imported_files: BTreeMap::new(),
            derived_from: BTreeMap::new(),
            nl2repo: None,
            programbench: None,
        }
    }

    /// The threshold under which this record classifies its task: its configuration's, else the default.
    pub fn hard_min_source_lines(&self) -> u64 {
        let recorded = self.configuration.as_ref().and_then(|policy| policy.pointer("/nl2repo/hard_min_source_lines"));
        recorded.and_then(serde_json::Value::as_u64).unwrap_or_else(|| Policy::default().nl2repo.hard_min_source_lines)
    }
}
