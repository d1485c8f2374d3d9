//! A state is the set of files that were kept when a task was made. This maps them to their paths in a record.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use programgen_record::{FILE, FOLDER};
use programgen_tree::{Snapshot, Tree, paths};

/// One kept file.
#[derive(Clone)]
pub struct Kept {
    pub tree: Tree,
    pub path: String,
    /// Where the file was found: `state` or `task`.
    pub tree_name: &'static str,
}

impl Kept {
    /// Describes where the file came from, for `derived_from`.
    pub fn origin(&self) -> String {
        format!("{}: {}", self.tree_name, self.path)
    }
}

pub struct State {
    tree: Tree,
    /// The files by their path in the record. The state's files win over any that the task still has.
    pub files: BTreeMap<String, Kept>,
}

impl State {
    /// `folder` may be a `generation/` folder or its parent. Either way, `generation.json` may be directly in it.
    pub fn read(folder: Option<&Path>, task: &Tree) -> Result<Self> {
        let tree = match folder {
            Some(folder) => Snapshot::take(folder, &[".git"]).context("the state can't be read")?.tree().clone(),
            None => Tree::empty(),
        };
        let mut state = Self { tree: tree.clone(), files: BTreeMap::new() };
        for (tree_name, tree, retained) in
            [("task", task, FOLDER), ("state", &tree, if tree.is_dir(FOLDER) { FOLDER } else { "" })]
        {
            state.take(tree_name, tree, retained, FOLDER);
            state.take(tree_name, tree, FILE, FILE);
        }
        state.files.remove(&paths::join(FOLDER, FILE));
        Ok(state)
    }

    /// The path in the state that the manifest gives for a role.
    pub fn locate(&self, role: &str, path: &str) -> Result<String> {
        match paths::normalize(path).map(|inside| self.tree.stat(&inside, true).map(|_| inside)) {
            Some(Ok(inside)) => Ok(inside),
            Some(Err(error)) => bail!("`files.{role}`: in the state, {error}"),
            None => bail!("`files.{role}` is {path}, which is not a path inside the state"),
        }
    }

    pub fn is_folder(&self, path: &str) -> bool {
        self.tree.is_dir(path)
    }

    /// Gives a file or a folder of the state the path `place` in the record.
    pub fn assign(&mut self, path: &str, place: &str) {
        self.take("state", &self.tree.clone(), path, place);
    }

    fn take(&mut self, tree_name: &'static str, tree: &Tree, path: &str, place: &str) {
        let Ok(root) = tree.stat(path, true) else { return };
        for entry in [root].into_iter().chain(tree.below(&root.path, None)).filter(|entry| tree.is_file(&entry.path)) {
            let rest = paths::below(&root.path, &entry.path).unwrap_or_default();
            let place = if rest.is_empty() { place.to_owned() } else { paths::join(place, rest) };
            self.files.insert(place, Kept { tree: tree.clone(), path: entry.path.clone(), tree_name });
        }
    }

    pub fn json<T: serde::de::DeserializeOwned>(&self, place: &str) -> Result<Option<T>> {
        let parse = |kept: &Kept| programgen_evidence::json::parse(kept.origin(), &kept.tree.read(&kept.path)?);
        self.files.get(place).map(parse).transpose()
    }
}
