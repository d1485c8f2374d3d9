//! Runs a check natively, on trees in memory.

use std::collections::BTreeMap;
use std::rc::Rc;

use sha2::{Digest, Sha256};

use crate::paths::{self, Root};
use crate::tree::Source;
use crate::{Entry, EntryKind, FileError, Kind, Report, Rules, Subject, Tree};

/// Panics if a check reported a rule that `export_checks!` doesn't list for it. Pass that macro's `RULES_BY_CHECK`.
#[track_caller]
pub fn assert_rules_listed(rules_by_check: &[(&str, Rules)], check: &str, report: &Report) {
    for rule in report.rules() {
        let is_listed = rules_by_check.iter().any(|(id, rules)| *id == check && rules.page(rule).is_some());
        assert!(is_listed, "`{check}` reports `{rule}`, but `export_checks!` doesn't list that rule for it");
    }
}

impl Subject {
    /// A subject with the default policy and no evidence. The task is also its `generation` tree.
    pub fn new(kind: Kind, task: MemoryTree) -> Self {
        let subject = Self {
            check: "check".into(),
            name: "task".into(),
            kind,
            policy: Default::default(),
            options: Default::default(),
            settings: serde_json::json!({}),
            trees: BTreeMap::new(),
        };
        subject.with("generation", task.clone()).with("task", task).with("evidence", MemoryTree::new())
    }

    /// Sets the id of the check, under which its planned trials are found.
    #[must_use]
    pub fn for_check(self, id: &str) -> Self {
        Self { check: id.into(), ..self }
    }

    /// Adds or replaces a named tree.
    #[must_use]
    pub fn with(mut self, name: &str, tree: MemoryTree) -> Self {
        self.trees.insert(name.to_owned(), tree.into());
        self
    }
}

#[derive(Clone)]
struct Node {
    entry: Entry,
    bytes: Vec<u8>,
    archive: Option<MemoryTree>,
}

/// Builds a tree. Folders on the way to each path are added with it.
#[derive(Clone, Default)]
pub struct MemoryTree {
    nodes: BTreeMap<String, Node>,
    root: Root,
}

impl MemoryTree {
    pub fn new() -> Self {
        Self::default().dir("")
    }

    /// A tree in which absolute paths and links start from its own root.
    pub fn image() -> Self {
        Self { root: Root::Inside, ..Self::new() }
    }

    #[must_use]
    pub fn dir(self, path: &str) -> Self {
        self.insert(path, EntryKind::Directory, 0o755, Vec::new())
    }

    #[must_use]
    pub fn file(self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.insert(path, EntryKind::File, 0o644, bytes.into())
    }

    #[must_use]
    pub fn executable(self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.insert(path, EntryKind::File, 0o755, bytes.into())
    }

    #[must_use]
    pub fn link(self, path: &str, target: &str) -> Self {
        self.insert(path, EntryKind::Link, 0o777, Vec::new()).edit(path, |entry| entry.target = Some(target.into()))
    }

    /// A file that opens as the given tree.
    #[must_use]
    pub fn archive(self, path: &str, members: MemoryTree) -> Self {
        let listing: Vec<_> = members.nodes.values().map(|node| &node.entry).collect();
        let mut tree = self.file(path, format!("{listing:?}"));
        tree.nodes.entry(path.to_owned()).and_modify(|node| node.archive = Some(members));
        tree
    }

    /// Changes an entry's mode, owner or kind.
    #[must_use]
    pub fn edit(mut self, path: &str, change: impl FnOnce(&mut Entry)) -> Self {
        self.nodes.entry(path.to_owned()).and_modify(|node| change(&mut node.entry));
        self
    }

    /// Removes a path and all below it.
    #[must_use]
    pub fn without(mut self, path: &str) -> Self {
        self.nodes.retain(|other, _| paths::below(path, other).is_none());
        self
    }

    fn insert(mut self, path: &str, kind: EntryKind, mode: u32, bytes: Vec<u8>) -> Self {
        if !path.is_empty() && !self.nodes.contains_key(paths::parent(path)) {
            self = self.dir(paths::parent(path));
        }
        let digest = (kind == EntryKind::File).then(|| format!("sha256:{:x}", Sha256::digest(&bytes)));
        let size = bytes.len() as u64;
        let entry = Entry { path: path.to_owned(), kind, size, mode, uid: 0, gid: 0, target: None, digest };
        self.nodes.insert(path.to_owned(), Node { entry, bytes, archive: None });
        self
    }

    fn node(&self, path: &str, follow: bool) -> Result<&Node, FileError> {
        let target = |path: &str| self.nodes.get(path)?.entry.target.as_deref();
        let resolved = paths::resolve(path, self.root, follow, target)
            .map_err(|_| FileError::Outside(format!("{path} leads outside its tree")))?;
        self.nodes.get(&resolved).ok_or_else(|| FileError::NotFound(format!("{path} does not exist")))
    }
}

impl From<MemoryTree> for Tree {
    fn from(tree: MemoryTree) -> Self {
        Self(Rc::new(tree))
    }
}

impl Source for MemoryTree {
    fn stat(&self, path: &str, follow: bool) -> Result<Entry, FileError> {
        Ok(self.node(path, follow)?.entry.clone())
    }

    fn entries(&self, path: &str, recursive: bool, after: Option<&str>) -> Result<Vec<Entry>, FileError> {
        let folder = &self.node(path, true)?.entry.path;
        let wanted = |path: &str| {
            paths::below(folder, path).is_some_and(|rest| !rest.is_empty() && (recursive || !rest.contains('/')))
                && after.is_none_or(|after| path > after)
        };
        Ok(self.nodes.values().map(|node| &node.entry).filter(|entry| wanted(&entry.path)).cloned().collect())
    }

    fn read(&self, path: &str, offset: u64, length: u32) -> Result<Vec<u8>, FileError> {
        match self.node(path, true)? {
            node if node.entry.digest.is_none() => Err(FileError::Unavailable(format!("{path} can't be read"))),
            node => Ok(node.bytes.iter().skip(offset as usize).take(length as usize).copied().collect()),
        }
    }

    fn archive(&self, path: &str) -> Result<Tree, FileError> {
        let members = self.node(path, true)?.archive.clone();
        members.map(Tree::from).ok_or_else(|| FileError::Corrupt(format!("{path} is not an archive")))
    }
}
