//! The folder that staged files go into, and which of its files they may replace or remove.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use programgen_record::{FOLDER, Record};
use programgen_tree::{Entry, Tree, paths};

/// A destination folder, as it is before staged files are moved in.
pub struct Place {
    pub folder: PathBuf,
    pub present: Tree,
    /// Files that an earlier `import` or `record` wrote. They are removed even if nothing replaces them.
    pub outdated: BTreeSet<String>,
    /// Whether any other file under `generation/` may be written over.
    pub force: bool,
}

impl Place {
    pub fn empty(folder: PathBuf) -> Self {
        Self { folder, present: Tree::empty(), outdated: BTreeSet::new(), force: false }
    }

    /// Lists the files to remove before `staged` moves in. Fails if that would lose a file that programgen didn't
    /// write.
    pub fn leaving(&self, staged: &Tree) -> Result<BTreeSet<String>> {
        let shown = |path: &str| self.folder.join(path).display().to_string();
        let is_outdated = |entry: &Entry| self.outdated.contains(&entry.path);
        let mut leaving = self.outdated.clone();
        for (new, old) in staged.entries().filter_map(|new| Some((new, self.present.get(&new.path)?))) {
            let is_same = (new.digest, &new.target) == (old.digest, &old.target);
            match (new.is_dir(), old.is_dir()) {
                (true, true) => continue,
                (true, false) => ensure!(is_outdated(old), "{} must be a folder; move it away", shown(&old.path)),
                (false, true) => {
                    let mut inside = self.present.below(&old.path, None);
                    let is_ours = inside.all(|entry| entry.is_dir() || is_outdated(entry));
                    ensure!(is_ours, "{} is a folder, and a file belongs there; move it away", shown(&old.path));
                }
                _ if self.force || is_same || is_outdated(old) || paths::below(FOLDER, &old.path).is_none() => {}
                _ => bail!("{} is not from an earlier record; move it away, or pass --force", shown(&old.path)),
            }
            leaving.insert(old.path.clone());
        }
        Ok(leaving)
    }
}

/// Lists the files under `generation/` that still have the digest that the record gives them.
pub fn retained_files(record: &Record, present: &Tree) -> BTreeSet<String> {
    unchanged(record.files.iter().filter(|(path, _)| paths::below(FOLDER, path).is_some()), present)
}

/// Returns the listed paths that still have their digest. A file that the user has edited is no longer ours to remove.
pub fn unchanged<'a>(listed: impl IntoIterator<Item = (&'a String, &'a String)>, present: &Tree) -> BTreeSet<String> {
    let now = |path: &str| present.get(path).and(present.stat(path, true).ok())?.digest.map(String::from);
    listed
        .into_iter()
        .filter(|(path, digest)| now(path).as_ref() == Some(digest))
        .map(|(path, _)| path.clone())
        .collect()
}
