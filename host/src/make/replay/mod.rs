//! Verifies historical tasks. Their records are derived from the files that were kept when they were made: their state.
//!
//! The tasks, their states and their checkouts are only read. The records are made in a temporary folder, from which
//! the verifier copies them into the evidence.

mod derive;
mod inputs;
mod manifest;
mod roles;
mod source;
mod state;

use std::path::Path;

use anyhow::{Result, ensure};
use programgen_evidence::files;
use programgen_tree::decode_name;
use tempfile::TempDir;

use crate::pipeline::host::Host;
use crate::pipeline::settings::Settings;
use crate::pipeline::task::{Task, TaskPath};

/// A manifest's tasks, with a record for each. The records last until this drops.
pub struct Replay {
    pub tasks: Vec<TaskPath>,
    _records: TempDir,
}

impl Replay {
    /// Derives every record, and makes `settings` use them. A fault in one task becomes that task's result.
    pub fn prepare(host: &Host, manifest: &Path, evidence: &Path, settings: &mut Settings) -> Result<Self> {
        let entries = manifest::read(manifest)?;
        files::refuse_existing(evidence)?;
        let real = files::resolve(evidence)?;
        for folder in entries.iter().flat_map(|(_, listed)| listed.folders()) {
            let inside = real.starts_with(folder.canonicalize()?);
            ensure!(
                !inside,
                "{} is inside {}, which a replay must leave as it is",
                evidence.display(),
                folder.display()
            );
        }
        let records = tempfile::tempdir()?;
        for (path, listed) in &entries {
            ensure!(!host.cancel.is_cancelled(), "interrupted; nothing was written");
            let folder = records.path().join(decode_name(&path.name));
            let derived = Task::open(path.clone()).and_then(|task| derive::derive(host, task.tree(), listed, &folder));
            let refusal = derived.unwrap_or_else(|error| Some(format!("no record could be derived: {error:#}")));
            settings.refusals.extend(refusal.map(|refusal| (path.name.clone(), refusal)));
        }
        settings.generation = Some(records.path().to_owned());
        Ok(Self { tasks: entries.into_iter().map(|(path, _)| path).collect(), _records: records })
    }
}
