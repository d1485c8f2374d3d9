//! Hashes a folder in one pass, and notices later whether it changed.

use std::collections::BTreeMap;
use std::io::{self, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rayon::prelude::*;
use rustix::fs::OFlags;

use crate::paths::{self, Root};
use crate::{Digest, Entry, EntryKind, Reader, Tree, TreeError, decode_name, encode_name};

pub const MAX_ENTRIES: usize = 250_000;
pub const MAX_DEPTH: usize = 128;
pub const MAX_TOTAL_BYTES: u64 = 64 << 30;

/// Below this, waking other threads costs more than hashing.
const PARALLEL_BYTES: u64 = 4 << 20;
const BUFFER_BYTES: u64 = 128 << 10;

/// Metadata that changes whenever a file does. It uses the change time, which can't be set back as the modification
/// time can.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self { inode: metadata.ino(), size: metadata.len(), changed: (metadata.ctime(), metadata.ctime_nsec()) }
    }
}

/// A folder as it was when it was hashed.
pub struct Snapshot {
    tree: Tree,
    folder: Arc<Folder>,
    skipped: Vec<String>,
    unreadable: Vec<String>,
    started: i64,
}

struct Folder {
    dir: Dir,
    stamps: BTreeMap<String, Stamp>,
}

impl Snapshot {
    /// Hashes all under `path` but the `skipped` paths. Follows no link and opens nothing but regular files.
    pub fn take(path: &Path, skipped: &[&str]) -> Result<Self, TreeError> {
        let started = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64);
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())
            .map_err(|error| TreeError::unreadable(&crate::without_local_folder(&path.to_string_lossy()), error))?;
        let skipped: Vec<String> = skipped.iter().map(|path| (*path).to_owned()).collect();
        let Walk { mut entries, stamps, mut unreadable, bytes, .. } = Walk::of(&dir, &skipped)?;
        let folder = Arc::new(Folder { dir, stamps });

        let mut files: Vec<&mut Entry> = entries.iter_mut().filter(|entry| entry.is_file()).collect();
        let hash = |entry: &mut &mut Entry| entry.digest = folder.hash(entry).ok();
        if bytes < PARALLEL_BYTES {
            files.iter_mut().for_each(hash);
        } else {
            // The largest files start first, so that no thread is still hashing a big file when the others are done.
            files.sort_by_key(|entry| std::cmp::Reverse(entry.size));
            files.iter_mut().par_bridge().for_each(hash);
        }
        unreadable.extend(files.iter().filter(|entry| entry.digest.is_none()).map(|entry| entry.path.clone()));
        unreadable.sort();

        let source = Arc::clone(&folder);
        let tree = Tree::new(entries, Root::Outside, move |entry: &Entry| -> Result<Box<dyn Reader>, TreeError> {
            Ok(Box::new(source.open(entry).map_err(|error| TreeError::unreadable(&entry.path, error))?))
        });
        Ok(Self { tree, folder, skipped, unreadable, started })
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The files and folders that could not be hashed.
    pub fn unreadable(&self) -> &[String] {
        &self.unreadable
    }

    /// Lists the paths that were written, added, removed or given another mode since hashing, even if they were then
    /// put back.
    pub fn changes(&self) -> Result<Vec<String>, TreeError> {
        let now = Walk::of(&self.folder.dir, &self.skipped)?;
        let same = |entry: &Entry| {
            let Some(before) = self.tree.get(&entry.path) else { return false };
            let stamp = now.stamps.get(&entry.path);
            // File times are coarse: a write just after the hash can carry the same time as one just before it.
            let recent = stamp.is_some_and(|stamp| stamp.changed.0 >= self.started - 1);
            (before.kind, before.mode, &before.target) == (entry.kind, entry.mode, &entry.target)
                && stamp == self.folder.stamps.get(&entry.path)
                && (!recent || self.folder.hash(before).ok() == before.digest)
        };
        let present: std::collections::BTreeSet<&str> = now.entries.iter().map(|entry| entry.path.as_str()).collect();
        let removed = self.tree.entries().filter(|entry| !present.contains(entry.path.as_str()));
        let changed = now.entries.iter().filter(|entry| !same(entry));
        let mut paths: Vec<String> = changed.chain(removed).map(|entry| entry.path.clone()).collect();
        paths.sort();
        Ok(paths)
    }
}

impl Folder {
    fn open(&self, entry: &Entry) -> io::Result<std::fs::File> {
        // Open without blocking, in case a FIFO took the file's place.
        let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW).bits() as i32;
        let file = self.dir.open_with(decode_name(&entry.path), OpenOptions::new().read(true).custom_flags(flags))?;
        if self.stamps.get(&entry.path) != Some(&Stamp::of(&file.metadata()?)) {
            return Err(io::Error::other("it changed during the run"));
        }
        Ok(file.into_std())
    }

    fn hash(&self, entry: &Entry) -> io::Result<Digest> {
        let file = io::Read::take(self.open(entry)?, entry.size);
        let capacity = entry.size.clamp(8 << 10, BUFFER_BYTES) as usize;
        Ok(Digest::of_reader(BufReader::with_capacity(capacity, file))?.0)
    }
}

#[derive(Default)]
struct Walk<'a> {
    skipped: &'a [String],
    entries: Vec<Entry>,
    stamps: BTreeMap<String, Stamp>,
    unreadable: Vec<String>,
    bytes: u64,
}

impl<'a> Walk<'a> {
    fn of(dir: &Dir, skipped: &'a [String]) -> Result<Self, TreeError> {
        let mut walk = Self { skipped, ..Self::default() };
        walk.visit(dir, "", 1)?;
        Ok(walk)
    }

    fn visit(&mut self, dir: &Dir, folder: &str, depth: usize) -> Result<(), TreeError> {
        let unreadable = |error| TreeError::unreadable(if folder.is_empty() { "the folder" } else { folder }, error);
        for child in dir.entries().map_err(unreadable)? {
            let child = child.map_err(unreadable)?;
            let name = child.file_name();
            let path = paths::join(folder, &encode_name(name.as_bytes()));
            if self.skipped.contains(&path) {
                continue;
            }
            let metadata = child.metadata().map_err(unreadable)?;
            let mut entry = Entry::new(&path, EntryKind::Other, metadata.mode());
            entry.modified = metadata.mtime().try_into().ok();
            if metadata.is_file() {
                (entry.kind, entry.size) = (EntryKind::File, metadata.len());
                self.bytes = self.bytes.saturating_add(entry.size);
                self.stamps.insert(path.clone(), Stamp::of(&metadata));
            } else if metadata.is_symlink() {
                let target = dir.read_link_contents(&name).map_err(unreadable)?;
                (entry.kind, entry.mode) = (EntryKind::Link, 0o777);
                entry.target = Some(encode_name(target.as_os_str().as_bytes()));
            } else if metadata.is_dir() {
                entry.kind = EntryKind::Directory;
            }
            self.entries.push(entry);
            self.stay_within_limits(&path, depth)?;
            if metadata.is_dir() {
                match child.open_dir().map_err(unreadable).and_then(|dir| self.visit(&dir, &path, depth + 1)) {
                    Err(TreeError::Unavailable(_)) => self.unreadable.push(path),
                    other => other?,
                }
            }
        }
        Ok(())
    }

    fn stay_within_limits(&self, path: &str, depth: usize) -> Result<(), TreeError> {
        let passed = if self.entries.len() > MAX_ENTRIES {
            format!("it has more than {MAX_ENTRIES} files and folders")
        } else if depth > MAX_DEPTH {
            format!("its folders nest more than {MAX_DEPTH} deep, under {}", path.split('/').next().unwrap_or(path))
        } else if self.bytes > MAX_TOTAL_BYTES {
            format!("with {path} it holds more than {} GiB", MAX_TOTAL_BYTES >> 30)
        } else {
            return Ok(());
        };
        Err(TreeError::Limit(format!("the folder is past a limit: {passed}")))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_write_is_noticed_and_its_bytes_are_not_served() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["kept", "written", "removed"] {
            fs::write(folder.path().join(name), "one").unwrap();
        }
        let snapshot = Snapshot::take(folder.path(), &["skipped"]).unwrap();
        assert_eq!(snapshot.changes().unwrap(), [""; 0]);

        fs::write(folder.path().join("written"), "other").unwrap();
        fs::write(folder.path().join("added"), "").unwrap();
        fs::write(folder.path().join("skipped"), "").unwrap();
        fs::remove_file(folder.path().join("removed")).unwrap();
        assert_eq!(snapshot.changes().unwrap(), ["added", "removed", "written"]);
        assert_eq!(snapshot.tree().read("kept").unwrap(), b"one");
        assert!(snapshot.tree().read("written").unwrap_err().to_string().contains("changed during the run"));
        assert!(matches!(snapshot.tree().read("added"), Err(TreeError::NotFound(_))));
    }

    #[test]
    fn a_huge_sparse_file_is_refused_before_it_is_read() {
        let folder = tempfile::tempdir().unwrap();
        fs::File::create(folder.path().join("huge")).unwrap().set_len(MAX_TOTAL_BYTES + 1).unwrap();
        assert!(matches!(Snapshot::take(folder.path(), &[]), Err(TreeError::Limit(_))));
    }
}
