//! The trials that a component asks for. `wit/plan` describes the same types.

use serde::{Deserialize, Serialize};

/// Files can be placed below this folder whatever the agent's rights are. Footprints leave it out.
pub const SCRATCH_FOLDER: &str = "/submission";

/// A submission to be graded: the actions run in order, as the agent, and then the task's own grader runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PlannedTrial {
    pub name: String,
    pub actions: Vec<Action>,
    pub footprint: bool,
    pub fresh: bool,
    #[doc(hidden)]
    pub privilege: Option<Privilege>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Solution,
    Place(Vec<File>),
    Remove(Vec<String>),
    Run(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// An absolute path, or a path relative to the working directory.
    pub path: String,
    pub mode: u32,
    pub content: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Bytes(Vec<u8>),
    Copy(Slice),
}

/// A part of a file in a named tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Slice {
    pub tree: String,
    pub path: String,
    pub offset: u64,
    /// If absent, the slice runs to the file's end.
    pub length: Option<u64>,
}

impl PlannedTrial {
    /// Starts a trial with no actions. The name has up to 64 characters from `a-z`, `0-9`, `-` and `_`.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Runs the task's solution.
    #[must_use]
    pub fn solution(self) -> Self {
        self.then(Action::Solution)
    }

    /// Writes files, with the agent's rights.
    #[must_use]
    pub fn place(self, files: impl IntoIterator<Item = File>) -> Self {
        self.then(Action::Place(files.into_iter().collect()))
    }

    /// Removes files or folders, with the agent's rights.
    #[must_use]
    pub fn remove(self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.then(Action::Remove(paths.into_iter().map(Into::into).collect()))
    }

    /// Runs a bash script in the working directory.
    #[must_use]
    pub fn run(self, script: impl Into<String>) -> Self {
        self.then(Action::Run(script.into()))
    }

    /// Captures what the actions added, changed and removed.
    #[must_use]
    pub fn with_footprint(self) -> Self {
        Self { footprint: true, ..self }
    }

    /// Runs every action from the start, even if another trial has run the same actions.
    #[must_use]
    pub fn fresh(self) -> Self {
        Self { fresh: true, ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_privilege(self, privilege: Privilege) -> Self {
        Self { privilege: Some(privilege), ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn under(self, conditions: Conditions) -> Self {
        self.with_privilege(Privilege::Under(conditions))
    }

    fn then(mut self, action: Action) -> Self {
        self.actions.push(action);
        self
    }
}

impl File {
    pub fn new(path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), mode: 0o644, content: vec![Piece::Bytes(bytes.into())] }
    }

    /// A copy of the file `source` in the tree of this name, such as `task`.
    pub fn copy(path: impl Into<String>, tree: &str, source: &str) -> Self {
        Self { path: path.into(), mode: 0o644, content: vec![Piece::Copy(Slice::whole(tree, source))] }
    }

    #[must_use]
    pub fn executable(self) -> Self {
        Self { mode: 0o755, ..self }
    }
}

impl Slice {
    pub fn whole(tree: &str, path: &str) -> Self {
        Self { tree: tree.into(), path: path.into(), offset: 0, length: None }
    }
}

/// The tree of a ProgramBench task's reference build. A built-in component may copy from it, but can't open it.
#[doc(hidden)]
pub const REFERENCE_TREE: &str = "reference";

/// What only a built-in component may ask for. It crosses the interface as JSON, so that it can grow.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Privilege {
    /// Mounts the reference build read-only in the agent's and the verifier's container. Only a control or a fresh
    /// rerun may ask for this.
    MountReference,
    /// The trial runs on the task as it would be without this file.
    WithoutFile(String),
    /// The grader's downloads fail, although the recording has them.
    GraderOffline,
    /// Asks for a visit, in which nothing is submitted or graded. The host finds the reference build in the running
    /// containers, and then runs each group of commands side by side.
    VisitReference(Vec<Vec<Probe>>),
    /// The trial runs under other conditions than the task's usual ones.
    Under(Conditions),
}

/// How a trial of a task with a `task.toml` differs from an ordinary one.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    /// Ends the grader after this time, if the task's own limit is longer.
    pub max_test_seconds: Option<u32>,
    /// The one step, counted from 0, that gets the actions other than the solution.
    pub only_step: Option<usize>,
    /// No other trial of the task runs meanwhile.
    pub alone: bool,
    /// Programs see only as many CPUs as the task declares. Usually they see all, and get a share of their time.
    pub exact_cpus: bool,
    /// The share of its declared memory that a container gets.
    pub memory_percent: Option<u32>,
    /// When the solution ends, what it left running gets the signal that a closing terminal sends.
    pub hang_up: bool,
    /// Moves the date that the solution and the grader get from the C library.
    pub days_ahead: Option<u32>,
}

impl Conditions {
    /// Whether the solution itself runs differently, so that it can't share a snapshot with other trials.
    pub fn strain_the_solution(&self) -> bool {
        self.exact_cpus || self.hang_up || self.memory_percent.is_some() || self.days_ahead.is_some()
    }
}

/// A command of a visit. The trial's folder keeps `NAME.status`, `NAME.stdout` and `NAME.stderr`.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub name: String,
    pub vantage: Vantage,
    /// A script for `sh`, which gets the arguments as `$1` and so on.
    pub script: String,
    pub arguments: Vec<String>,
    pub stdin: Option<String>,
    pub max_seconds: u64,
}

/// Where a probe runs, and as whom.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Vantage {
    Agent,
    /// As root, in the container that has the reference build.
    Root,
    /// As a user without rights, in the container that has the reference build.
    Nobody,
}
