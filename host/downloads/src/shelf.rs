//! Folders of bodies, each named by its hash. A body that two folders have is stored once, through a hard link.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use programgen_tree::Digest;
use tempfile::NamedTempFile;

use crate::locked;

#[derive(Clone)]
pub struct Body {
    pub digest: Digest,
    pub bytes: u64,
    pub path: PathBuf,
}

/// Remembers where each body was stored.
#[derive(Clone, Default)]
pub struct Shelves(Arc<Mutex<HashMap<Digest, PathBuf>>>);

impl Shelves {
    /// Gives a finished file its name in `folder`, or drops it for a link to an equal one.
    pub fn store(&self, file: NamedTempFile, digest: Digest, bytes: u64, folder: &Path) -> io::Result<Body> {
        let path = folder.join(digest.hex());
        let mut known = locked(&self.0);
        if !path.exists() && known.get(&digest).is_none_or(|equal| std::fs::hard_link(equal, &path).is_err()) {
            file.persist(&path)?;
            known.insert(digest, path.clone());
        }
        Ok(Body { digest, bytes, path })
    }
}

pub fn new_file(folder: &Path) -> io::Result<NamedTempFile> {
    use std::os::unix::fs::PermissionsExt;
    std::fs::create_dir_all(folder)?;
    // The umask then decides who can read it, as for the rest of the evidence.
    tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o666)).tempfile_in(folder)
}

impl Body {
    /// Makes sure that `folder` has this body. It is copied if it can't be linked, as from another file system.
    pub fn put_in(&self, folder: &Path) -> io::Result<()> {
        let path = folder.join(self.digest.hex());
        std::fs::create_dir_all(folder)?;
        if !path.exists() && std::fs::hard_link(&self.path, &path).is_err() {
            std::fs::copy(&self.path, &path)?;
        }
        Ok(())
    }
}
