use serde::{Deserialize, Serialize};

use crate::Kind;

/// The flags of a run that a verdict may depend on. They are recorded, so that an audit repeats them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RunOptions {
    pub hardening: bool,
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
    /// The digest of the build that stood in for the task's reference.
    pub oracle_override: Option<String>,
    /// Names given to `--env`. Values are never recorded.
    pub env: Vec<String>,
    /// Names given to `--build-arg`. Values are never recorded.
    pub build_args: Vec<String>,
}
