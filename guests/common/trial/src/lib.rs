//! Trials: what a check plans, and what the host keeps of each. The evidence has observations, never a verdict.
//!
//! ```text
//! raw/controls/ID/   ID is a control's name, or CHECK/NAME for a trial that a check planned
//!   trial.json       a [`Trial`]; its paths start from this folder
//!   build.log        only if a build failed
//!   submission/      the files that the plan spelled out
//!   solution.log     what the actions printed
//!   tests.log        what tests/test.sh printed (Harbor's test-stdout.txt)
//!   verifier/        the rest of /logs/verifier
//!   steps/N/         the last three, for step N (from 1) of a task with several steps
//! ```

mod container;
pub mod downloads;
pub mod footprint;
pub mod image;
pub mod plan;
mod stopped;

use std::collections::BTreeMap;

pub use container::{Attachment, Built, Container, ContainerRole, Mount, MountKind};
use programgen_model::word_enum;
use serde::{Deserialize, Serialize};
pub use stopped::{Cause, Stopped, is_fault_of_image};

pub const SCHEMA: &str = "programgen.trial/1";
pub const TRIAL_FILE: &str = "trial.json";

/// The subfolder of a trial that has copies of the files that it placed.
pub const SUBMITTED_FILES: &str = "submission";
/// Beside that folder, if it lacks some of the files: the reason for each.
pub const OMITTED_FILES: &str = "submission-omitted.txt";

/// Where the evidence keeps the trial with this ID.
pub fn folder(id: &str) -> String {
    format!("raw/controls/{id}")
}

/// Turns a check's id into the name of the folder for the trials that it planned.
pub fn folder_name(check: &str) -> String {
    check.replace('/', "+")
}

/// The ID of a trial that a check planned.
pub fn id_of(check: &str, name: &str) -> String {
    format!("{}/{name}", folder_name(check))
}

/// `trial.json`: how one submission went through the task's grader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Trial {
    pub schema: String,
    /// The ID of an equal trial that ran in this one's place. This folder is a copy of its folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
    /// Why no step could start. A step that ends early has its own `stopped`.
    pub stopped: Option<Stopped>,
    /// The engine's name and version, such as `Docker 28.5.2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// The network that the run asked for. `containers` and each phase show what it got.
    pub network: Network,
    /// What the trial asked of the recording. Absent if it ran without one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub downloads: Option<Vec<downloads::Attempt>>,
    pub containers: Vec<Container>,
    /// The steps that started, in order. A task without `[[steps]]` has one. No step follows a step that stopped.
    pub steps: Vec<Step>,
    pub strategy: Strategy,
}

impl Default for Trial {
    fn default() -> Self {
        Self {
            schema: SCHEMA.into(),
            same_as: None,
            stopped: None,
            engine: None,
            network: Network::Offline,
            downloads: None,
            containers: Vec::new(),
            steps: Vec::new(),
            strategy: Strategy::Mean,
        }
    }
}

impl Trial {
    /// A trial that never started.
    pub fn not_run(stopped: Stopped) -> Self {
        Self { stopped: Some(stopped), ..Self::default() }
    }

    /// What ended the trial early, before its steps or in one.
    pub fn first_stop(&self) -> Option<&Stopped> {
        self.stopped.iter().chain(self.steps.iter().filter_map(|step| step.stopped.as_ref())).next()
    }

    /// The container in which the submission ran.
    pub fn agent(&self) -> Option<&Container> {
        self.containers.iter().find(|container| container.role == ContainerRole::Agent)
    }
}

word_enum! {
    /// When a trial's containers may reach the outside.
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Network {
        Offline = "offline",
        Solution = "solution",
        Online = "online",
    }
}

word_enum! {
    /// How the rewards of several steps become one.
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Strategy {
        Mean = "mean",
        Final = "final",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Step {
    /// The step's name. Absent for a task without `[[steps]]`.
    pub name: Option<String>,
    /// The rewards below which Harbor runs no further step. The host runs all steps anyway, and checks apply this rule.
    pub min_reward: BTreeMap<String, f64>,
    pub stopped: Option<Stopped>,
    /// The step's `workdir/setup.sh`.
    pub setup: Option<Phase>,
    /// All the actions as one phase, with the first exit status that isn't 0. Absent if none ran a command.
    pub solution: Option<Phase>,
    /// The planned actions that started, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<ActionRun>,
    /// The name of the step's footprint, if the plan asked for it and the actions ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub footprint: Option<String>,
    pub tests: Option<Phase>,
    /// The folder that contains the copy of `/logs/verifier`.
    pub verifier: String,
    /// What was in `/logs/verifier` but is not in the copy.
    pub omitted: Vec<Omitted>,
    /// Declared artifacts that did not exist when a separate verifier was to get them.
    pub missing_artifacts: Vec<String>,
    /// What the step's containers showed after the grader, if the plan changed their CPUs, memory, signals or date.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub measured: Vec<Measured>,
}

/// What a program saw in one container. A field is absent if the container didn't show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Measured {
    pub role: ContainerRole,
    /// The CPUs on which it could run, and the number that the task declares, rounded up.
    pub cpus: Option<u32>,
    pub declared_cpus: Option<u32>,
    /// The most memory that the container has used, cached files included.
    pub peak_memory_bytes: Option<u64>,
    /// How far its date was ahead of the engine's.
    pub days_ahead: Option<i64>,
}

/// How one planned action ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ActionRun {
    /// Absent if the action was cut off.
    pub exit_code: Option<i64>,
    pub seconds: f64,
    /// Whether the action ran in another trial, and this trial started from a snapshot of that container.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub from_snapshot: bool,
    /// Whether the action was to place or remove files, and failed for some.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
}

/// One script's run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Phase {
    /// The script's path in the container, or what an action does in words.
    pub script: String,
    /// Absent for the image's own user.
    pub user: Option<String>,
    /// Absent if the script was cut off.
    pub exit_code: Option<i64>,
    /// Whether the kernel killed something in the container because memory ran out.
    pub out_of_memory: bool,
    pub seconds: f64,
    /// The file that contains the script's output.
    pub log: String,
    /// The networks that the environment's containers were on when the script started, as the engine reported them.
    pub networks: Vec<Attachment>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Omitted {
    /// The path below `/logs/verifier`.
    pub path: String,
    pub reason: String,
}
