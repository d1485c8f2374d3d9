use serde::{Deserialize, Serialize};

use crate::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EntryKind {
    File,
    Directory,
    Link,
    /// A FIFO, socket or device.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The path from the tree's root, as [`crate::encode_name`] writes it.
    pub path: String,
    pub kind: EntryKind,
    pub size: u64,
    /// Permission bits, with setuid, setgid and sticky.
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    /// What a link points to, as written.
    pub target: Option<String>,
    /// Only a regular file that could be read has a digest.
    pub digest: Option<Digest>,
    /// The modification time in seconds since 1970, if known. Only containers get it; no hash, check or stored file
    /// does.
    #[serde(skip)]
    pub modified: Option<u64>,
}

impl Entry {
    pub fn new(path: impl Into<String>, kind: EntryKind, mode: u32) -> Self {
        let mode = mode & 0o7777;
        Self { path: path.into(), kind, size: 0, mode, uid: 0, gid: 0, target: None, digest: None, modified: None }
    }

    pub fn directory(path: impl Into<String>) -> Self {
        Self::new(path, EntryKind::Directory, 0o755)
    }

    pub fn file(path: impl Into<String>, size: u64, digest: Digest) -> Self {
        Self { size, digest: Some(digest), ..Self::new(path, EntryKind::File, 0o644) }
    }

    pub fn is_file(&self) -> bool {
        self.kind == EntryKind::File
    }

    pub fn is_dir(&self) -> bool {
        self.kind == EntryKind::Directory
    }
}
