//! Moves files into and out of containers as a [`Tree`], so no path from a container is ever opened on the host.

use std::io::{self, BufWriter, Write};
use std::time::SystemTime;

use bollard::query_parameters::UploadToContainerOptions;
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use programgen_tree::{Digest, Entry, Reader, Root, Tree, TreeError, paths};
use programgen_trial::Cause;
use tokio::sync::mpsc;

use crate::failure::{explain, status};
use crate::{Container, Failure, Result};

/// The most that is kept of a log: half from its start and half from its end.
pub const MAX_LOG_BYTES: usize = 8 << 20;

/// Files on their way to the engine, as a tar stream. They belong to root and keep their modes and times.
pub struct Parcel {
    files: Tree,
    folder: String,
    executable: Option<String>,
    with_folders: bool,
}

/// The background task that writes a parcel.
pub(crate) struct Packing(tokio::task::JoinHandle<io::Result<()>>);

impl Parcel {
    pub fn new(files: Tree, folder: &str) -> Self {
        Self { files, folder: folder.trim_matches('/').to_owned(), executable: None, with_folders: true }
    }

    /// Makes one file executable on the way, which saves running `chmod`.
    pub fn with_executable(self, path: &str) -> Self {
        Self { executable: self.files.stat(path, true).ok().map(|entry| entry.path.clone()), ..self }
    }

    /// Leaves the owners and the modes of existing folders alone. The engine makes those that are missing.
    pub fn without_folders(self) -> Self {
        Self { with_folders: false, ..self }
    }

    pub(crate) fn stream(self) -> (impl Stream<Item = io::Result<Bytes>> + Send + 'static, Packing) {
        let (sender, mut receiver) = mpsc::channel(4);
        let packing = tokio::task::spawn_blocking(move || {
            self.write(BufWriter::with_capacity(256 << 10, Pipe(sender.clone()))).inspect_err(|error| {
                // Break the request, so that the engine doesn't accept a truncated tar file.
                let _ = sender.blocking_send(Err(error.kind().into()));
            })
        });
        (futures_util::stream::poll_fn(move |context| receiver.poll_recv(context)), Packing(packing))
    }

    fn write(&self, out: impl Write) -> io::Result<()> {
        // Files that were made in memory have no time. They get the present, since Python's packaging refuses 1970.
        let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs());
        let place = |entry: &Entry| {
            let executable = if self.executable.as_ref() == Some(&entry.path) { 0o111 } else { 0 };
            (paths::join(&self.folder, &entry.path), entry.mode | executable)
        };
        let entries = self.files.entries().filter(|entry| self.with_folders || !entry.is_dir());
        self.files.write_dated_tar(out, entries, |entry| entry.modified.unwrap_or(now), place)?.flush()
    }
}

impl Packing {
    /// Fails if a file could not be read. A broken pipe is ignored, since the request to the engine reports that.
    pub async fn finish(self) -> Result<()> {
        match self.0.await.unwrap_or_else(|error| Err(io::Error::other(error))) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::host("pack files", error)),
            _ => Ok(()),
        }
    }
}

struct Pipe(mpsc::Sender<io::Result<Bytes>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes))).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Container {
    /// Copies `files` into a folder, and makes the folder if it is missing.
    pub async fn upload(&self, files: &Tree, folder: &str) -> Result<()> {
        self.deliver(Parcel::new(files.clone(), folder)).await
    }

    pub async fn deliver(&self, parcel: Parcel) -> Result<()> {
        let what = format!("copy files to /{}", parcel.folder);
        if parcel.with_folders && parcel.files.entries().all(Entry::is_dir) {
            let inner = parcel.files.entries().filter(|entry| !entry.path.is_empty());
            self.untouched.add_folders(inner.map(|entry| paths::join(&parcel.folder, &entry.path)));
        } else {
            self.untouched.end();
        }
        let (chunks, packing) = parcel.stream();
        let options = UploadToContainerOptions { path: "/".into(), ..Default::default() };
        let upload =
            self.engine().docker().upload_to_container(self.name(), Some(options), bollard::body_try_stream(chunks));
        let uploaded = self.engine().call(&what, upload).await;
        packing.finish().await.and(uploaded)
    }

    /// A file, link or folder, as the only entry at the root of a tree. `None` if it doesn't exist.
    pub async fn download(&self, path: &str, max_bytes: u64) -> Result<Option<Tree>> {
        let spill = |error| Failure::host("write a temporary file", error);
        let too_much = |message| Failure::new(Cause::OutputLimit, message);
        let Some(mut chunks) = self.tar(path).await? else { return Ok(None) };
        let mut file = tempfile::NamedTempFile::new().map_err(spill)?;
        let mut size = 0;
        while let Some(chunk) = chunks.try_next().await? {
            size += chunk.len() as u64;
            if size > max_bytes {
                return Err(too_much(format!(
                    "{path} holds more than the {} MiB that programgen reads",
                    max_bytes >> 20
                )));
            }
            file.write_all(&chunk).map_err(spill)?;
        }
        const NAME: &str = "a container's files";
        let open = move |_: &Entry| match file.reopen() {
            Ok(file) => Ok(Box::new(file) as Box<dyn Reader>),
            Err(error) => Err(TreeError::unreadable(NAME, error)),
        };
        let downloaded = Tree::new([Entry::file(NAME, size, Digest::of(""))], Root::Outside, open);
        match blocking(move || downloaded.archive(NAME)).await? {
            Err(TreeError::Limit(message)) => Err(too_much(format!("{path}: {message}"))),
            other => Ok(Some(other?)),
        }
    }

    /// Downloads a folder's contents. Returns `None` if there is no such folder.
    pub async fn download_folder(&self, path: &str, max_bytes: u64) -> Result<Option<Tree>> {
        self.download(&format!("{}/.", path.trim_end_matches('/')), max_bytes).await
    }

    /// A regular file's bytes. `None` if there is no such file.
    pub async fn read_file(&self, path: &str, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        let name = paths::file_name(path);
        let tree = self.download(path, max_bytes).await?.filter(|tree| tree.is_file(name));
        Ok(tree.map(|tree| tree.read_at(name, 0, max_bytes)).transpose()?)
    }
}

/// Whether the engine refused a download because the path doesn't exist.
pub(crate) fn is_absent(error: &bollard::errors::Error) -> bool {
    status(error) == Some(404) || explain(error).contains("not a directory")
}

/// Runs blocking work on files outside the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Failure::host("finish work on files", error))
}
