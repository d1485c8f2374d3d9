//! The auditor's policy. Every threshold that a check applies comes from here.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Finding, paths, word_enum};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Policy {
    pub controls: Controls,
    pub tests: Tests,
    pub nl2repo: Nl2repo,
    pub agent: Agent,
    pub review: Review,
    #[serde(skip_serializing_if = "Budget::is_default")]
    pub planning: Budget,
    #[serde(skip_serializing_if = "Downloads::is_default")]
    pub downloads: Downloads,
    #[serde(skip_serializing_if = "Mutation::is_default")]
    pub mutation: Mutation,
    pub waive: Vec<Waiver>,
    pub check: Vec<ThirdPartyCheck>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Controls {
    /// The least that the reference solution may score.
    pub min_gold: f64,
    /// The most that doing nothing may score.
    pub max_dummy: f64,
    /// The keys of `reward.json` that make up the score.
    pub reward_keys: Vec<String>,
    /// Whether the solution's phase is online. Grading never is.
    pub solution_network: bool,
    /// Overrides, by task name. In an effective policy they are already applied.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub task: BTreeMap<String, ControlOverrides>,
}

impl Default for Controls {
    fn default() -> Self {
        Self { min_gold: 1.0, max_dummy: 0.0, reward_keys: Vec::new(), solution_network: false, task: BTreeMap::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct ControlOverrides {
    pub min_gold: Option<f64>,
    pub max_dummy: Option<f64>,
    pub reward_keys: Option<Vec<String>>,
    pub solution_network: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Tests {
    pub min_active: u64,
    pub min_categories: u64,
    pub lint_fail_on: LintThreshold,
    pub semantic_review: bool,
    pub repair_rounds: u32,
}

impl Default for Tests {
    fn default() -> Self {
        Self {
            min_active: 200,
            min_categories: 8,
            lint_fail_on: LintThreshold::Vacuous,
            semantic_review: false,
            repair_rounds: 3,
        }
    }
}

word_enum! {
    /// The mildest lint finding that is an error. Ordered from loose to strict.
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum LintThreshold {
        Vacuous = "vacuous",
        High = "high",
        Medium = "medium",
    }
}

/// The limits for NL2Repo tasks. A `max_` budget of 0 means no limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Nl2repo {
    pub mode: Mode,
    pub min_pass_rate: f64,
    pub min_line_coverage: f64,
    pub hard_min_source_lines: u64,
    pub max_tests: u64,
    pub max_instruction_bytes: u64,
    pub max_test_seconds: f64,
}

impl Default for Nl2repo {
    fn default() -> Self {
        Self {
            mode: Mode::Standard,
            min_pass_rate: 0.95,
            min_line_coverage: 0.0,
            hard_min_source_lines: 4000,
            max_tests: 0,
            max_instruction_bytes: 0,
            max_test_seconds: 0.0,
        }
    }
}

word_enum! {
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Mode {
        Standard = "standard",
        Hard = "hard",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Agent {
    /// One budget for all review batches of a task.
    pub timeout_sec: f64,
}

impl Default for Agent {
    fn default() -> Self {
        Self { timeout_sec: 3600.0 }
    }
}

/// What one component may spend on the trials that its checks plan for one task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Budget {
    pub max_trials: u32,
    /// The sum of the trials' running times. Without it, only the task's own time limits apply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_seconds: Option<u32>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { max_trials: 64, max_seconds: None }
    }
}

impl Budget {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// What may be fetched for a task's recording.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Downloads {
    /// Host names and `*.DOMAIN` patterns. If it is empty, any host that the task's own network policy allows.
    pub allow_hosts: Vec<String>,
    /// The most that one task's recording may contain.
    pub max_mb: u64,
    /// Where to fetch the URLs that start with a prefix. A mirror may have a private address.
    pub mirror: BTreeMap<String, String>,
}

impl Default for Downloads {
    fn default() -> Self {
        Self { allow_hosts: Vec::new(), max_mb: 4096, mirror: BTreeMap::new() }
    }
}

impl Downloads {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// How many spoiled copies of the solution's work are graded, and how many of them must fail.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Mutation {
    pub max_mutants: u32,
    /// The trials are planned to fit in this time, as estimated from the time that gold took.
    pub max_seconds: u32,
    /// The least share of the mutants that must lose reward.
    pub min_score: f64,
}

impl Default for Mutation {
    fn default() -> Self {
        Self { max_mutants: 16, max_seconds: 600, min_score: 0.0 }
    }
}

impl Mutation {
    fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// The semantic reviewer: a command, or a provider with its endpoint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
#[serde(default)]
pub struct Review {
    /// A command that gets the prompt on stdin and answers on stdout.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub command: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<Provider>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The name of the variable that contains the API key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// The longest answer to ask for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// The largest prompt that the reviewer can take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_prompt_bytes: Option<u64>,
    /// How many batches run at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub concurrency: Option<u32>,
}

word_enum! {
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Provider {
        Openai = "openai",
        Anthropic = "anthropic",
    }
}

/// Accepts a finding. It stays visible, and no longer fails its check.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
pub struct Waiver {
    pub check: String,
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// A file, or a folder with all that is below it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub reason: String,
}

impl Waiver {
    /// Whether this waiver applies to a finding. Audits of old evidence call this too, so its answers must never
    /// change.
    pub fn covers(&self, check: &str, finding: &Finding) -> bool {
        let below = |folder: &str| {
            let rest = finding.path.strip_prefix(folder);
            paths::below(folder, &finding.path).is_some() || rest.is_some_and(|rest| rest.starts_with("!/"))
        };
        self.check == check && self.rule == finding.rule && self.path.as_deref().is_none_or(below)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), serde(deny_unknown_fields))]
pub struct ThirdPartyCheck {
    /// `FILE` or `FILE@sha256:HEX`, relative to the policy file.
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// Settings that the component receives unchanged.
    #[serde(default)]
    pub settings: serde_json::Map<String, serde_json::Value>,
    /// Overrides `[planning] max_trials` for this component.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_trials: Option<u32>,
    /// Overrides `[planning] max_seconds` for this component.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_seconds: Option<u32>,
}

impl Policy {
    /// The policy as it applies to one task: its overrides in place, and other tasks' waivers left out.
    #[must_use]
    pub fn for_task(&self, name: &str) -> Self {
        let mut policy = self.clone();
        let controls = &mut policy.controls;
        let mut overrides: Vec<_> =
            std::mem::take(&mut controls.task).into_iter().filter(|(key, _)| names_task(key, name)).collect();
        overrides.sort_by_key(|(key, _)| key.len());
        for (_, own) in overrides {
            controls.min_gold = own.min_gold.unwrap_or(controls.min_gold);
            controls.max_dummy = own.max_dummy.unwrap_or(controls.max_dummy);
            controls.solution_network = own.solution_network.unwrap_or(controls.solution_network);
            if let Some(keys) = own.reward_keys {
                controls.reward_keys = keys;
            }
        }
        policy.waive.retain(|waiver| waiver.task.as_deref().is_none_or(|key| names_task(key, name)));
        policy
    }
}

/// A policy names a task by its path in the dataset, or by the end of that path.
pub fn names_task(key: &str, name: &str) -> bool {
    name.strip_suffix(key).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_override_wins_and_others_are_dropped() {
        let policy: Policy = serde_json::from_value(serde_json::json!({
            "controls": {"task": {"a": {"min_gold": 0.5, "max_dummy": 0.1}, "set/a": {"min_gold": 0.7}}},
            "waive": [{"check": "c", "rule": "r", "task": "b", "reason": "x"}],
        }))
        .unwrap();
        let own = policy.for_task("set/a");
        assert_eq!((own.controls.min_gold, own.controls.max_dummy), (0.7, 0.1));
        assert!(own.waive.is_empty() && own.controls.task.is_empty());
        assert_eq!(policy.for_task("set/banana").controls, Controls::default());
    }
}
