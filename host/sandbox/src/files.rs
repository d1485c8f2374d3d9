//! The `files` interface: read-only trees, with every read recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use programgen_tree::{ArchiveFormats, Entry, EntryKind, Tree, TreeError, Trees, paths};
use wasmtime::component::{Resource, ResourceTable};

use crate::bindings::programgen::check::{files, types};
use crate::{Fault, Limits};

const PAGE_ENTRIES: usize = 2048;
const READ_BYTES: u32 = 16 << 20;
const ARCHIVE_NESTING: usize = 4;
const PATH_BYTES: usize = 16 << 10;

/// The files that a guest read, by tree. An archive counts as read once it is opened.
pub type Reads = BTreeMap<String, BTreeSet<String>>;

pub struct Handle {
    tree: Tree,
    /// The name under which reads are recorded. It is `None` inside an archive.
    name: Option<String>,
    nesting: usize,
}

pub(crate) struct Files {
    trees: Trees,
    handles: ResourceTable,
    limits: Limits,
    archives: ArchiveFormats,
    started: Instant,
    pub(crate) reads: Reads,
}

type Answer<T> = wasmtime::Result<Result<T, files::Error>>;

impl Files {
    pub(crate) fn new(trees: Trees, limits: Limits, archives: ArchiveFormats) -> Self {
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(limits.handles);
        Self { trees, handles, limits, archives, started: Instant::now(), reads: Reads::new() }
    }

    /// Serves one request. The host's work costs no fuel, so the time limit is checked here too.
    fn serve<T>(
        &mut self,
        handle: &Resource<Handle>,
        path: &str,
        work: impl FnOnce(&Handle, &mut Reads) -> Result<T, TreeError>,
    ) -> Answer<T> {
        if self.started.elapsed() > self.limits.wall_clock {
            return Err(Fault::Time(self.limits.wall_clock.as_secs()).into());
        }
        if path.len() > PATH_BYTES {
            return Ok(Err(files::Error::Limit(format!("a path is longer than {PATH_BYTES} bytes"))));
        }
        Ok(work(self.handles.get(handle)?, &mut self.reads).map_err(Into::into))
    }

    fn hand_out(&mut self, handle: Result<Handle, files::Error>) -> Answer<Resource<Handle>> {
        let full = |_| files::Error::Limit(format!("more than {} trees are open", self.limits.handles));
        Ok(handle.and_then(|handle| self.handles.push(handle).map_err(full)))
    }
}

impl Handle {
    /// Resolves a path and notes it as read.
    fn note(&self, path: &str, reads: &mut Reads) -> Result<&str, TreeError> {
        let entry = self.tree.stat(path, true)?;
        if let Some(name) = self.name.as_ref().filter(|_| entry.is_file()) {
            reads.entry(name.clone()).or_default().insert(entry.path.clone());
        }
        Ok(&entry.path)
    }
}

impl types::Host for Files {}

impl files::Host for Files {
    fn open(&mut self, name: String) -> Answer<Resource<Handle>> {
        let tree = self.trees.get(&name).cloned();
        let tree = tree.unwrap_or_else(|| Err(TreeError::NotFound(format!("this run has no {name}"))));
        self.hand_out(tree.map(|tree| Handle { tree, name: Some(name), nesting: 0 }).map_err(Into::into))
    }
}

impl files::HostTree for Files {
    fn stat(&mut self, handle: Resource<Handle>, path: String, follow: bool) -> Answer<files::Entry> {
        self.serve(&handle, &path, |handle, _| Ok(handle.tree.stat(&path, follow)?.into()))
    }

    fn entries(
        &mut self,
        handle: Resource<Handle>,
        path: String,
        recursive: bool,
        after: Option<String>,
    ) -> Answer<Vec<files::Entry>> {
        self.serve(&handle, &path, |handle, _| {
            let folder = &handle.tree.stat(&path, true)?.path;
            let below = handle.tree.below(folder, after.as_deref());
            let wanted = below.filter(|entry| recursive || paths::parent(&entry.path) == folder);
            Ok(wanted.take(PAGE_ENTRIES).map(Into::into).collect())
        })
    }

    fn read(&mut self, handle: Resource<Handle>, path: String, offset: u64, length: u32) -> Answer<Vec<u8>> {
        self.serve(&handle, &path, |handle, reads| {
            handle.tree.read_at(handle.note(&path, reads)?, offset, length.min(READ_BYTES).into())
        })
    }

    fn open_archive(&mut self, handle: Resource<Handle>, path: String) -> Answer<Resource<Handle>> {
        let formats = self.archives;
        let opened = self.serve(&handle, &path, |handle, reads| {
            if handle.nesting == ARCHIVE_NESTING {
                return Err(TreeError::Limit(format!("{path}: archives nest more than {ARCHIVE_NESTING} deep")));
            }
            let tree = handle.tree.archive_among(handle.note(&path, reads)?, formats)?;
            Ok(Handle { tree, name: None, nesting: handle.nesting + 1 })
        })?;
        self.hand_out(opened)
    }

    fn drop(&mut self, handle: Resource<Handle>) -> wasmtime::Result<()> {
        Ok(self.handles.delete(handle).map(drop)?)
    }
}

impl From<&Entry> for files::Entry {
    fn from(entry: &Entry) -> Self {
        let Entry { path, kind, size, mode, uid, gid, target, digest, modified: _ } = entry.clone();
        let kind = match kind {
            EntryKind::File => files::EntryKind::File,
            EntryKind::Directory => files::EntryKind::Directory,
            EntryKind::Link => files::EntryKind::Link,
            EntryKind::Other => files::EntryKind::Other,
        };
        Self { path, kind, size, mode, uid, gid, target, digest: digest.map(String::from) }
    }
}

impl From<TreeError> for files::Error {
    fn from(error: TreeError) -> Self {
        match error {
            TreeError::NotFound(message) => Self::NotFound(message),
            TreeError::Outside(message) => Self::Outside(message),
            TreeError::Corrupt(message) => Self::Corrupt(message),
            TreeError::Limit(message) => Self::Limit(message),
            TreeError::Unavailable(message) => Self::Unavailable(message),
        }
    }
}
