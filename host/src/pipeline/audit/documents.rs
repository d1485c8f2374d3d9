//! Compares the manifest, result, certificate and signature with each other and with the files. This catches someone
//! who edits a document and updates the receipt.

use anyhow::{Context, Result};
use ed25519_dalek::VerifyingKey;
use programgen_evidence::difference::{compare, compare_json};
use programgen_evidence::format::{Traits, verdict};
use programgen_evidence::manifest::Manifest;
use programgen_evidence::seal::signature::Envelope;
use programgen_evidence::seal::{CERTIFICATE, Certificate, MANIFEST, RECEIPT, RESULT, SIGNATURE, signature};
use programgen_evidence::{json, result};
use programgen_model::Status;
use programgen_tree::Digest;
use serde_json::{Value, json};

use super::{Audit, Recorded};
use crate::pipeline::subject;

pub(super) fn check(recorded: &Recorded, audit: &mut Audit) -> Result<()> {
    let Recorded { sealed, task, result, run } = *recorded;
    let tree = &sealed.tree;
    let digest =
        |path: &str| tree.get(path).and_then(|entry| entry.digest).with_context(|| format!("{path} is missing"));

    let manifest = Manifest::of(task, run.format)?;
    if Digest::of(json::canonical(&manifest)?) != digest(MANIFEST)? {
        audit.differ("document", MANIFEST, "does not describe this task");
    }
    let mut raw = sealed.digests();
    raw.retain(|path, _| ![MANIFEST, RESULT, CERTIFICATE, SIGNATURE, RECEIPT].contains(&path.as_str()));
    let bound = result.hashes.evidence.iter().map(|(path, digest)| (path.clone(), Some(*digest))).collect();
    for difference in compare("evidence file", &bound, &raw) {
        if !audit.differences.contains(&difference) {
            audit.differences.push(difference);
        }
    }

    let generation = subject::generation(task, tree);
    let traits = Traits::of(task, &generation);
    let mut implied = result.clone();
    implied.schema = result::SCHEMA.into();
    (implied.task, implied.level) = (run.task.clone(), run.level);
    implied.task.kind = run.options.kind.unwrap_or(traits.kind);
    (implied.policy, implied.options) = (run.policy.clone(), run.options.clone());
    (implied.hashes.payload, implied.hashes.harbor) = (manifest.payload, manifest.harbor);
    (implied.hashes.sources.generation, implied.hashes.sources.commit) = (traits.record, traits.commit);
    implied.unused_waivers = verdict::unused_waivers(run, &result.checks);
    verdict::conclude(&mut implied);
    audit.differences.extend(compare_json("result field", &json::read(tree, RESULT)?, &json!(implied)));
    if run.task.kind != implied.task.kind {
        audit.differ("task kind", run.task.kind.as_str(), format!("was recorded, and this is {}", implied.task.kind));
    }

    // An error of the run can take a verdict back, as when the task changes meanwhile.
    for id in run.failed_early.iter().filter(|_| result.errors.is_empty()) {
        if result.check(id).is_none_or(|check| check.status != Status::Failed) {
            audit.differ("check", id, "did not fail, though --fail-fast is said to have stopped after it");
        }
    }

    let earned = Certificate::issue(&implied, digest(RESULT)?, digest(MANIFEST)?, tree);
    match (earned, tree.is_file(CERTIFICATE)) {
        (Some(earned), true) => {
            let found: Value = json::read(tree, CERTIFICATE)?;
            audit.differences.extend(compare_json("certificate field", &found, &json!(earned)));
        }
        (Some(_), false) => audit.differ("document", CERTIFICATE, "is missing, though the result earned it"),
        (None, true) => audit.differ("document", CERTIFICATE, "is there, though the result did not earn it"),
        (None, false) => {}
    }
    Ok(())
}

pub(super) fn check_signature(recorded: &Recorded, key: Option<&VerifyingKey>, audit: &mut Audit) -> Result<()> {
    const UNPROVEN: &str = "the verdicts follow from the evidence, but nothing proves that the evidence came from \
        a real run; for that, check a signature with --key, or verify the task yourself";
    let tree = &recorded.sealed.tree;
    if !tree.is_file(SIGNATURE) {
        match key {
            Some(_) => audit.differ("signature", SIGNATURE, "is missing, and --key asks for one"),
            None => audit.notes.push(format!("unsigned: {UNPROVEN}")),
        }
        return Ok(());
    }
    let envelope: Envelope = json::read(tree, SIGNATURE)?;
    if envelope.statement().ok().is_none_or(|statement| Some(statement) != tree.read(CERTIFICATE).ok()) {
        audit.differ("signature", SIGNATURE, format!("holds another statement than {CERTIFICATE}"));
        return Ok(());
    }
    match key {
        Some(key) if envelope.is_signed_by(key) => audit.signed_by = Some(signature::fingerprint(key)?),
        Some(_) => audit.differ("signature", SIGNATURE, "was not made with this key"),
        None => audit.notes.push(format!("signed, but the signature was not checked: {UNPROVEN}")),
    }
    Ok(())
}
