//! `raw/run.json` records everything that was asked of a run. It is written first, and no other setting affects a
//! verdict.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use programgen_model::{CheckDeclaration, Level, Policy, RunOptions, Switch};
use programgen_tree::Digest;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::format::{Format, Traits, verdict};
use crate::result::TaskId;

pub const FILE: &str = "raw/run.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    #[serde(default = "Format::unnamed")]
    pub format: Format,
    pub task: TaskId,
    /// Whether the task is an official ProgramBench folder.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub official: bool,
    pub level: Level,
    /// The policy stays JSON, so that an audit gives a component exactly the policy that it had in the run.
    pub policy: Value,
    pub options: RunOptions,
    /// The settings of third-party components.
    pub settings: BTreeMap<Digest, Value>,
    /// Evidence that a component asked for and this host can't collect.
    pub unknown_needs: BTreeSet<String>,
    /// A keyed digest of the values of `--env` and `--build-arg`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Digest>,
    /// With `--fail-fast`, the checks that failed on the task's files alone. If there is one, nothing is collected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_early: Vec<String>,
}

impl Run {
    /// Describes the run of a task with these traits. A task can turn the semantic review on, but never off.
    pub fn new(name: &str, traits: &Traits, level: Level, policy: &Policy, options: &RunOptions) -> Result<Self> {
        let mut policy = crate::portable::policy(&policy.for_task(name));
        policy.tests.semantic_review |= traits.semantic_review;
        Ok(Self {
            format: Format::CURRENT,
            task: TaskId { name: name.to_owned(), kind: options.kind.unwrap_or(traits.kind) },
            official: traits.is_official,
            level,
            policy: serde_json::to_value(policy)?,
            options: options.clone(),
            settings: BTreeMap::new(),
            unknown_needs: BTreeSet::new(),
            values: None,
            failed_early: Vec::new(),
        })
    }

    /// Parses the policy, for collecting only. Judging and auditing read it as JSON, through [`crate::format`].
    pub fn policy(&self) -> Result<Policy> {
        Policy::deserialize(&self.policy).context("the recorded policy is not one that this programgen knows")
    }

    pub fn switches(&self) -> Vec<Switch> {
        verdict::switches(self)
    }

    /// Returns the reason to skip a check, if there is one.
    pub fn skips(&self, check: &CheckDeclaration) -> Option<String> {
        verdict::reason_to_skip(self, check)
    }
}
