//! Files that the user names on the command line.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use programgen_tree::{Entry, EntryKind, Tree, decode_name};

const MAX_BYTES: u64 = 256 << 20;

/// Reads a regular file of a sane size, so that a FIFO or a device can't hang the run.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let metadata = std::fs::metadata(path)?;
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(metadata.len() <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().with_context(|| format!("can't read {}", path.display()))
}

/// Like [`read`], for text in UTF-8 or UTF-16.
pub fn read_text(path: &Path) -> Result<String> {
    let text = programgen_tree::unicode(&read(path)?).map(Into::into);
    text.with_context(|| format!("can't read {}", path.display()))
}

/// Writes a whole file or nothing. A file that exists is replaced only if `force` is set.
pub fn write(path: &Path, bytes: &[u8], mode: u32, force: bool) -> Result<()> {
    let write = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode);
        let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        file.write_all(bytes)?;
        let persisted = if force { file.persist(path) } else { file.persist_noclobber(path) };
        anyhow::Ok(persisted.map(drop).map_err(|error| error.error)?)
    };
    if !force {
        refuse_existing(path)?;
    }
    write().with_context(|| format!("can't write {}", path.display()))
}

/// Resolves the links in a path that may not exist yet.
pub fn resolve(path: &Path) -> Result<std::path::PathBuf> {
    let path = std::path::absolute(path)?;
    let real = |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
    Ok(path.ancestors().find_map(real).unwrap_or_else(|| path.clone()))
}

/// Fills a new folder beside `path` and then moves it there, so that it appears whole or not at all.
pub fn create_folder_with<T>(path: &Path, fill: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    refuse_existing(path)?;
    let parent = resolve(path)?.parent().map(Path::to_owned).unwrap_or_default();
    let staging = std::fs::create_dir_all(&parent).and_then(|()| tempfile::Builder::new().tempdir_in(&parent));
    let staging = staging.with_context(|| format!("can't create {}", path.display()))?;
    let staged = staging.path().join("new");
    std::fs::create_dir(&staged)?;
    let filled = fill(&staged)?;
    // `create_dir` fails if the path appeared meanwhile. A rename alone would replace an empty folder.
    std::fs::create_dir(path)
        .and_then(|()| std::fs::rename(&staged, path))
        .with_context(|| format!("can't create {}", path.display()))?;
    Ok(filled)
}

pub fn refuse_existing(path: &Path) -> Result<()> {
    ensure!(path.symlink_metadata().is_err(), "{} already exists, and nothing is ever overwritten", path.display());
    Ok(())
}

/// Writes a tree's files, folders and links, with their modes, into a folder that has none of them.
pub fn write_tree(tree: &Tree, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let place = |entry: &Entry| folder.join(decode_name(&entry.path));
    for entry in tree.entries() {
        let written = match (entry.kind, &entry.target) {
            (EntryKind::Directory, _) => std::fs::create_dir(place(entry)),
            (EntryKind::Link, Some(target)) => std::os::unix::fs::symlink(decode_name(target), place(entry)),
            _ => {
                let mut source = tree.open(&entry.path)?;
                File::create_new(place(entry)).and_then(|mut file| std::io::copy(&mut source, &mut file)).map(drop)
            }
        };
        written.with_context(|| format!("can't write {}", place(entry).display()))?;
    }
    // Set the deepest modes first, since a folder's mode may forbid access to its contents.
    for entry in tree.entries().filter(|entry| entry.target.is_none()).collect::<Vec<_>>().into_iter().rev() {
        std::fs::set_permissions(place(entry), std::os::unix::fs::PermissionsExt::from_mode(entry.mode))?;
    }
    Ok(())
}
