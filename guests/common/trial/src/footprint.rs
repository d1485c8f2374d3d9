//! A footprint is what a trial's actions added, changed and removed in the agent's container.
//!
//! The evidence lists every change. Of the files' bytes it keeps those that a check read.

use programgen_model::word_enum;
use serde::{Deserialize, Serialize};

use crate::Stopped;

pub const FOLDER: &str = "raw/footprints";
pub const TREE_PREFIX: &str = "footprint:";

/// The name of a trial's footprint. `step` counts from 1, and is absent for a task without `[[steps]]`.
pub fn name(trial: &str, step: Option<usize>) -> String {
    step.map_or_else(|| trial.to_owned(), |step| format!("{trial}.{step}"))
}

/// Where the evidence keeps the [`Footprint`] of this name.
pub fn file(name: &str) -> String {
    format!("{FOLDER}/{name}.json")
}

/// The name of the tree that has the added and changed files, at their paths in the container.
pub fn tree(name: &str) -> String {
    format!("{TREE_PREFIX}{name}")
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Footprint {
    /// Why the footprint could not be captured. `changes` is then empty.
    pub stopped: Option<Stopped>,
    /// Sorted by path.
    pub changes: Vec<PathChange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct PathChange {
    /// The path from the container's root, with no `/` in front.
    pub path: String,
    pub change: Change,
    /// What is at the path now. Absent if it was removed.
    pub now: Option<Metadata>,
}

word_enum! {
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Change {
        Added = "added",
        /// The path was written to, or its mode or owner was set. A folder that was there before is never listed as
        /// changed.
        Changed = "changed",
        Removed = "removed",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Metadata {
    pub kind: PathKind,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub size: u64,
    /// `sha256:HEX` of a file.
    pub digest: Option<String>,
    /// What a link points to.
    pub target: Option<String>,
}

word_enum! {
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum PathKind {
        File = "file",
        Directory = "directory",
        Link = "link",
        /// A FIFO or a device.
        Other = "other",
    }
}
