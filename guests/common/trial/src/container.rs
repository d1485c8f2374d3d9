use programgen_model::word_enum;
use serde::{Deserialize, Serialize};

/// A container as the engine described it once it had started. No host path or variable is kept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Container {
    pub role: ContainerRole,
    /// The container's Compose service. It is `main` for the agent and for the verifier.
    pub service: String,
    /// The engine's ID for the container, which shows that two trials did not share it.
    pub id: String,
    /// The ID of its image.
    pub image: String,
    pub privileged: bool,
    /// `none`, or the name of its first network.
    pub network_mode: String,
    pub networks: Vec<Attachment>,
    pub mounts: Vec<Mount>,
    /// How the image was built. Absent unless it comes from a Dockerfile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub build: Option<Built>,
    /// What the engine said as it made the container.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

word_enum! {
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Built {
        /// Every `RUN` and `ADD` step ran.
        Fresh = "fresh",
        /// The image, or one of its `RUN` or `ADD` steps, came from an earlier build.
        Cached = "cached",
    }
}

word_enum! {
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema), schemars(rename = "Role"))]
    pub enum ContainerRole {
        /// Where the submission runs, and a shared verifier too.
        Agent = "agent",
        /// A separate verifier.
        Verifier = "verifier",
        Sidecar = "sidecar",
    }
}

/// A network that a container is on. Docker's `none` is not listed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Attachment {
    pub name: String,
    /// Whether the network has no route to the outside.
    pub internal: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Mount {
    pub kind: MountKind,
    /// The mount's path in the container.
    pub target: String,
    pub read_only: bool,
}

word_enum! {
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum MountKind {
        /// A volume that the task or its image declares.
        Volume = "volume",
        /// A volume that programgen filled for this control alone.
        Provided = "provided",
        Tmpfs = "tmpfs",
        /// Anything that comes from the engine's host.
        Host = "host",
    }
}
