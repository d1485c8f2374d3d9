//! `task.toml` as Harbor 0.26.0 reads it, and the trial that Harbor would run from it.
//!
//! [`TaskConfig::parse`] accepts and refuses what Harbor does. [`TaskConfig::plan`] then settles every default,
//! override and fallback, so that a runner or a check needs no knowledge of Harbor's rules of precedence.

pub mod artifacts;
pub mod compose_variables;
mod config;
mod document;
mod environment;
mod fields;
pub mod ignore;
mod mcp;
mod names;
mod network;
mod plan;
mod read;
pub mod template;

use std::time::Duration;

pub use artifacts::Artifact;
pub use config::{
    Agent, Author, CollectHook, MinReward, Package, RewardStrategy, Solution, Step, TaskConfig, Variables, Verifier,
    VerifierMode,
};
pub use document::Value;
pub use environment::{Environment, Healthcheck, Os, Tpu};
pub use mcp::{McpServer, Transport};
pub use network::{Network, NetworkMode};
pub use plan::{AgentPlan, Container, ImageSource, Plan, SolutionPlan, StepPlan, VerifierPlan};
pub use programgen_model::task::CONFIG_FILE;
pub use read::{ConfigError, Problem, Reading};

/// The Compose service in which the agent runs.
pub const MAIN_SERVICE: &str = "main";

/// The largest `task.toml` that is read.
pub const MAX_CONFIG_BYTES: usize = 4 << 20;

/// Converts a time-out from `task.toml`, which may be any float. Anything longer than a year is cut to a year.
pub fn duration(seconds: f64) -> Duration {
    const YEAR: f64 = 365.0 * 86_400.0;
    Duration::try_from_secs_f64(seconds.clamp(0.0, YEAR)).unwrap_or_default()
}
