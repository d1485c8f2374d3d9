//! Copies of tasks: in memory with edits, and on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use programgen_evidence::files;
use programgen_tree::{Entry, MAX_DEPTH, Tree, decode_name, paths};

use crate::pipeline::task::NOT_PAYLOAD;

/// The new bytes of each file. `None` removes the file.
pub type Files = BTreeMap<String, Option<Vec<u8>>>;

/// A task with edits.
#[derive(Clone)]
pub struct Edited {
    pub tree: Tree,
    /// The files that were ever edited.
    pub paths: BTreeSet<String>,
}

impl Edited {
    pub fn new(tree: &Tree) -> Self {
        Self { tree: tree.clone(), paths: BTreeSet::new() }
    }

    /// Fails unless each path is a regular file, or is new in a real folder. So no edit is written through a link.
    pub fn with(&self, files: Files) -> Result<Self> {
        let mut edited = self.clone();
        for (path, bytes) in files {
            let is_in_folder = paths::normalize(&path).as_ref() == Some(&path)
                && !NOT_PAYLOAD.contains(&path.as_str())
                && self.tree.get(paths::parent(&path)).is_some_and(Entry::is_dir);
            ensure!(
                is_in_folder && self.tree.get(&path).is_none_or(Entry::is_file),
                "{path} is not a regular file of the task"
            );
            let before = edited.tree;
            edited.tree = match bytes {
                None => before.select("", |entry| entry.path != path)?,
                Some(bytes) => with_mode_of(&before, before.with_file(&path, bytes)),
            };
            edited.paths.insert(path);
        }
        ensure!(edited.tree.digest() != self.tree.digest(), "its fix changes nothing");
        Ok(edited)
    }
}

fn with_mode_of(before: &Tree, after: Tree) -> Tree {
    let entry =
        |entry: &Entry| Entry { mode: before.get(&entry.path).map_or(entry.mode, |old| old.mode), ..entry.clone() };
    let entries: Vec<Entry> = after.entries().map(entry).collect();
    Tree::new(entries, paths::Root::Outside, move |entry: &Entry| after.open(&entry.path))
}

/// Turns a folder that has one edited task into another.
pub fn update(folder: &Path, from: &Edited, to: &Edited) -> Result<()> {
    let digest = |edited: &Edited, path: &str| edited.tree.get(path).map(|file| file.digest);
    for path in from.paths.union(&to.paths).filter(|path| digest(from, path) != digest(to, path)) {
        let place = folder.join(decode_name(path));
        match to.tree.get(path) {
            Some(file) => replace(&place, &to.tree.read(path)?, file.mode)?,
            None => in_writable_folder(&place, || Ok(fs::remove_file(&place)?))?,
        }
    }
    Ok(())
}

/// Writes a file with exactly this mode, in place of any file or link that is there.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    in_writable_folder(path, || {
        files::write(path, bytes, mode, true)?;
        Ok(fs::set_permissions(path, Permissions::from_mode(mode))?)
    })
}

fn in_writable_folder(path: &Path, change: impl FnOnce() -> Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let permissions = fs::metadata(folder)?.permissions();
    fs::set_permissions(folder, Permissions::from_mode(permissions.mode() | 0o700))?;
    let changed = change();
    fs::set_permissions(folder, permissions)?;
    changed
}

/// Copies all that is hashed of a task, with modes, times and links.
pub fn task(from: &Path, to: &Path) -> Result<()> {
    folder(from, to, 0)
}

fn folder(from: &Path, to: &Path, depth: usize) -> Result<()> {
    ensure!(depth <= MAX_DEPTH, "its folders nest more than {MAX_DEPTH} deep");
    fs::create_dir_all(to)?;
    for child in fs::read_dir(from).with_context(|| format!("can't read {}", from.display()))? {
        let child = child?;
        let metadata = child.metadata()?;
        let name = child.file_name();
        if depth == 0 && NOT_PAYLOAD.iter().any(|left_out| name == *left_out) {
            continue;
        } else if metadata.is_dir() {
            folder(&child.path(), &to.join(name), depth + 1)?;
        } else {
            file_or_link(&child.path(), &metadata, &to.join(name))?;
        }
    }
    Ok(fs::set_permissions(to, fs::metadata(from)?.permissions())?)
}

pub fn file_or_link(from: &Path, metadata: &Metadata, to: &Path) -> Result<()> {
    let copy = || {
        if metadata.is_symlink() {
            return Ok(symlink(fs::read_link(from)?, to)?);
        } else if !metadata.is_file() {
            bail!("it is a FIFO, a socket or a device");
        }
        let mut file = File::create_new(to)?;
        std::io::copy(&mut File::open(from)?, &mut file)?;
        file.set_modified(metadata.modified()?)?;
        Ok(file.set_permissions(metadata.permissions())?)
    };
    copy().with_context(|| format!("can't copy {}", from.display()))
}

/// Removes a copy, even if its folders are read-only.
pub fn remove(path: &Path) -> Result<()> {
    if !fs::symlink_metadata(path)?.is_dir() {
        return Ok(fs::remove_file(path)?);
    }
    fs::set_permissions(path, Permissions::from_mode(0o700))?;
    fs::read_dir(path)?.try_for_each(|child| remove(&child?.path()))?;
    Ok(fs::remove_dir(path)?)
}

#[test]
fn an_edit_stays_inside_the_task_and_keeps_the_files_mode() {
    let link = Entry { target: Some("/etc".into()), ..Entry::new("link", programgen_tree::EntryKind::Link, 0o777) };
    let files = Tree::from_files([("a/b".into(), 0o750, Vec::new())]);
    let entries: Vec<Entry> = files.entries().cloned().chain([link]).collect();
    let task = Edited::new(&Tree::new(entries, paths::Root::Outside, move |entry: &Entry| files.open(&entry.path)));
    let write = |path: &str| task.with([(path.to_owned(), Some(b"new".to_vec()))].into());
    assert_eq!(write("a/b").unwrap().tree.get("a/b").unwrap().mode, 0o750);
    for path in ["link", "link/x", "../x", "/x", "a/../x", "a", "new/x", ".git", ""] {
        assert!(write(path).is_err(), "{path}");
    }
}
