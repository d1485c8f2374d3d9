//! What is kept of a control run. The host writes it and checks read it; it holds observations, never a verdict.
//!
//! ```text
//! raw/controls/NAME/
//!   trial.json      a [`Trial`]; its paths start from this folder
//!   build.log       only if a build failed
//!   solution.log    what the submission printed
//!   tests.log       what tests/test.sh printed (Harbor's test-stdout.txt)
//!   verifier/       the rest of /logs/verifier
//!   steps/N/        the same three, for step N (from 1) of a multi-step task
//! ```

mod container;
pub mod image;
mod stopped;

use std::collections::BTreeMap;

pub use container::{Attachment, Built, Container, Mount, MountKind, Role};
use programgen_model::word_enum;
use serde::{Deserialize, Serialize};
pub use stopped::{Cause, Stopped, is_fault_of_image};

pub const SCHEMA: &str = "programgen.trial/1";
pub const TRIAL_FILE: &str = "trial.json";

/// Where the evidence keeps a control.
pub fn folder(control: &str) -> String {
    format!("raw/controls/{control}")
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    pub schema: String,
    /// Why no step could start. What ends a step early is in that step.
    pub stopped: Option<Stopped>,
    /// The engine's name and version, such as `Docker 28.5.2`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// What the run asked for. What it got is in `containers` and in each phase.
    pub network: Network,
    pub containers: Vec<Container>,
    /// The steps that started, in order; one for a task without `[[steps]]`. None follows a step that stopped.
    pub steps: Vec<Step>,
    pub strategy: Strategy,
}

impl Default for Trial {
    fn default() -> Self {
        Self {
            schema: SCHEMA.into(),
            stopped: None,
            engine: None,
            network: Network::Offline,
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
        self.containers.iter().find(|container| container.role == Role::Agent)
    }
}

word_enum! {
    /// When a trial's containers may reach the outside.
    pub enum Network {
        Offline = "offline",
        Solution = "solution",
        Online = "online",
    }
}

word_enum! {
    /// How the rewards of several steps become one.
    pub enum Strategy {
        Mean = "mean",
        Final = "final",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// Absent for a task without `[[steps]]`.
    pub name: Option<String>,
    /// The rewards below which Harbor runs no further step. The host runs them all, and checks apply this.
    pub min_reward: BTreeMap<String, f64>,
    pub stopped: Option<Stopped>,
    /// The step's `workdir/setup.sh`.
    pub setup: Option<Phase>,
    /// The submission. Absent if it was to do nothing.
    pub solution: Option<Phase>,
    pub tests: Option<Phase>,
    /// The folder that holds the copy of `/logs/verifier`.
    pub verifier: String,
    /// What was in `/logs/verifier` but is not in the copy.
    pub omitted: Vec<Omitted>,
    /// Declared artifacts that did not exist when a separate verifier was to get them.
    pub missing_artifacts: Vec<String>,
}

/// One script's run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Phase {
    /// The script's path in the container.
    pub script: String,
    /// Absent for the image's own user.
    pub user: Option<String>,
    /// Absent if it was cut off.
    pub exit_code: Option<i64>,
    /// The kernel killed something in the container for want of memory.
    pub out_of_memory: bool,
    pub seconds: f64,
    /// The file that holds its output.
    pub log: String,
    /// The networks that its environment's containers were on when it started, as the engine reported them.
    pub networks: Vec<Attachment>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Omitted {
    /// From `/logs/verifier`.
    pub path: String,
    pub reason: String,
}
