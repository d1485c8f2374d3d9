use serde::{Deserialize, Serialize};

use crate::Kind;

/// The flags of a run that a verdict may depend on. They are recorded, so that an audit repeats them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RunOptions {
    pub hardening: bool,
    /// Whether `--quick` left out the checks that are declared `thorough`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub quick: bool,
    /// How many more times `--repeat` asked for the solution to be run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u32>,
    pub target_package: Option<String>,
    pub allow_network: bool,
    /// The only checks that were asked for; empty means all.
    pub only: Vec<String>,
    /// The kind that was forced on the task.
    pub kind: Option<Kind>,
    /// The image that stood in for the task's own.
    pub image: Option<String>,
    /// The digest of the folder that stood in for the task's solution.
    pub solution: Option<String>,
    /// The digest of the reference from `--solutions`, if the task has no solution of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outside_solution: Option<String>,
    /// Whether `--offline` kept downloads from being recorded.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub offline: bool,
    /// Whether `--downloads` named an earlier recording, so that nothing was fetched.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub earlier_downloads: bool,
    /// The digest of the build that stood in for the task's reference.
    pub oracle_override: Option<String>,
    /// Names given to `--env`. Values are never recorded.
    pub env: Vec<String>,
    /// Names given to `--build-arg`. Values are never recorded.
    pub build_args: Vec<String>,
}
