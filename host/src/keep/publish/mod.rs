//! A bundle: a task, its evidence and the components that judged it, which a stranger can audit with nothing else.

mod secrets;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use programgen_evidence::result::{CertificateKind, TaskId, TaskResult};
use programgen_evidence::seal::Sealed;
use programgen_evidence::{files, json, places};
use programgen_model::Status;
use programgen_tree::{Entry, Tree, paths};
use serde::Serialize;

use crate::pipeline::audit::{Audit, Auditor, trust};
use crate::pipeline::registry::store;
use crate::pipeline::subject;
use crate::pipeline::task::{Task, TaskPath};
use crate::system::text::one_line;

pub const TASK: &str = "task";
pub const EVIDENCE: &str = "evidence";
pub const INDEX: &str = "bundle.json";

#[derive(Serialize)]
pub struct Bundle {
    schema: &'static str,
    pub task: TaskId,
    pub reveals: Reveals,
}

/// The paths in the bundle that a solver of the task must not see.
#[derive(Default, Serialize)]
pub struct Reveals {
    pub solution: Vec<String>,
    pub reference: Vec<String>,
    pub tests: Vec<String>,
    /// The retained files of the image, each with its path in the image.
    pub image_files: BTreeMap<String, String>,
    /// What looks like a credential, and was let through with `--allow`.
    pub credentials: Vec<String>,
}

/// The files that keep a bundle from being published, each with the kind of credential that it seems to be.
#[derive(Debug, thiserror::Error)]
#[error(
    "the bundle would hold credentials:\n{}\nMove them out of the task and verify it again. \
     If one is the task's own and no secret, name it with --allow PATH.",
    .0.join("\n")
)]
pub struct CredentialsFound(Vec<String>);

/// Returns the reason why a task with this audit can't be published, if there is one.
pub fn refusal(auditor: &Auditor, audit: &Audit) -> Option<String> {
    let result = match audit.clean() {
        Ok(result) => result,
        Err(error) => return Some(error.to_string()),
    };
    if result.certificate != Some(CertificateKind::Production) {
        let has = result.certificate.map_or("none".into(), |kind| format!("a {kind} certificate"));
        return Some(format!("it needs a production certificate, from a pass at --level full, and has {has}"));
    }
    // The audit already requires a review that the task asks for. This covers a review that the policy asks for.
    let applies = |check: &crate::pipeline::registry::Check| {
        check.declared.id == "semantic-review" && check.declared.kinds.contains(&result.task.kind)
    };
    let required = auditor.policy.tests.semantic_review && auditor.host.registry.checks().iter().any(applies);
    let reviewed = result.check("semantic-review").is_some_and(|check| check.status == Status::Passed);
    (required && !reviewed).then(|| "your policy requires a semantic review, and this evidence has none".into())
}

/// Writes the bundle to a temporary folder, audits that copy, and only then moves it to `out`.
pub fn publish(auditor: &Auditor, audit: &Audit, task: &TaskPath, out: &Path, allowed: &[String]) -> Result<Bundle> {
    let result = audit.clean()?;
    let sealed = Sealed::open(&audit.evidence)?;
    let task = Task::open_as_recorded(task.clone(), &sealed.receipt()?.task)?;
    let evidence = sealed.tree;
    let credentials = allowed_credentials(task.tree(), &evidence, allowed)?;
    files::create_folder_with(out, |folder| {
        files::write_tree(task.tree(), &folder.join(TASK))?;
        files::write_tree(&evidence, &folder.join(EVIDENCE))?;
        write_components(auditor, result, &audit.evidence, &folder.join(store::IN_BUNDLE))?;
        let reveals = Reveals { credentials, ..reveals(task.tree(), &evidence) };
        let bundle = Bundle { schema: "programgen.bundle/1", task: result.task.clone(), reveals };
        files::write(&folder.join(INDEX), &json::pretty(&bundle)?, 0o644, false)?;
        let copy = auditor.audit(&folder.join(EVIDENCE), &folder.join(TASK))?;
        ensure!(
            copy.clean().context("the copy is not faithful")? == result,
            "the evidence changed while it was copied"
        );
        Ok(bundle)
    })
}

fn allowed_credentials(task: &Tree, evidence: &Tree, allowed: &[String]) -> Result<Vec<String>, CredentialsFound> {
    let found = secrets::find(task, evidence);
    let refused = found.iter().filter(|secret| !secret.is_allowed(allowed));
    let refused: Vec<String> = refused.map(|secret| one_line(&format!("  {} {}", secret.path, secret.what))).collect();
    if refused.is_empty() {
        Ok(found.into_iter().map(|secret| secret.path).collect())
    } else {
        Err(CredentialsFound(refused))
    }
}

fn write_components(auditor: &Auditor, result: &TaskResult, evidence: &Path, folder: &Path) -> Result<()> {
    std::fs::create_dir(folder)?;
    let stores = auditor.stores_for(evidence);
    for (name, digest) in &result.hashes.sources.components {
        let component =
            trust::find(auditor, *digest, &stores).with_context(|| format!("the component {name} is gone"))?;
        files::write(&store::path_in(folder, *digest), &component.wasm, 0o644, false)?;
    }
    Ok(())
}

fn reveals(task: &Tree, evidence: &Tree) -> Reveals {
    let mut reveals = Reveals::default();
    let reference = Some(subject::generation(task, evidence));
    let reference = reference.and_then(|record| record.stat("generation/reference/executable", true).ok()?.digest);
    for (root, tree) in [(TASK, task), (EVIDENCE, evidence)] {
        for Entry { path, digest, .. } in tree.entries().filter(|entry| entry.is_file()) {
            let list = match path.split('/').collect::<Vec<_>>().as_slice() {
                _ if reference.is_some() && *digest == reference => &mut reveals.reference,
                ["generation", "reference", ..] | ["raw", "generation", "generation", "reference", ..] => {
                    &mut reveals.reference
                }
                ["solution", ..] | ["steps", _, "solution", ..] => &mut reveals.solution,
                ["tests", ..] | ["steps", _, "tests", ..] | ["raw", "blobs", ..] => &mut reveals.tests,
                _ => continue,
            };
            list.push(paths::join(root, path));
        }
    }
    let trees = subject::trees(task, evidence);
    let images = trees.iter().filter(|(name, _)| !subject::SELF_CONTAINED.contains(&name.as_str()));
    for entry in images.filter_map(|(_, tree)| tree.as_ref().ok()).flat_map(Tree::entries) {
        if let Some(kept) = places::retained(evidence, entry) {
            reveals.image_files.entry(paths::join(EVIDENCE, &kept)).or_insert_with(|| format!("/{}", entry.path));
        }
    }
    reveals
}
