//! The tables of `task.toml`, as written: a step's values are not yet merged with the task's.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::document::Lines;
use crate::{Artifact, Environment, Healthcheck, Network, Value};

/// An `env` table. A value may be a template; see [`crate::template`].
pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TaskConfig {
    pub schema_version: String,
    pub task: Option<Package>,
    /// The `[metadata]` table, which may have any keys.
    pub metadata: BTreeMap<String, Value>,
    pub verifier: Verifier,
    pub agent: Agent,
    pub environment: Environment,
    pub solution: Solution,
    pub source: Option<String>,
    pub multi_step_reward_strategy: RewardStrategy,
    /// Empty for a single-step task.
    pub steps: Vec<Step>,
    pub artifacts: Vec<Artifact>,
    /// `[tests] semantic_review`: programgen's own key, which Harbor ignores.
    #[serde(skip)]
    pub semantic_review: bool,
    #[serde(skip)]
    pub(crate) lines: Lines,
}

impl TaskConfig {
    /// `[metadata] kind`, if it is text. Other tools use the key too, so it may be any word.
    pub fn kind(&self) -> Option<&str> {
        self.metadata.get("kind")?.as_str()
    }

    /// The line of a field such as `steps[0].agent.user`, or else of the nearest table around it.
    pub fn line_of(&self, field: &str) -> Option<u32> {
        self.lines.of(field)
    }

    /// Whether the file itself sets a field.
    pub fn sets(&self, field: &str) -> bool {
        self.lines.has(field)
    }

    /// Every environment table, with its field's name.
    pub fn environments(&self) -> Vec<(String, &Environment)> {
        let verifiers = self.verifiers().into_iter();
        let own =
            verifiers.filter_map(|(field, verifier)| Some((field + ".environment", verifier.environment.as_ref()?)));
        [("environment".to_owned(), &self.environment)].into_iter().chain(own).collect()
    }

    /// Every verifier table, with its field's name.
    pub fn verifiers(&self) -> Vec<(String, &Verifier)> {
        let steps = self.steps.iter().enumerate().map(|(at, step)| (format!("steps[{at}].verifier"), &step.verifier));
        [("verifier".to_owned(), &self.verifier)].into_iter().chain(steps).collect()
    }
}

/// `[task]`
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Package {
    /// `ORG/NAME`
    pub name: String,
    pub version: Option<String>,
    pub description: String,
    pub authors: Vec<Author>,
    pub keywords: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Author {
    pub name: String,
    pub email: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Solution {
    pub env: Variables,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Agent {
    pub timeout_sec: Option<f64>,
    pub user: Option<String>,
    /// Replaces the environment's policy for this phase.
    pub network: Option<Network>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verifier {
    pub timeout_sec: f64,
    pub env: Variables,
    pub user: Option<String>,
    /// Replaces the environment's policy for this phase.
    pub network: Option<Network>,
    pub environment_mode: Option<VerifierMode>,
    pub environment: Option<Environment>,
    pub collect: Vec<CollectHook>,
}

impl Default for Verifier {
    fn default() -> Self {
        Self {
            timeout_sec: 600.0,
            env: Variables::new(),
            user: None,
            network: None,
            environment_mode: None,
            environment: None,
            collect: Vec::new(),
        }
    }
}

impl Verifier {
    /// The mode that this table states or implies.
    pub fn mode(&self) -> Option<VerifierMode> {
        self.environment_mode.or(self.environment.as_ref().map(|_| VerifierMode::Separate))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum VerifierMode {
    Shared,
    Separate,
}

/// A command that runs in a service after the agent's phase, before artifacts are collected.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CollectHook {
    pub command: String,
    pub service: String,
    pub timeout_sec: f64,
    pub user: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Step {
    pub name: String,
    pub agent: Agent,
    pub verifier: Verifier,
    pub min_reward: Option<MinReward>,
    pub healthcheck: Option<Healthcheck>,
    pub artifacts: Vec<Artifact>,
}

/// The minimum for each reward key, below which the trial skips the later steps. A bare number means the key `reward`.
pub type MinReward = BTreeMap<String, f64>;

/// How the steps' rewards become the trial's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RewardStrategy {
    /// The mean of each key over the graded steps. A missing key counts as 0.
    #[default]
    Mean,
    Final,
}
