//! Checks evidence again, with no Docker: its hashes, what its files say of each other, and every verdict.

mod dataset;
mod documents;
mod inventory;
mod looser;
pub(crate) mod trust;
mod verdicts;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ed25519_dalek::VerifyingKey;
use programgen_evidence::difference::Difference;
use programgen_evidence::format::Format;
use programgen_evidence::manifest::Inventory;
use programgen_evidence::result::{CertificateKind, TaskResult};
use programgen_evidence::run::Run;
use programgen_evidence::seal::{Sealed, attempts, signature};
use programgen_evidence::{json, run, seal};
use programgen_model::{Policy, Status};
use programgen_tree::{Digest, Tree};
use serde::Serialize;
use serde_json::Value;

use crate::pipeline::host::Host;
use crate::pipeline::registry::lock::Lock;
use crate::pipeline::registry::store;
use crate::pipeline::task::{Task, TaskPath};

/// An auditor's policy, and the components and key that they trust besides programgen's releases.
pub struct Auditor {
    pub(crate) host: Arc<Host>,
    pub(crate) policy: Policy,
    pub(crate) lock: Option<Lock>,
    pub(crate) key: Option<VerifyingKey>,
    /// More folders in which to look for `HEX.wasm`, besides a bundle's and the user's store.
    pub(crate) stores: Vec<PathBuf>,
}

/// What an audit found.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    pub schema: &'static str,
    /// Passed if everything agrees, even for a task that failed. Failed if something differs.
    pub status: Status,
    /// The attempt that was audited.
    #[serde(skip)]
    pub evidence: PathBuf,
    /// The recorded result, if it can be read.
    #[serde(skip)]
    pub result: Option<TaskResult>,
    pub task: Option<String>,
    pub recorded_status: Option<Status>,
    /// The certificate that the audit confirmed. It is absent unless the audit passed.
    pub certificate: Option<CertificateKind>,
    /// The fingerprint of the auditor's key, if it signed the certificate.
    pub signed_by: Option<Digest>,
    /// The checks whose verdicts were repeated.
    pub repeated: Vec<String>,
    pub differences: Vec<Difference>,
    /// What could not be checked or can't be trusted.
    pub unverified: Vec<String>,
    /// The settings in which the recorded policy is more permissive than the auditor's.
    pub looser: Vec<String>,
    pub notes: Vec<String>,
}

/// The documents of one attempt, parsed.
struct Recorded<'a> {
    sealed: &'a Sealed,
    task: &'a Tree,
    result: &'a TaskResult,
    run: &'a Run,
}

impl Auditor {
    pub fn new(host: Arc<Host>, policy: Policy) -> Self {
        Self { host, policy, lock: None, key: None, stores: Vec::new() }
    }

    /// Requires the certificate to be signed by the Ed25519 public key in this PEM file.
    pub fn with_key(self, public_key: &Path) -> Result<Self> {
        Ok(Self { key: Some(signature::read_public_key(public_key)?), ..self })
    }

    /// Audits the newest complete attempt in a task's folder of evidence. An error means that the call was wrong.
    pub fn audit(&self, evidence: &Path, task: &Path) -> Result<Audit> {
        let attempt = attempts::last_complete(evidence).unwrap_or_else(|| evidence.to_owned());
        let mut audit = self.audit_attempt(&attempt, task, &self.stores_for(evidence))?;
        if attempt != evidence {
            audit.notes.push(format!("the newest complete attempt is {}", attempt.display()));
        }
        if attempt != attempts::newest(evidence) {
            let why = "this result is outdated: a later run did not finish the task; run it again with --resume";
            audit.unverified.push(why.into());
        }
        Ok(audit.concluded())
    }

    /// Audits one attempt, even if it is not the newest.
    pub(crate) fn audit_attempt(&self, attempt: &Path, task: &Path, stores: &[PathBuf]) -> Result<Audit> {
        ensure!(task.is_dir(), "{} is not a task: it is not a folder", task.display());
        let signs = ["raw", seal::MANIFEST, seal::RESULT, seal::RECEIPT, attempts::FOLDER];
        ensure!(signs.iter().any(|name| attempt.join(name).exists()), "{} holds no evidence", attempt.display());
        let sealed = Sealed::open(attempt)?;
        let mut audit = Audit::of(&sealed.path);
        if let Some(why) = later_format(&sealed) {
            audit.unverified.push(why);
            return Ok(audit.concluded());
        }
        let receipt = sealed.receipt();
        let listed = receipt.as_ref().map(|receipt| &receipt.task);
        let task = Task::open_as_recorded(TaskPath::new(task)?, listed.unwrap_or(&Inventory::default()))?;
        let mut tree = task.tree().clone();
        match receipt {
            Ok(receipt) => {
                tree = inventory::check(&receipt.task, &tree, &mut audit);
                audit.differences.extend(sealed.differences(&receipt));
            }
            Err(error) => audit.differ("evidence file", seal::RECEIPT, format!("can't be used: {error:#}")),
        }
        if let Err(error) = self.examine(&sealed, &tree, stores, &mut audit) {
            audit.differ("evidence", "as a whole", format!("can't be judged again: {error:#}"));
        }
        audit.unverified.extend(task.unhashed().into_iter().chain(task.change()));
        Ok(audit.concluded())
    }

    /// Where to look for the components of some evidence. A bundle has them beside it.
    pub(crate) fn stores_for(&self, evidence: &Path) -> Vec<PathBuf> {
        let bundled = evidence.join("..").join(store::IN_BUNDLE);
        self.stores.iter().cloned().chain([bundled]).chain(store::user_store()).collect()
    }

    fn examine(&self, sealed: &Sealed, task: &Tree, stores: &[PathBuf], audit: &mut Audit) -> Result<()> {
        let result = sealed.result()?;
        let run = json::read(&sealed.tree, run::FILE)?;
        let recorded = Recorded { sealed, task, result: &result, run: &run };
        documents::check(&recorded, audit)?;
        documents::check_signature(&recorded, self.key.as_ref(), audit)?;
        let registry = trust::components(self, &recorded, stores, audit)?;
        verdicts::repeat(&registry, &recorded, audit)?;
        audit.looser = looser::settings(self, &recorded);
        audit.result = Some(result);
        Ok(())
    }
}

/// Compares a task with its receipt as an audit does. Returns the task with its recorded modes, and the differences.
pub(crate) fn compare_task(recorded: &Inventory, task: &Tree) -> (Tree, Vec<Difference>) {
    let mut audit = Audit::of(Path::new(""));
    (inventory::check(recorded, task, &mut audit), audit.differences)
}

impl Audit {
    /// Makes the audit of a dataset's task that could not be examined at all.
    pub(crate) fn not_possible(task: &str, why: String) -> Self {
        Self { task: Some(task.into()), unverified: vec![why], ..Self::of(Path::new("")) }
    }

    fn of(evidence: &Path) -> Self {
        Self {
            schema: "programgen.audit/1",
            status: Status::Unverified,
            evidence: evidence.to_owned(),
            result: None,
            task: None,
            recorded_status: None,
            certificate: None,
            signed_by: None,
            repeated: Vec::new(),
            differences: Vec::new(),
            unverified: Vec::new(),
            looser: Vec::new(),
            notes: Vec::new(),
        }
    }

    fn differ(&mut self, what: &str, name: &str, how: impl Into<String>) {
        self.differences.push(Difference::new(what, name, how));
    }

    fn concluded(mut self) -> Self {
        self.status = match (self.differences.is_empty(), self.unverified.is_empty()) {
            (false, _) => Status::Failed,
            (true, false) => Status::Unverified,
            (true, true) => Status::Passed,
        };
        if let Some(result) = &self.result {
            (self.task, self.recorded_status) = (Some(result.task.name.clone()), Some(result.status));
            self.certificate = result.certificate.filter(|_| self.status == Status::Passed);
        }
        self
    }

    /// The recorded result, if the audit passed; otherwise an error that says why not.
    pub fn clean(&self) -> Result<&TaskResult> {
        let problems = self.differences.iter().map(Difference::to_string).chain(self.unverified.iter().cloned());
        let why = || format!("the evidence does not audit clean: {}", programgen_model::text::some_of(problems, 3));
        self.result.as_ref().filter(|_| self.status == Status::Passed).with_context(why)
    }
}

/// Returns a message if the evidence has a format that only a later programgen knows.
fn later_format(sealed: &Sealed) -> Option<String> {
    let receipt: Value = json::read(&sealed.tree, seal::RECEIPT).ok()?;
    // The receipt must agree, or a tampered digit would pass for a new format.
    let digest = sealed.tree.get(run::FILE)?.digest?;
    let run: Value = json::read(&sealed.tree, run::FILE).ok()?;
    let format = run["format"].as_u64().filter(|_| receipt["evidence"][run::FILE] == digest.to_string())?;
    Format::try_from(format).err()
}
