//! Writes a folder of evidence. Each file is written once, and hashed as it is written.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail, ensure};
use cap_std::fs::{Dir, OpenOptions};
pub use programgen_platform::sync_file_system;
use programgen_tree::{Digest, Entry, Hasher, Reader, Root, Tree, TreeError, Trees, decode_name, paths};
use serde::Serialize;

use crate::json;
use crate::mask::Mask;

/// A folder of evidence that is being written. Clones write to the same folder.
#[derive(Clone)]
pub struct Evidence {
    folder: Arc<Folder>,
    /// The mask under which this clone shows the withheld files and the lent trees.
    mask: Mask,
}

struct Folder {
    path: PathBuf,
    dir: Dir,
    files: Mutex<BTreeMap<String, Entry>>,
    lent: Mutex<Trees>,
    withheld: Mutex<Withheld>,
}

/// Files that contain a secret. They stay in memory until a mask is chosen.
#[derive(Default)]
struct Withheld {
    secrets: Mask,
    files: BTreeMap<String, Vec<u8>>,
}

impl Evidence {
    /// Makes the folder, which must not exist.
    pub fn create(path: &Path) -> Result<Self> {
        create_new_folder(path)?;
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        let folder = Folder {
            path: path.to_owned(),
            dir,
            files: Mutex::default(),
            lent: Mutex::default(),
            withheld: Mutex::default(),
        };
        Ok(Self { folder: Arc::new(folder), mask: Mask::default() })
    }

    pub fn path(&self) -> &Path {
        &self.folder.path
    }

    /// Writes a new file. Raw evidence goes under `raw/`.
    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> Result<Digest> {
        let bytes = bytes.as_ref();
        let secrets = self.secrets();
        if !secrets.is_in_file(bytes) && secrets.path(path) == path {
            return self.write_with(path, |out| out.write_all(bytes));
        }
        let is_new = self.withheld().files.insert(path.to_owned(), bytes.to_vec()).is_none();
        ensure!(is_new, "the evidence has {} already", secrets.path(path));
        Ok(Digest::of(bytes))
    }

    pub fn write_json(&self, path: &str, value: &impl Serialize) -> Result<Digest> {
        self.write(path, json::pretty(value)?)
    }

    pub fn copy(&self, path: &str, mut source: impl Read) -> Result<Digest> {
        self.write_with(path, |out| io::copy(&mut source, out).map(drop))
    }

    /// Copies a tree's regular files, and those that its links lead to, into a folder.
    pub fn copy_tree(&self, folder: &str, tree: &Tree) -> Result<()> {
        for entry in tree.entries().filter(|entry| tree.is_file(&entry.path)) {
            self.copy(&paths::join(folder, &entry.path), tree.open(&entry.path)?)?;
        }
        Ok(())
    }

    /// Writes a new file through a stream. If that fails, the file is removed, so that half a file can't pass for
    /// evidence.
    pub fn write_with(&self, path: &str, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Digest> {
        ensure!(paths::normalize(path).as_deref() == Some(path), "`{path}` is no path for evidence");
        let dir = &self.folder.dir;
        let name = decode_name(path);
        let write = || {
            dir.create_dir_all(decode_name(paths::parent(path)))?;
            let file = dir.open_with(&name, OpenOptions::new().write(true).create_new(true))?;
            let mut out = BufWriter::new(Hasher::new(file));
            let filled = fill(&mut out).and_then(|()| out.into_inner().map_err(io::IntoInnerError::into_error));
            let (digest, file) = filled.inspect_err(|_| drop(dir.remove_file(&name)))?.finish();
            io::Result::Ok((digest, file.metadata()?.len()))
        };
        let (digest, size) = write().with_context(|| format!("can't write {path} in the evidence"))?;
        self.files().insert(path.to_owned(), Entry::file(path, size, digest));
        Ok(digest)
    }

    /// Lists a file that the caller has put in the folder and hashed.
    pub fn adopt(&self, path: &str, digest: Digest, size: u64) {
        self.files().insert(path.to_owned(), Entry::file(path, size, digest));
    }

    /// Writes the file that marks the folder as complete. It appears whole or not at all.
    pub fn write_last(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let partial = format!("{name}.partial");
        self.write_json(&partial, value)?;
        self.folder.dir.rename(&partial, &self.folder.dir, name).with_context(|| format!("can't write {name}"))
    }

    /// The digest of each file so far.
    pub fn digests(&self) -> BTreeMap<String, Digest> {
        self.files().values().filter_map(|entry| Some((entry.path.clone(), entry.digest?))).collect()
    }

    /// The files so far, read-only.
    pub fn tree(&self) -> Tree {
        let folder = Arc::clone(&self.folder);
        let withheld = Tree::from_files(self.withheld_as_shown().into_iter().map(|(path, bytes)| (path, 0o644, bytes)));
        let entries: Vec<Entry> = self.files().values().chain(withheld.entries()).cloned().collect();
        Tree::new(entries, Root::Outside, move |entry: &Entry| -> Result<Box<dyn Reader>, TreeError> {
            if withheld.get(&entry.path).is_some() {
                return withheld.open(&entry.path);
            }
            let file = folder.dir.open(decode_name(&entry.path));
            Ok(Box::new(file.map_err(|error| TreeError::unreadable(&entry.path, error))?.into_std()))
        })
    }

    /// Until [`Self::release`], [`Self::write`] keeps each file that contains one of these values off the disk.
    pub fn withhold(&self, secrets: &Mask) {
        self.withheld().secrets = secrets.clone();
    }

    /// The values that are withheld now.
    pub fn secrets(&self) -> Mask {
        self.withheld().secrets.clone()
    }

    pub fn withholds_any(&self) -> bool {
        !self.withheld().files.is_empty()
    }

    /// The same folder, with the withheld files and the lent trees shown under a mask.
    pub fn masked_by(&self, mask: Mask) -> Self {
        Self { folder: Arc::clone(&self.folder), mask }
    }

    /// Writes the withheld files under this clone's mask. Later files go straight to the disk.
    pub fn release(&self) -> Result<()> {
        let files = self.withheld_as_shown();
        *self.withheld() = Withheld::default();
        files.into_iter().try_for_each(|(path, bytes)| self.write(&path, bytes).map(drop))
    }

    fn withheld_as_shown(&self) -> BTreeMap<String, Vec<u8>> {
        let mut shown = BTreeMap::new();
        for (path, bytes) in &self.withheld().files {
            let mut place = self.mask.path(path);
            while shown.contains_key(&place) || self.files().contains_key(&place) {
                place.push('~');
            }
            shown.insert(place, self.mask.file(path, bytes).unwrap_or_else(|| bytes.clone()));
        }
        shown
    }

    /// Lets checks read trees that are not in the evidence, such as an image. The files that they read are retained
    /// later.
    pub fn lend(&self, trees: Trees) {
        self.folder.lent.lock().unwrap_or_else(PoisonError::into_inner).extend(trees);
    }

    pub fn lent(&self) -> Trees {
        let lent = self.folder.lent.lock().unwrap_or_else(PoisonError::into_inner).clone();
        lent.into_iter().map(|(name, tree)| (name, tree.map(|tree| self.mask.image(&tree)))).collect()
    }

    fn withheld(&self) -> MutexGuard<'_, Withheld> {
        self.folder.withheld.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn files(&self) -> MutexGuard<'_, BTreeMap<String, Entry>> {
        self.folder.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes a folder and any above it, and fails if it exists.
pub fn create_new_folder(path: &Path) -> Result<()> {
    let parents = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    match parents.and_then(|()| std::fs::create_dir(path)) {
        Err(_) if path.symlink_metadata().is_ok() => {
            bail!("{} already exists; nothing is ever overwritten, so name a new folder", path.display())
        }
        created => created.with_context(|| format!("can't create {}", path.display())),
    }
}

/// Flushes one folder of evidence to the disk.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    for entry in std::fs::read_dir(path)? {
        match entry? {
            entry if entry.file_type()?.is_dir() => sync_folder(&entry.path())?,
            entry => std::fs::File::open(entry.path())?.sync_all()?,
        }
    }
    std::fs::File::open(path)?.sync_all()
}
