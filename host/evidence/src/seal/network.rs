//! What a certificate says of the agent's network.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::result::TaskResult;

/// The widest network that the task gives its agent in any step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(super) struct AgentNetwork {
    /// `no-network`, `allowlist` or `public`. It is `unstated` for an official ProgramBench folder, and `unknown` if
    /// the Compose file leaves the network to the host.
    mode: String,
    allowed_hosts: Vec<String>,
}

impl AgentNetwork {
    /// Repeats a metric of the built-in `task-health`. Its components in formats 1 and 2 have no such metric.
    pub fn of(result: &TaskResult) -> Option<Self> {
        let check = result.check("task-health").filter(|check| !check.third_party)?;
        Self::deserialize(check.metrics.get("agent_network")?).ok()
    }
}
