//! The acceptance cohort: an append-only record of the tasks that are accepted, and of those that they replaced.

mod candidate;
mod event;
mod history;
mod rules;
mod status;

use std::path::Path;

use anyhow::Result;
pub use candidate::Offer;
pub use event::{Event, Kept};
pub use history::LOG;
use programgen_tree::Digest;
pub use status::{Standing, status};

use self::history::Folder;
use self::rules::Roll;
use crate::pipeline::audit::Auditor;

/// The cohort's rules don't allow a request whose arguments were valid. Nothing was written.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(String);

/// An event that is now the cohort's last.
pub struct Appended {
    pub event: Event,
    pub head: Digest,
}

/// Accepts a task whose production certificate audits clean.
pub fn add(cohort: &Path, auditor: &Auditor, offer: &Offer) -> Result<Appended> {
    let new = offer.audit(auditor, cohort)?;
    new.verdict.certifies(&new.kept).map_err(Refusal)?;
    append(cohort, Event::Add { accepted: new.kept }, &new.documents)
}

/// Accepts a task in the place of one that failed a quality check.
pub fn replace(cohort: &Path, auditor: &Auditor, original: &Offer, reason: &str, offer: &Offer) -> Result<Appended> {
    let old = original.audit(&auditor.without_key(), cohort)?;
    old.verdict.condemns(&old.kept).map_err(Refusal)?;
    let new = offer.audit(auditor, cohort)?;
    new.verdict.certifies(&new.kept).map_err(Refusal)?;
    require_source(&old.kept, "--original-")?;
    require_source(&new.kept, "--")?;
    let event = Event::Replace { original: old.kept, reason: reason.trim().to_owned(), accepted: new.kept };
    append(cohort, event, &[old.documents, new.documents].concat())
}

/// Only a new replacement must name its sources. Stored cohorts may have replacements that don't.
fn require_source(task: &Kept, flag_prefix: &str) -> Result<(), Refusal> {
    let parts = [("repository", &task.repository), ("commit", &task.commit)];
    let lacking: Vec<&str> = parts.into_iter().filter(|(_, value)| value.is_none()).map(|(part, _)| part).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let flags: Vec<String> = lacking.iter().map(|part| format!("{flag_prefix}{part}")).collect();
    Err(Refusal(format!(
        "a replacement keeps the repository and the commit of both tasks, and {} states no {}; pass {}",
        task.name,
        lacking.join(" and no "),
        flags.join(" and ")
    )))
}

fn append(cohort: &Path, event: Event, documents: &[Vec<u8>]) -> Result<Appended> {
    // Try the event on an empty cohort first, so that no folder is made for an event that is always refused.
    Roll::default().apply(&event).map_err(Refusal)?;
    let folder = Folder(cohort.to_owned());
    let writer = folder.writer()?;
    if let Some(broken) = &writer.history.broken {
        return Err(Refusal(format!("{LOG}:{}: {}", broken.line.unwrap_or_default(), broken.message)).into());
    }
    let mut roll = Roll::default();
    for event in writer.history.lines.iter().map(|line| &line.event).chain([&event]) {
        roll.apply(event).map_err(Refusal)?;
    }
    Ok(Appended { head: writer.append(&event, documents)?, event })
}

impl Auditor {
    /// Returns an auditor that requires no signature. A failed result has no certificate to sign.
    fn without_key(&self) -> Self {
        let Self { host, policy, lock, stores, .. } = self;
        Self { host: host.clone(), policy: policy.clone(), lock: lock.clone(), key: None, stores: stores.clone() }
    }
}
