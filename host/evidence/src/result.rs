//! `result.json`.

use std::collections::BTreeMap;

use programgen_model::policy::Waiver;
use programgen_model::{CheckDeclaration, Finding, Kind, Level, Policy, RunOptions, Status, word_enum};
use programgen_tree::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::format::Traits;
use crate::format::verdict::{self, Declared};
use crate::manifest::{Manifest, Payload};
use crate::run::Run;

pub const SCHEMA: &str = "programgen.result/1";

/// What one run found of one task. It holds no time and no path of the machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskResult {
    pub schema: String,
    pub task: TaskId,
    /// The level that was asked for.
    pub level: Level,
    /// Covers the checks up to that level. Failed wins over unverified.
    pub status: Status,
    /// An experiment, which is never certified.
    pub diagnostic: bool,
    pub diagnostic_reasons: Vec<String>,
    pub certificate: Option<CertificateKind>,
    /// What went wrong with the run itself. With any, the task can't pass.
    pub errors: Vec<String>,
    pub checks: Vec<CheckResult>,
    /// The checks that `--quick` left out. The status doesn't cover them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_run: Vec<String>,
    /// Waivers that covered no finding.
    pub unused_waivers: Vec<Waiver>,
    /// The effective policy.
    #[schemars(with = "Policy")]
    pub policy: Value,
    pub options: RunOptions,
    pub hashes: Hashes,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskId {
    pub name: String,
    pub kind: Kind,
}

word_enum! {
    #[derive(JsonSchema)]
    pub enum CertificateKind {
        Quality = "quality",
        Production = "production",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckResult {
    pub id: String,
    pub level: Level,
    pub status: Status,
    /// What holds, the first error, or why the check didn't run.
    pub reason: String,
    pub component: Digest,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub third_party: bool,
    pub metrics: Map<String, Value>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Hashes {
    pub sources: Sources,
    pub payload: Payload,
    /// Each file under `raw/`.
    pub evidence: BTreeMap<String, Digest>,
    /// The digest under which Harbor would publish the task.
    pub harbor: Option<Digest>,
}

/// What produced a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Sources {
    pub version: String,
    /// A digest of the host's source and locked dependencies.
    pub verifier: String,
    /// By name.
    pub components: BTreeMap<String, Digest>,
    /// The auditor's whole policy, before it was narrowed to this task.
    pub policy: Digest,
    /// `generation.json`.
    pub generation: Option<Digest>,
    pub commit: Option<String>,
}

/// The metrics of the built-in check `mutation`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct MutationScore {
    pub killed: u32,
    pub survived: u32,
    /// `killed` over both. Absent if there was no mutant.
    pub score: Option<f64>,
}

impl MutationScore {
    /// `None` if that check graded nothing.
    pub fn of(result: &TaskResult) -> Option<Self> {
        Self::deserialize(&result.check("mutation").filter(|check| !check.third_party)?.metrics).ok()
    }
}

impl Sources {
    #[doc(hidden)]
    pub fn new(
        version: &str,
        verifier: &str,
        components: BTreeMap<String, Digest>,
        policy: Digest,
        traits: Traits,
    ) -> Self {
        let Traits { record: generation, commit, .. } = traits;
        Self { version: version.into(), verifier: verifier.into(), components, policy, generation, commit }
    }
}

impl CheckResult {
    /// Makes the result of a check that gave no verdict.
    #[doc(hidden)]
    pub fn unverified(check: &CheckDeclaration, component: Digest, third_party: bool, reason: String) -> Self {
        let id = check.id.clone();
        let level = check.level;
        Self {
            id,
            level,
            status: Status::Unverified,
            reason,
            component,
            third_party,
            metrics: Map::new(),
            findings: Vec::new(),
        }
    }
}

impl TaskResult {
    /// The result that these verdicts imply. It lists no evidence yet.
    #[doc(hidden)]
    pub fn new(
        run: &Run,
        manifest: &Manifest,
        sources: &Sources,
        declared: &[Declared],
        checks: Vec<CheckResult>,
        errors: Vec<String>,
    ) -> Self {
        let left_out = declared.iter().filter(|(check, _)| verdict::is_left_out(run, check));
        let mut result = Self {
            schema: SCHEMA.into(),
            task: run.task.clone(),
            level: run.level,
            status: Status::Unverified,
            diagnostic: false,
            diagnostic_reasons: verdict::diagnostic_reasons(run, declared, &checks),
            certificate: None,
            errors,
            unused_waivers: verdict::unused_waivers(run, &checks),
            checks,
            not_run: left_out.map(|(check, _)| check.id.clone()).collect(),
            policy: run.policy.clone(),
            options: run.options.clone(),
            hashes: Hashes {
                sources: sources.clone(),
                payload: manifest.payload,
                evidence: BTreeMap::new(),
                harbor: manifest.harbor,
            },
        };
        verdict::conclude(&mut result);
        result
    }

    pub fn check(&self, id: &str) -> Option<&CheckResult> {
        self.checks.iter().find(|check| check.id == id)
    }

    /// The checks that the overall status covers.
    pub fn requested_checks(&self) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(|check| self.covers(check))
    }

    /// Whether the overall status covers this check.
    pub fn covers(&self, check: &CheckResult) -> bool {
        check.level <= self.level && !self.not_run.contains(&check.id)
    }

    /// Whether the status and the certificate are those that the rest implies.
    pub(crate) fn is_consistent(&self) -> bool {
        let mut implied = self.clone();
        verdict::conclude(&mut implied);
        implied == *self
    }
}
