//! Gathers a ProgramBench task's reference build and the files that it needs beside it (its companions).
//!
//! A build is refused if its hashes are not those that the task states.

use programgen_docker::{ContainerSpec, Failure, Result};
use programgen_record::programbench::{EXECUTABLE, REFERENCE_FOLDER, Reference, WORKSPACE};
use programgen_tree::{Digest, Tree, paths};
use programgen_trial::Cause;
use programgen_trials::SoughtReference;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use super::Collection;
use crate::pipeline::subject;

/// The component that parses a ProgramBench task's files.
const COMPONENT: &str = "programbench";
const MAX_FILE_BYTES: u64 = 1 << 30;

/// The build's digests, and its files as one folder. The digests are present even if the build is refused.
type Found = (Option<Reference>, Result<Tree>);

#[derive(Default)]
pub(super) struct Gathered {
    own: OnceCell<Found>,
    overridden: OnceCell<Found>,
}

impl Collection<'_> {
    /// Gathers the build once. With `may_override`, the file given to `--oracle-override` replaces the executable.
    pub(super) async fn reference(&self, may_override: bool) -> Found {
        let stand_in = self.settings.oracle_override.as_deref().filter(|_| may_override);
        let gather = || async {
            let mut found = None;
            let files = Box::pin(self.gather(stand_in, &mut found)).await;
            (found, files)
        };
        let cell = if stand_in.is_some() { &self.references.overridden } else { &self.references.own };
        cell.get_or_init(gather).await.clone()
    }

    pub(super) fn sought_reference(&self) -> SoughtReference<'_> {
        let record = subject::generation(self.task.tree(), &self.evidence.tree());
        let file = record.stat(&paths::join(REFERENCE_FOLDER, EXECUTABLE), true).ok();
        let recorded = file.and_then(|file| Some((file.size, file.digest?)));
        SoughtReference { recorded, stand_in: self.settings.oracle_override.as_deref() }
    }

    pub(super) async fn ask_programbench<R: DeserializeOwned + Send + 'static>(
        &self,
        operation: &'static str,
        arguments: &impl Serialize,
    ) -> Result<R> {
        let answer = self.host.tool(COMPONENT, operation, arguments, &self.trees()).await;
        answer.map_err(|error| Failure::new(Cause::InvalidTask, format!("{error:#}")))
    }

    async fn gather(&self, stand_in: Option<&[u8]>, found: &mut Option<Reference>) -> Result<Tree> {
        let bound: Option<Reference> = self.ask_programbench("recorded-reference", &()).await?;
        if bound.is_none() && !self.is_official_programbench() {
            return Err(absent("the record names no reference build; run `programgen record`".into()));
        }
        let companions = bound.iter().flat_map(|bound| bound.companions.keys().map(String::as_str));
        let mut files = Vec::new();
        for name in companions.filter(|name| *name != EXECUTABLE) {
            files.push((name.to_owned(), 0o755, self.reference_file(name).await?));
        }
        let executable = match stand_in {
            Some(bytes) => bytes.to_vec(),
            None => self.reference_file(EXECUTABLE).await?,
        };
        let found = found.insert(Reference {
            digest: Digest::of(&executable).into(),
            companions: files.iter().map(|(name, _, bytes)| (name.clone(), Digest::of(bytes).into())).collect(),
        });
        match self.ask_programbench::<Option<String>>("refusal", &(&*found, stand_in.is_some())).await? {
            Some(refusal) => Err(Failure::new(Cause::InvalidTask, refusal)),
            None => Ok(Tree::from_files(files.into_iter().chain([(EXECUTABLE.into(), 0o755, executable)]))),
        }
    }

    /// Reads a file of the build from the record's folder. For an official task, the image is tried first.
    async fn reference_file(&self, name: &str) -> Result<Vec<u8>> {
        if paths::normalize(name).as_deref() != Some(name) {
            return Err(Failure::new(Cause::InvalidTask, format!("the companion `{name}` is no path inside a folder")));
        }
        if self.is_official_programbench() {
            let engine = self.host.engine().await?;
            let image = self.runner().await?.agent().await?.image;
            let container = engine.create(ContainerSpec::idle(&image)).await?;
            let path = format!("{WORKSPACE}/{name}");
            match container.read_file(&path, MAX_FILE_BYTES).await? {
                Some(bytes) => return Ok(bytes),
                None if name == EXECUTABLE => return Err(absent(format!("the image has no file {path}"))),
                None => {}
            }
        }
        let record = subject::generation(self.task.tree(), &self.evidence.tree());
        let path = paths::join(REFERENCE_FOLDER, name);
        if !record.is_file(&path) {
            return Err(absent(format!("{path} is missing, so the reference can't be run")));
        }
        Ok(record.read_at(&path, 0, MAX_FILE_BYTES)?)
    }
}

fn absent(message: String) -> Failure {
    Failure::new(Cause::NoSolution, message)
}
