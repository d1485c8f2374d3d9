//! A submission is the list of actions that a trial runs in place of an agent.

use std::io::{self, Read, Seek, SeekFrom};

use bytes::Bytes;
use programgen_downloads::Session;
use programgen_tree::{Digest, Tree};
use programgen_trial::plan::Conditions;
use serde_json::{Value, json};

#[derive(Clone, Default)]
pub struct Submission {
    /// They run in order, as the agent. A task with several steps gets all of them in each step.
    pub actions: Vec<Action>,
    /// If it isn't empty, this has the one step, counted from 0, that gets each action.
    pub steps: Vec<usize>,
    pub footprint: bool,
    /// A fresh trial neither starts from a snapshot nor takes one.
    pub fresh: bool,
    pub conditions: Conditions,
    /// Mounted read-only in this trial's agent and verifier containers, and in no sidecar.
    pub mount: Option<Provided>,
    /// What the containers can download. Without it, they have no way out at all.
    pub downloads: Option<Session>,
}

#[derive(Clone)]
pub enum Action {
    /// The task's solution, or [`crate::Options::solution`].
    Solution,
    Place(Vec<PlacedFile>),
    Remove(Vec<String>),
    /// A bash script.
    Run(String),
}

#[derive(Clone)]
pub struct PlacedFile {
    /// The path is absolute, or starts from the working directory.
    pub path: String,
    pub mode: u32,
    pub parts: Vec<Part>,
}

/// A part of a placed file. A copy is read only when the file is placed, so a waiting trial doesn't keep it in memory.
#[derive(Clone)]
pub enum Part {
    Bytes(Bytes),
    Copy { tree: Tree, path: String, offset: u64, length: u64 },
}

#[derive(Clone)]
pub struct Provided {
    pub files: Tree,
    pub target: String,
}

impl Submission {
    /// The task's solution, run from the start.
    pub fn solution() -> Self {
        Self { actions: vec![Action::Solution], fresh: true, ..Self::default() }
    }

    /// Returns a digest that is equal for submissions that would leave the same evidence.
    pub fn key(&self) -> Digest {
        let mount = self.mount.as_ref().map(|mount| (mount.files.digest(), &mount.target));
        Digest::of(json!([self.action_keys(), self.steps, self.footprint, self.conditions, mount]).to_string())
    }

    pub(crate) fn action_keys(&self) -> Vec<Digest> {
        self.actions.iter().map(|action| Digest::of(action.identity().to_string())).collect()
    }

    pub fn runs_solution(&self) -> bool {
        self.actions.iter().any(|action| matches!(action, Action::Solution))
    }
}

impl Action {
    pub(crate) fn is_on_files(&self) -> bool {
        matches!(self, Self::Place(_) | Self::Remove(_))
    }

    fn identity(&self) -> Value {
        match self {
            Self::Solution => json!("solution"),
            Self::Remove(paths) => json!({"remove": paths}),
            Self::Run(script) => json!({"run": script}),
            Self::Place(files) => {
                let mut files: Vec<_> = files.iter().collect();
                files.sort_by_key(|file| &file.path);
                let parts = |file: &PlacedFile| Value::from_iter(file.parts.iter().map(Part::identity));
                json!({"place": Value::from_iter(files.into_iter().map(|file| json!([file.path, file.mode, parts(file)])))})
            }
        }
    }
}

impl PlacedFile {
    pub fn size(&self) -> u64 {
        self.parts.iter().map(Part::size).sum()
    }

    pub(crate) fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for part in &self.parts {
            match part {
                Part::Bytes(own) => bytes.extend(own),
                Part::Copy { tree, path, offset, length } => {
                    let mut source = tree.open(path).map_err(io::Error::other)?;
                    source.seek(SeekFrom::Start(*offset))?;
                    source.take(*length).read_to_end(&mut bytes)?;
                }
            }
        }
        Ok(bytes)
    }
}

impl Part {
    fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Copy { length, .. } => *length,
        }
    }

    /// A copy of a whole file has the same identity as the same bytes given directly.
    fn identity(&self) -> Value {
        match self {
            Self::Bytes(bytes) => json!([Digest::of(bytes), 0, bytes.len()]),
            Self::Copy { tree, path, offset, length } => {
                json!([tree.stat(path, true).ok().and_then(|file| file.digest), offset, length])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn submissions_are_equal_by_what_they_place_and_not_by_where_it_comes_from() {
        let tree = Tree::from_files([("source".into(), 0o644, b"abc".to_vec())]);
        let copy = |offset, length| Part::Copy { tree: tree.clone(), path: "source".into(), offset, length };
        let placing = |part| PlacedFile { path: "a".into(), mode: 0o644, parts: vec![part] };
        let key =
            |part| Submission { actions: vec![Action::Place(vec![placing(part)])], ..Submission::default() }.key();
        assert_eq!(key(copy(0, 3)), key(Part::Bytes("abc".into())));
        assert_ne!(key(copy(0, 3)), key(copy(0, 2)));
        assert_eq!(placing(copy(1, 1)).read().unwrap(), b"b");
    }
}
