use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Bound;
use std::sync::{Arc, Mutex, PoisonError};

use crate::paths::{self, Escape, Root};
use crate::{ArchiveFormats, Digest, Entry, EntryKind, archive};

/// The most that [`Tree::read`] loads at once.
const MAX_READ_BYTES: u64 = 128 << 20;

/// The number of open archives to cache. Checks open the same archives, but each costs memory or a file handle.
const CACHED_ARCHIVES: usize = 32;

/// Each variant has a whole message that names the path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TreeError {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Outside(String),
    #[error("{0}")]
    Corrupt(String),
    #[error("{0}")]
    Limit(String),
    #[error("{0}")]
    Unavailable(String),
}

impl TreeError {
    pub fn unreadable(path: &str, error: impl std::fmt::Display) -> Self {
        Self::Unavailable(format!("{path} can't be read: {error}"))
    }
}

pub trait Reader: Read + Seek + Send {}

impl<T: Read + Seek + Send> Reader for T {}

/// Where a tree's bytes come from.
pub trait Content: Send + Sync {
    /// Opens the bytes that `entry` names, or fails.
    fn open(&self, entry: &Entry) -> Result<Box<dyn Reader>, TreeError>;
}

impl<F: Fn(&Entry) -> Result<Box<dyn Reader>, TreeError> + Send + Sync> Content for F {
    fn open(&self, entry: &Entry) -> Result<Box<dyn Reader>, TreeError> {
        self(entry)
    }
}

/// A sorted index of entries, with their bytes behind it. Clones are cheap.
#[derive(Clone)]
pub struct Tree(Arc<Inner>);

/// The trees that a component may open, by name. Opening a tree that is an error gives the component that error.
pub type Trees = BTreeMap<String, Result<Tree, TreeError>>;

struct Inner {
    entries: BTreeMap<String, Entry>,
    root: Root,
    content: Box<dyn Content>,
    archives: Mutex<VecDeque<OpenedArchive>>,
}

type OpenedArchive = (String, ArchiveFormats, Result<Tree, TreeError>);

impl Tree {
    /// Adds any folders that the entries imply. Of two entries with one path, the later wins.
    pub fn new(entries: impl IntoIterator<Item = Entry>, root: Root, content: impl Content + 'static) -> Self {
        let mut index = BTreeMap::from([(String::new(), Entry::directory(""))]);
        for entry in entries {
            let mut folder = paths::parent(&entry.path);
            while !index.contains_key(folder) {
                index.insert(folder.to_owned(), Entry::directory(folder));
                folder = paths::parent(folder);
            }
            index.insert(entry.path.clone(), entry);
        }
        Self(Arc::new(Inner { entries: index, root, content: Box::new(content), archives: Mutex::default() }))
    }

    /// A tree of files that are in memory, each with its mode.
    pub fn from_files(files: impl IntoIterator<Item = (String, u32, Vec<u8>)>) -> Self {
        let mut entries = Vec::new();
        let mut contents = BTreeMap::new();
        for (path, mode, bytes) in files {
            entries.push(Entry { mode, ..Entry::file(&path, bytes.len() as u64, Digest::of(&bytes)) });
            contents.insert(path, Arc::<[u8]>::from(bytes));
        }
        Self::new(entries, Root::Outside, move |entry: &Entry| -> Result<Box<dyn Reader>, TreeError> {
            Ok(Box::new(io::Cursor::new(contents.get(&entry.path).cloned().unwrap_or_default())))
        })
    }

    pub fn empty() -> Self {
        Self::from_files([])
    }

    /// Every entry but the root, sorted by path.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.entries.values().skip(1)
    }

    /// The entry with exactly this path.
    pub fn get(&self, path: &str) -> Option<&Entry> {
        self.0.entries.get(path)
    }

    /// The entry that a path leads to. Links are followed, the last one only if `follow` is set.
    pub fn stat(&self, path: &str, follow: bool) -> Result<&Entry, TreeError> {
        let resolved = paths::resolve(path, self.0.root, follow, |path| self.get(path)?.target.as_deref());
        let resolved = resolved.map_err(|escape| match escape {
            Escape::Outside => TreeError::Outside(format!("{path} leads outside its tree")),
            Escape::Loop => TreeError::Outside(format!("{path} is a link that goes in a circle")),
        })?;
        self.get(&resolved).ok_or_else(|| TreeError::NotFound(format!("{path} does not exist")))
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.stat(path, true).is_ok_and(Entry::is_file)
    }

    pub fn is_dir(&self, path: &str) -> bool {
        self.stat(path, true).is_ok_and(Entry::is_dir)
    }

    /// Lists everything below a folder in sorted order, starting after the path `after`. Links in `folder` are not
    /// followed.
    pub fn below<'a>(&'a self, folder: &str, after: Option<&str>) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let prefix = paths::join(folder, "");
        let start = after.filter(|after| *after > prefix.as_str()).unwrap_or(&prefix);
        let rest = self.0.entries.range::<str, _>((Bound::Excluded(start), Bound::Unbounded));
        rest.map(|(_, entry)| entry).take_while(move |entry| entry.path.starts_with(&prefix))
    }

    /// Makes a tree from the entries of a folder that `keep` accepts. Links that leave the folder no longer resolve.
    pub fn select(&self, folder: &str, keep: impl Fn(&Entry) -> bool) -> Result<Self, TreeError> {
        let folder = self.stat(folder, true)?.path.clone();
        let moved = |entry: &Entry| Some(Entry { path: paths::below(&folder, &entry.path)?.into(), ..entry.clone() });
        let entries: Vec<Entry> = self.below(&folder, None).filter(|entry| keep(entry)).filter_map(moved).collect();
        let whole = self.clone();
        Ok(Self::new(entries, Root::Outside, move |entry: &Entry| whole.open(&paths::join(&folder, &entry.path))))
    }

    /// A folder as a tree of its own.
    pub fn subtree(&self, folder: &str) -> Result<Self, TreeError> {
        self.select(folder, |_| true)
    }

    /// The tree with a regular file of these bytes at `path`, in place of whatever was there.
    pub fn with_file(&self, path: &str, bytes: Vec<u8>) -> Self {
        let added = Entry::file(path, bytes.len() as u64, Digest::of(&bytes));
        let rest = self.clone();
        let path = path.to_owned();
        let bytes = Arc::<[u8]>::from(bytes);
        let open = move |entry: &Entry| -> Result<Box<dyn Reader>, TreeError> {
            if entry.path == path { Ok(Box::new(io::Cursor::new(bytes.clone()))) } else { rest.open(&entry.path) }
        };
        Self::new(self.entries().cloned().chain([added]), self.0.root, open)
    }

    pub fn open(&self, path: &str) -> Result<Box<dyn Reader>, TreeError> {
        match self.stat(path, true)? {
            entry if entry.kind != EntryKind::File => Err(TreeError::unreadable(path, "it is not a regular file")),
            entry if entry.digest.is_none() => Err(TreeError::unreadable(path, "permission denied")),
            entry => self.0.content.open(entry),
        }
    }

    /// A whole file.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, TreeError> {
        match self.stat(path, true)?.size {
            size if size > MAX_READ_BYTES => {
                Err(TreeError::Limit(format!("{path} has {size} bytes; at most {MAX_READ_BYTES} are loaded")))
            }
            size => self.read_at(path, 0, size),
        }
    }

    /// `length` bytes from `offset`, or fewer at the file's end.
    pub fn read_at(&self, path: &str, offset: u64, length: u64) -> Result<Vec<u8>, TreeError> {
        let size = self.stat(path, true)?.size;
        let mut reader = self.open(path)?;
        let mut bytes = vec![0; length.min(size.saturating_sub(offset)) as usize];
        let read = reader.seek(SeekFrom::Start(offset.min(size))).and_then(|_| reader.read_exact(&mut bytes));
        read.map(|()| bytes).map_err(|error| TreeError::unreadable(path, error))
    }

    /// Reads a whole file as Docker reads a Dockerfile: a UTF-8 byte-order mark is dropped, and invalid bytes are
    /// replaced. To refuse invalid bytes, use [`crate::unicode`].
    pub fn text(&self, path: &str) -> Result<String, TreeError> {
        Ok(encoding_rs::UTF_8.decode_with_bom_removal(&self.read(path)?).0.into_owned())
    }

    /// A tar, zip or compressed file, as a tree. No member is ever written under its own name.
    pub fn archive(&self, path: &str) -> Result<Self, TreeError> {
        self.archive_among(path, ArchiveFormats::All)
    }

    /// Like [`Tree::archive`], but a file of any other format is corrupt.
    pub fn archive_among(&self, path: &str, formats: ArchiveFormats) -> Result<Self, TreeError> {
        let mut archives = self.0.archives.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((.., opened)) = archives.iter().find(|(known, among, _)| known == path && *among == formats) {
            return opened.clone();
        }
        let opened = archive::open(path, self.open(path)?, formats);
        archives.truncate(CACHED_ARCHIVES - 1);
        archives.push_front((path.to_owned(), formats, opened.clone()));
        opened
    }

    /// One digest for all names, kinds, bytes and links, and for whether each file is executable.
    pub fn digest(&self) -> Digest {
        let line = |entry: &Entry| {
            let what = entry.digest.map(String::from).or_else(|| entry.target.clone()).unwrap_or_default();
            format!("{}\0{:?}\0{}\0{what}\0", entry.path, entry.kind, entry.is_file() && entry.mode & 0o100 != 0)
        };
        Digest::of(self.entries().map(line).collect::<String>())
    }
}

impl std::fmt::Debug for Tree {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tree({} entries)", self.0.entries.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Tree {
        Tree::from_files(["a-b", "a/x", "a/y/z", "ab"].map(|path| (path.to_owned(), 0o644, path.into())))
    }

    #[test]
    fn a_listing_has_only_what_is_below_its_folder() {
        let tree = sample();
        let below = |after| tree.below("a", after).map(|entry| entry.path.as_str()).collect::<Vec<_>>();
        assert_eq!(below(None), ["a/x", "a/y", "a/y/z"]);
        assert_eq!(below(Some("a/x")), ["a/y", "a/y/z"]);
        assert_eq!(below(Some("")), below(None));
    }

    #[test]
    fn a_subtree_reads_its_own_files_and_no_others() {
        let tree = sample().subtree("a").unwrap();
        assert_eq!(tree.read_at("y/z", 2, 100).unwrap(), b"y/z");
        assert!(matches!(tree.read("../ab"), Err(TreeError::Outside(_))));
    }
}
