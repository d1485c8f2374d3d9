use crate::trials::FinishedTrial;
use crate::{FileError, Kind, Outcome, Policy, RunOptions, Tree};

/// What a check judges: a task, its evidence and the policy.
pub struct Subject {
    /// The id of the check that is asked.
    pub check: String,
    /// The task's folder name, or its path in a dataset.
    pub name: String,
    pub kind: Kind,
    pub policy: Policy,
    pub options: RunOptions,
    /// This component's own `settings` from the policy.
    pub settings: serde_json::Value,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) trees: std::collections::BTreeMap<String, Tree>,
}

impl Subject {
    pub fn task(&self) -> Result<Tree, FileError> {
        self.open("task")
    }

    /// The raw evidence. Every path starts with `raw/`.
    pub fn evidence(&self) -> Result<Tree, FileError> {
        self.open("evidence")
    }

    /// The folder that contains `generation.json` and `generation/`: the task, unless `--generation` named another.
    pub fn generation(&self) -> Result<Tree, FileError> {
        self.open("generation")
    }

    /// A control that the check needs, such as `gold` for `control:gold`.
    pub fn control(&self, name: &str) -> Outcome<FinishedTrial> {
        FinishedTrial::load(self, name)
    }

    /// A trial that this check planned.
    pub fn trial(&self, name: &str) -> Outcome<FinishedTrial> {
        FinishedTrial::load(self, &programgen_trial::id_of(&self.check, name))
    }

    /// A tree by name, such as `image` or `blobs`.
    #[cfg(target_family = "wasm")]
    pub fn open(&self, name: &str) -> Result<Tree, FileError> {
        crate::component::open(name)
    }

    /// A tree by name, such as `image` or `blobs`.
    #[cfg(not(target_family = "wasm"))]
    pub fn open(&self, name: &str) -> Result<Tree, FileError> {
        self.trees.get(name).cloned().ok_or_else(|| FileError::NotFound(format!("this run has no {name}")))
    }
}
