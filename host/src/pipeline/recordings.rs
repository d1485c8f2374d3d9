//! Opens the recorded downloads in earlier evidence.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_downloads::Earlier;
use programgen_evidence::json;
use programgen_evidence::result::TaskResult;
use programgen_evidence::seal::{Sealed, attempts};
use programgen_model::policy::names_task;
use programgen_tree::{Digest, decode_name, paths};
use programgen_trial::downloads::{Answer, BODIES, RECORDING_FILE, Recording, SCHEMA};

/// A folder of evidence, of one task or of a batch.
#[derive(Clone)]
pub struct Recordings {
    folder: PathBuf,
    /// The tasks of a batch.
    tasks: Option<BTreeSet<String>>,
}

/// One task's evidence, found to match its receipt.
pub struct Stored {
    pub result: TaskResult,
    /// Absent if the task downloaded nothing.
    pub earlier: Option<Earlier>,
}

impl Recordings {
    pub fn new(folder: &Path, tasks: Option<BTreeSet<String>>) -> Result<Self> {
        let is_evidence = tasks.is_some() || attempts::last_complete(folder).is_some();
        ensure!(is_evidence, "{} is not the complete evidence of a task or of a batch", folder.display());
        Ok(Self { folder: folder.to_owned(), tasks })
    }

    /// Returns `None` if a batch has no complete evidence for the task. One task's evidence serves any task.
    pub fn of(&self, name: &str) -> Result<Option<Stored>> {
        let Some(tasks) = &self.tasks else { return Stored::open(&self.folder) };
        let only_similar = || {
            let similar: Vec<_> =
                tasks.iter().filter(|task| names_task(name, task) || names_task(task, name)).collect();
            similar.first().copied().filter(|_| similar.len() == 1)
        };
        tasks
            .get(name)
            .or_else(only_similar)
            .map_or(Ok(None), |task| Stored::open(&self.folder.join(decode_name(task))))
    }

    /// Opens the evidence of each task that has some.
    pub fn all(&self) -> impl Iterator<Item = Result<Stored>> {
        let names = self.tasks.clone().unwrap_or_else(|| [String::new()].into());
        names.into_iter().filter_map(|name| self.of(&name).transpose())
    }
}

impl Stored {
    fn open(folder: &Path) -> Result<Option<Self>> {
        let read = |attempt: PathBuf| {
            let sealed = Sealed::open(&attempt)?;
            let result = sealed.intact_result()?;
            let recording = sealed.tree.is_file(RECORDING_FILE).then(|| recording(&sealed)).transpose()?;
            anyhow::Ok(Self {
                result,
                earlier: recording.map(|recording| Earlier { recording, bodies: attempt.join(BODIES) }),
            })
        };
        let stored = attempts::last_complete(folder).map(read).transpose();
        stored.with_context(|| format!("the downloads in {} can't be used", folder.display()))
    }
}

fn recording(sealed: &Sealed) -> Result<Recording> {
    let recording: Recording = json::read(&sealed.tree, RECORDING_FILE)?;
    ensure!(recording.schema == SCHEMA, "they have the format {:?}, which needs a later programgen", recording.schema);
    for exchange in &recording.exchanges {
        let received = if let Answer::Response(response) = &exchange.answer { Some(&response.body) } else { None };
        for body in received.into_iter().chain(&exchange.request.body) {
            let digest: Digest = body.parse().map_err(anyhow::Error::msg)?;
            let file = sealed.tree.get(&paths::join(BODIES, &digest.hex()));
            ensure!(file.and_then(|file| file.digest) == Some(digest), "the body {digest} is missing or altered");
        }
    }
    Ok(recording)
}
