use std::rc::Rc;

use crate::{paths, text};

/// The most that [`Tree::read`] loads at once.
const MAX_READ_BYTES: u64 = 128 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
    Link,
    /// A FIFO, socket or device.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The path from the tree's root, with no `/` in front.
    pub path: String,
    pub kind: EntryKind,
    pub size: u64,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    /// What a link points to, as written.
    pub target: Option<String>,
    /// `sha256:HEX` of a file. Absent if the host could not read it.
    pub digest: Option<String>,
}

impl Entry {
    pub fn name(&self) -> &str {
        paths::file_name(&self.path)
    }

    pub fn is_file(&self) -> bool {
        self.kind == EntryKind::File
    }
}

/// Each variant has a whole message that names the path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileError {
    NotFound(String),
    /// The path, or a link on it, leaves the tree or goes in a circle.
    Outside(String),
    /// An archive is truncated, malformed or has a member that escapes its root.
    Corrupt(String),
    Limit(String),
    Unavailable(String),
}

impl std::fmt::Display for FileError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::NotFound(message)
        | Self::Outside(message)
        | Self::Corrupt(message)
        | Self::Limit(message)
        | Self::Unavailable(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for FileError {}

/// The host's side of a tree.
pub(crate) trait Source {
    fn stat(&self, path: &str, follow: bool) -> Result<Entry, FileError>;
    fn entries(&self, path: &str, recursive: bool, after: Option<&str>) -> Result<Vec<Entry>, FileError>;
    fn read(&self, path: &str, offset: u64, length: u32) -> Result<Vec<u8>, FileError>;
    fn archive(&self, path: &str) -> Result<Tree, FileError>;
}

/// A read-only handle on a folder, an archive or an image. The root is `""`.
#[derive(Clone)]
pub struct Tree(pub(crate) Rc<dyn Source>);

impl Tree {
    /// What a path leads to, after links. The entry's own path is the resolved one.
    pub fn stat(&self, path: &str) -> Result<Entry, FileError> {
        self.0.stat(path, true)
    }

    /// The entry at a path, even if it is a link.
    pub fn stat_link(&self, path: &str) -> Result<Entry, FileError> {
        self.0.stat(path, false)
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.stat(path).is_ok_and(|entry| entry.is_file())
    }

    pub fn is_dir(&self, path: &str) -> bool {
        self.stat(path).is_ok_and(|entry| entry.kind == EntryKind::Directory)
    }

    /// A folder's own entries, sorted. A folder that doesn't exist has none.
    pub fn list(&self, path: &str) -> Result<Vec<Entry>, FileError> {
        self.all_pages(path, false)
    }

    /// Everything below a folder, sorted, without following links. A folder that doesn't exist has nothing.
    pub fn walk(&self, path: &str) -> Result<Vec<Entry>, FileError> {
        self.all_pages(path, true)
    }

    /// One page of [`Tree::walk`], for trees too large to list at once. An empty page is the end.
    pub fn page(&self, path: &str, after: Option<&str>) -> Result<Vec<Entry>, FileError> {
        self.0.entries(path, true, after)
    }

    fn all_pages(&self, path: &str, recursive: bool) -> Result<Vec<Entry>, FileError> {
        let mut entries: Vec<Entry> = Vec::new();
        loop {
            match self.0.entries(path, recursive, entries.last().map(|entry| entry.path.as_str())) {
                Ok(page) if !page.is_empty() => entries.extend(page),
                Ok(_) | Err(FileError::NotFound(_)) => return Ok(entries),
                Err(error) => return Err(error),
            }
        }
    }

    /// A whole file.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        let size = self.stat(path)?.size;
        if size > MAX_READ_BYTES {
            return Err(FileError::Limit(format!("{path} has {size} bytes; a check loads at most {MAX_READ_BYTES}")));
        }
        self.read_at(path, 0, size as usize)
    }

    /// `length` bytes from `offset`, or fewer at the file's end.
    pub fn read_at(&self, path: &str, offset: u64, length: usize) -> Result<Vec<u8>, FileError> {
        let part =
            |done: usize| self.0.read(path, offset + done as u64, u32::try_from(length - done).unwrap_or(u32::MAX));
        let mut bytes = part(0)?;
        while !bytes.is_empty() && bytes.len() < length {
            match part(bytes.len())? {
                more if more.is_empty() => break,
                more => bytes.extend(more),
            }
        }
        Ok(bytes)
    }

    /// A whole file as text to search or to quote; see [`text::decode`].
    pub fn text(&self, path: &str) -> Result<String, FileError> {
        Ok(text::decode(&self.read(path)?).into_owned())
    }

    /// Like [`Tree::text`], for a file that need not exist.
    pub fn optional_text(&self, path: &str) -> Result<Option<String>, FileError> {
        match self.text(path) {
            Err(FileError::NotFound(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    /// A JSON file. One that doesn't parse is [`FileError::Corrupt`], with its position.
    pub fn json<T: serde::de::DeserializeOwned>(&self, path: &str) -> Result<T, FileError> {
        let malformed = |cause: String| FileError::Corrupt(format!("{path} is malformed: {cause}"));
        let bytes = self.read(path)?;
        let source =
            text::unicode(&bytes).map_err(|error| malformed(format!("line {} is not valid UTF-8", error.line)))?;
        serde_json::from_str(&source).map_err(|error| malformed(error.to_string()))
    }

    /// A tar, gzipped tar or zip file, as a tree.
    pub fn archive(&self, path: &str) -> Result<Tree, FileError> {
        self.0.archive(path)
    }
}
