//! The private store of indexed images, in the user's cache folder. Losing any of it costs only time.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use programgen_tree::Digest;

use super::contents::{ContentWriter, Contents};
use super::save;

const CAPACITY_VARIABLE: &str = "PROGRAMGEN_IMAGE_STORE_MB";
const DEFAULT_CAPACITY_MB: u64 = 8 << 10;
/// Change this whenever the file's format, or the choice of what it keeps, changes.
const EXTENSION: &str = "image2";

#[derive(Clone)]
pub struct Store {
    /// Without a private folder, images go to nameless temporary files.
    folder: Option<PathBuf>,
    capacity: u64,
}

/// An image's contents, and its encoded index.
pub type Stored = (Contents, Vec<u8>);

/// The right to add one image to the store. Other runs wait for the claim, and then find the image stored.
pub struct Claim {
    store: Store,
    id: Digest,
    _lock: Option<File>,
}

impl Store {
    pub fn for_user() -> Result<Self> {
        let megabytes = match std::env::var(CAPACITY_VARIABLE) {
            Ok(text) => {
                text.trim().parse().with_context(|| format!("{CAPACITY_VARIABLE} is `{text}`, not a number"))?
            }
            Err(_) => DEFAULT_CAPACITY_MB,
        };
        Ok(Self::new(
            crate::system::folders::cache().map(|cache| cache.join("images")),
            u64::saturating_mul(megabytes, 1 << 20),
        ))
    }

    pub fn new(folder: Option<PathBuf>, capacity: u64) -> Self {
        Self { folder: folder.filter(|folder| make_private(folder)), capacity }
    }

    /// `None` while another run, or another task of this one, has the claim.
    pub fn try_claim(&self, id: Digest) -> Option<Claim> {
        // Lock files are never removed, so images share 256 of them.
        let lock = self.folder.as_ref().and_then(|folder| File::create(folder.join(lock_name(&id.hex()))).ok());
        match lock.as_ref().map(File::try_lock) {
            Some(Err(fs::TryLockError::WouldBlock)) => None,
            _ => Some(Claim { store: self.clone(), id, _lock: lock }),
        }
    }

    /// Returns `None` if the image is not stored, or if its file is damaged.
    pub fn get(&self, id: Digest) -> Option<Stored> {
        let path = self.path(id)?;
        let file = File::open(&path).ok()?;
        let _ = file.set_modified(SystemTime::now());
        Contents::load(file, Some(path), id)
    }

    fn path(&self, id: Digest) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(id.hex()).with_extension(EXTENSION))
    }

    /// Removes partial files that killed runs left. Then removes the least recently used images until the rest fit.
    fn evict(&self, folder: &Path) -> io::Result<()> {
        let mut images = Vec::new();
        for entry in fs::read_dir(folder)?.flatten() {
            let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("lock") => {}
                Some("partial") => {
                    let lock = File::create(folder.join(lock_name(&entry.file_name().to_string_lossy())))?;
                    if lock.try_lock().is_ok() {
                        let _ = fs::remove_file(path);
                    }
                }
                _ => images.push((metadata.modified()?, metadata.len(), path)),
            }
        }
        images.sort();
        let mut total: u64 = 0;
        for (_, size, path) in images.into_iter().rev() {
            total = total.saturating_add(size);
            if total > self.capacity {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

impl Claim {
    /// Indexes the output of `docker save`.
    pub fn fill(self, stream: impl Read) -> Result<Stored> {
        let Self { store, id, .. } = &self;
        let path = store.path(*id);
        let partial = path.as_ref().and_then(|path| {
            let folder = path.parent()?;
            let name = id.hex();
            tempfile::Builder::new().prefix(&name).suffix(".partial").tempfile_in(folder).ok()
        });
        let file = partial.as_ref().map_or_else(tempfile::tempfile, |partial| partial.reopen());
        let mut writer = ContentWriter::new(file.context("can't create a file for its contents")?, store.capacity / 2);
        let index = save::index(stream, &mut writer)?.with_formats(&writer.formats).encode()?;
        let file = writer.finish(*id, &index).context("can't write its contents")?;
        if let (Some(partial), Some(path), Some(folder)) = (partial, &path, &store.folder) {
            // This run has the file open, so it goes on even if the store can't keep it.
            let _ = partial.persist(path).map_err(io::Error::from).and_then(|_| store.evict(folder));
        }
        Contents::load(file, path, *id).context("its contents can't be read back")
    }
}

fn lock_name(hex: &str) -> String {
    format!("{}.lock", hex.get(..2).unwrap_or_default())
}

/// The store must be private: whoever can write an index can forge a verdict, and images may contain secrets.
fn make_private(folder: &Path) -> bool {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| folder.metadata());
    let private = made.is_ok_and(|made| made.uid() == rustix::process::geteuid().as_raw() && made.mode() & 0o077 == 0);
    if !private {
        tracing::warn!("{} is not a private folder, so images are read anew each time", folder.display());
    }
    private
}
