//! `certificate.json`: an in-toto Statement whose subject is the manifest.

use std::collections::{BTreeMap, BTreeSet};

use programgen_model::{Level, Policy};
use programgen_tree::{Digest, Tree, paths};
use programgen_trial::downloads::RECORDING_FILE;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::network::AgentNetwork;
use crate::manifest::Payload;
use crate::result::{CertificateKind, MutationScore, Sources, TaskId, TaskResult};
use crate::{format, json};

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
pub const PREDICATE_TYPE: &str = "urn:programgen:certificate:1";

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Certificate {
    #[serde(rename = "_type")]
    statement_type: String,
    subject: [Subject; 1],
    #[serde(rename = "predicateType")]
    predicate_type: String,
    predicate: Predicate,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
struct Subject {
    name: String,
    /// Bare hexadecimal, by algorithm.
    digest: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
struct Predicate {
    certificate: CertificateKind,
    task: TaskId,
    level: Level,
    /// The checks that passed.
    checks: Vec<String>,
    /// The checks that `--quick` left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    not_run: Vec<String>,
    /// How the spoiled copies of the solution's work fared.
    #[serde(skip_serializing_if = "Option::is_none")]
    mutation: Option<MutationScore>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent_network: Option<AgentNetwork>,
    #[schemars(with = "Policy")]
    policy: Value,
    /// Where that policy is looser than the defaults.
    loosened: Vec<String>,
    waivers: Vec<WaivedFindings>,
    sources: Sources,
    /// The ID of every image that a control ran in.
    images: BTreeSet<String>,
    /// The digest of the recorded downloads that the controls ran on. It lists the digest of each body.
    #[serde(skip_serializing_if = "Option::is_none")]
    downloads: Option<Digest>,
    /// Present if gold ran a reference that is no part of the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    reference: Option<Reference>,
    payload: Payload,
    /// The digest of `result.json`.
    result: Digest,
    evidence: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Reference {
    Outside,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
struct WaivedFindings {
    check: String,
    rule: String,
    reason: String,
    paths: BTreeSet<String>,
}

impl Certificate {
    /// Makes the certificate that a result earned, if any. There is no other way to construct a certificate.
    pub fn issue(result: &TaskResult, result_digest: Digest, manifest: Digest, raw: &Tree) -> Option<Self> {
        let certificate = result.certificate?;
        let predicate = Predicate {
            certificate,
            task: result.task.clone(),
            level: result.level,
            checks: result.requested_checks().map(|check| check.id.clone()).collect(),
            not_run: result.not_run.clone(),
            mutation: MutationScore::of(result),
            agent_network: AgentNetwork::of(result),
            policy: result.policy.clone(),
            loosened: format::policy::looser_than_the_defaults(&result.policy),
            waivers: waivers(result),
            sources: result.hashes.sources.clone(),
            images: images(raw),
            downloads: result.hashes.evidence.get(RECORDING_FILE).copied(),
            reference: result.options.outside_solution.as_ref().map(|_| Reference::Outside),
            payload: result.hashes.payload,
            result: result_digest,
            evidence: result.hashes.evidence.clone(),
        };
        Some(Self {
            statement_type: STATEMENT_TYPE.into(),
            subject: [Subject { name: super::MANIFEST.into(), digest: [("sha256".into(), manifest.hex())].into() }],
            predicate_type: PREDICATE_TYPE.into(),
            predicate,
        })
    }
}

fn waivers(result: &TaskResult) -> Vec<WaivedFindings> {
    let mut grouped: BTreeMap<[&String; 3], BTreeSet<String>> = BTreeMap::new();
    for check in &result.checks {
        for finding in &check.findings {
            if let Some(reason) = &finding.waived {
                grouped.entry([&check.id, &finding.rule, reason]).or_default().insert(finding.path.clone());
            }
        }
    }
    let waived = |(key, paths): ([&String; 3], _)| {
        let [check, rule, reason] = key.map(String::clone);
        WaivedFindings { check, rule, reason, paths }
    };
    grouped.into_iter().map(waived).collect()
}

fn images(raw: &Tree) -> BTreeSet<String> {
    let controls = raw.below("raw/controls", None).filter(|entry| paths::parent(&entry.path) == "raw/controls");
    let trials =
        controls.filter_map(|control| json::read::<Value>(raw, &paths::join(&control.path, "trial.json")).ok());
    let containers = trials.filter_map(|trial| trial["containers"].as_array().cloned()).flatten();
    containers.filter_map(|container| container["image"].as_str().map(str::to_owned)).collect()
}
