//! How a container's files differ from its image's.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bollard::models::ChangeType;
use bollard::query_parameters::DownloadFromContainerOptions;
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};

use crate::transfer::is_absent;
use crate::{Container, Failure, Result};

pub struct ChangedPath {
    /// The absolute path. Bytes that are not UTF-8 are replaced.
    pub path: String,
    pub how: Changed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Changed {
    Added,
    /// A folder is listed as modified if anything below it is listed.
    Modified,
    Deleted,
}

/// The folders that were uploaded to a container, for as long as nothing else can have changed its files.
pub(crate) struct Untouched(Mutex<Option<BTreeSet<String>>>);

impl Untouched {
    pub fn new(is_untouched: bool) -> Self {
        Self(Mutex::new(is_untouched.then(BTreeSet::new)))
    }

    pub fn add_folders(&self, folders: impl Iterator<Item = String>) {
        if let Some(known) = &mut *self.folders() {
            known.extend(folders);
        }
    }

    pub fn end(&self) {
        *self.folders() = None;
    }

    fn folders(&self) -> MutexGuard<'_, Option<BTreeSet<String>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Container {
    /// If nothing has run in it and only folders were uploaded, those folders, with no `/` in front. That spares
    /// [`Container::changes`], for which the engine compares every file with the image's.
    pub fn only_uploaded_folders(&self) -> Option<BTreeSet<String>> {
        self.untouched.folders().clone()
    }

    /// The paths that differ from the image's. Volumes are left out.
    pub async fn changes(&self) -> Result<Vec<ChangedPath>> {
        let request = self.engine().docker().container_changes(self.name());
        let changes = self.engine().call("list a container's changes", request).await?.unwrap_or_default();
        let how = |kind| match kind {
            ChangeType::_0 => Changed::Modified,
            ChangeType::_1 => Changed::Added,
            ChangeType::_2 => Changed::Deleted,
        };
        Ok(changes.into_iter().map(|change| ChangedPath { path: change.path, how: how(change.kind) }).collect())
    }

    /// Streams a file or folder as a tar file whose member names start with its name. `None` if it doesn't exist.
    pub async fn tar(&self, path: &str) -> Result<Option<impl Stream<Item = Result<Bytes>> + Send + Unpin + use<>>> {
        const COPY: &str = "copy files from a container";
        let engine = self.engine();
        let options = DownloadFromContainerOptions { path: path.into() };
        let mut chunks = engine.docker().download_from_container(self.name(), Some(options)).boxed();
        let first = match engine.interruptible(chunks.try_next()).await? {
            // The engine also answers "not found" if the container is gone, which must be an error.
            Err(error) if is_absent(&error) => {
                let inspection = engine.docker().inspect_container(self.name(), None);
                return engine.call("inspect a container", inspection).await.map(|_| None);
            }
            first => first.map_err(|error| Failure::engine(COPY, &error))?,
        };
        let rest = stream::try_unfold((self.resource.clone(), chunks), |(container, mut chunks)| async move {
            let chunk = container.engine.interruptible(chunks.try_next()).await?;
            let chunk = chunk.map_err(|error| Failure::engine(COPY, &error))?;
            Ok(chunk.map(|chunk| (chunk, (container, chunks))))
        });
        Ok(Some(Box::pin(stream::iter(first.map(Ok)).chain(rest))))
    }
}
