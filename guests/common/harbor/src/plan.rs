//! The trial that Harbor would run: effective values and the task's paths, step by step.

use serde::Serialize;

use crate::{
    Artifact, CollectHook, Environment, Healthcheck, MinReward, Network, RewardStrategy, Step, TaskConfig, Variables,
    VerifierMode, artifacts,
};

/// Harbor's plan for a task. Its paths are relative to the task.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Plan {
    /// Where the agent works, through all steps.
    pub environment: Container,
    /// Never empty: a single-step task has one step, with no name.
    pub steps: Vec<StepPlan>,
    pub reward_strategy: RewardStrategy,
}

/// How to start a container.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Container {
    pub config: Environment,
    /// The build context, and the folder of the Compose project.
    pub folder: String,
    pub image: ImageSource,
    /// The Compose file that adds sidecars and changes the service `main`.
    pub compose: Option<String>,
    /// Whether the folder's files are uploaded to the working directory after the start.
    pub upload_folder: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageSource {
    Prebuilt(String),
    /// The path of the Dockerfile.
    Dockerfile(String),
    /// There is no image and no Dockerfile, so only a Compose file could say how `main` is made.
    Undefined,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StepPlan {
    pub name: Option<String>,
    pub instruction: String,
    /// A folder that is uploaded to the working directory before the step.
    pub workdir_upload: Option<String>,
    /// The `setup.sh` in that folder, which then runs under `bash` as the agent's user.
    pub setup: Option<String>,
    /// Runs after the setup. The environment's own health check has run at its start.
    pub healthcheck: Option<Healthcheck>,
    pub agent: AgentPlan,
    pub solution: SolutionPlan,
    /// `/logs/artifacts`, the task's artifacts and the step's.
    pub artifacts: Vec<Artifact>,
    pub verifier: VerifierPlan,
    pub min_reward: Option<MinReward>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AgentPlan {
    /// `None` means no limit.
    pub timeout_sec: Option<f64>,
    pub user: Option<String>,
    pub network: Network,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SolutionPlan {
    /// Uploaded to `/solution`. It need not exist.
    pub folder: String,
    /// The script in that folder, if there is one.
    pub script: Option<String>,
    pub env: Variables,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct VerifierPlan {
    pub timeout_sec: f64,
    pub user: Option<String>,
    pub env: Variables,
    pub network: Network,
    /// The verifier's own container; `None` if it shares the agent's.
    pub separate: Option<Container>,
    /// Whether the verifier's image contains `/tests` itself, so that nothing is uploaded.
    pub bundled_tests: bool,
    /// The folders that are laid over `/tests`, in order.
    pub uploads: Vec<String>,
    /// The task's file that becomes `/tests/test.sh`. With bundled tests, the file that the image presumably copied.
    pub script: Option<String>,
    pub collect: Vec<CollectHook>,
}

impl Plan {
    /// The agent's container, then each different container of a verifier.
    pub fn containers(&self) -> Vec<&Container> {
        let mut containers = vec![&self.environment];
        for container in self.steps.iter().filter_map(|step| step.verifier.separate.as_ref()) {
            if !containers.contains(&container) {
                containers.push(container);
            }
        }
        containers
    }
}

impl TaskConfig {
    /// `exists` says whether a path of the task leads, after links, to a file or a folder.
    pub fn plan(&self, exists: &dyn Fn(&str) -> bool) -> Plan {
        let planner = Planner { task: self, exists };
        let steps = match self.steps.as_slice() {
            [] => vec![planner.step(None)],
            steps => steps.iter().map(|step| planner.step(Some(step))).collect(),
        };
        let environment = planner.container(self.environment.clone(), "environment", true);
        Plan { environment, steps, reward_strategy: self.multi_step_reward_strategy }
    }
}

struct Planner<'a> {
    task: &'a TaskConfig,
    exists: &'a dyn Fn(&str) -> bool,
}

impl Planner<'_> {
    fn find(&self, folder: &str, name: &str) -> Option<String> {
        Some(format!("{folder}/{name}")).filter(|path| (self.exists)(path))
    }

    fn container(&self, config: Environment, folder: &str, may_upload: bool) -> Container {
        let dockerfile = self.find(folder, "Dockerfile");
        let compose = self.find(folder, "docker-compose.yaml");
        let bare = config.docker_image.is_some() && dockerfile.is_none() && compose.is_none();
        let image = config.docker_image.clone().map(ImageSource::Prebuilt).or(dockerfile.map(ImageSource::Dockerfile));
        Container {
            config,
            folder: folder.to_owned(),
            image: image.unwrap_or(ImageSource::Undefined),
            compose,
            upload_folder: may_upload && bare && (self.exists)(folder),
        }
    }

    fn step(&self, step: Option<&Step>) -> StepPlan {
        let task = self.task;
        let os = self.task.environment.os();
        let folder = step.map(|step| format!("steps/{}", step.name));
        let own = |name: &str| self.find(folder.as_deref()?, name);
        let agents = || step.map(|step| &step.agent).into_iter().chain([&task.agent]);
        let solution = own("solution").unwrap_or_else(|| "solution".into());
        let listed = task.artifacts.iter().chain(step.into_iter().flat_map(|step| &step.artifacts));
        StepPlan {
            name: step.map(|step| step.name.clone()),
            instruction: folder.as_ref().map_or("instruction.md".into(), |folder| format!("{folder}/instruction.md")),
            workdir_upload: own("workdir"),
            setup: own("workdir/setup.sh"),
            healthcheck: step.and_then(|step| step.healthcheck.clone()),
            agent: AgentPlan {
                timeout_sec: agents().find_map(|agent| agent.timeout_sec),
                user: agents().find_map(|agent| agent.user.clone()),
                network: agents().find_map(|agent| agent.network.as_ref()).unwrap_or(&task.environment.network).clone(),
            },
            solution: SolutionPlan {
                script: self.find(&solution, &os.script("solve")),
                folder: solution,
                env: task.solution.env.clone(),
            },
            artifacts: artifacts::with_default(listed.cloned(), os),
            verifier: self.verifier(step),
            min_reward: step.and_then(|step| step.min_reward.clone()),
        }
    }

    fn verifier(&self, step: Option<&Step>) -> VerifierPlan {
        let task = self.task;
        // The step's table and folder come first, then the task's.
        let own = step.map(|step| (&step.verifier, format!("steps/{}/tests", step.name)));
        let levels: Vec<_> = own.into_iter().chain([(&task.verifier, "tests".to_owned())]).collect();
        let tables = || levels.iter().map(|(table, _)| *table);
        let folders = || levels.iter().map(|(_, folder)| folder);

        let is_separate = tables().find_map(|table| table.mode()) == Some(VerifierMode::Separate);
        let config = tables().find_map(|table| table.environment.as_ref()).unwrap_or(&task.environment);
        let bundled = levels.iter().filter(|_| is_separate).find_map(|(table, folder)| {
            let docker_image = table.environment.as_ref().and_then(|own| own.docker_image.clone());
            let container = self.container(Environment { docker_image, ..config.clone() }, folder, false);
            (container.image != ImageSource::Undefined || container.compose.is_some()).then_some(container)
        });
        let bundled_tests = bundled.is_some();
        let separate = bundled.or_else(|| {
            let docker_image = task.environment.docker_image.clone();
            let stated_os = config.stated_os.or(task.environment.stated_os);
            is_separate
                .then(|| self.container(Environment { docker_image, stated_os, ..config.clone() }, "environment", true))
        });
        let environment = separate.as_ref().map_or(&task.environment, |container| &container.config);
        VerifierPlan {
            // Harbor gives a step's table the default of 600, so the task's time-out never reaches a step.
            timeout_sec: step.map_or(&task.verifier, |step| &step.verifier).timeout_sec,
            user: tables().find_map(|table| table.user.clone()),
            env: tables().rev().flat_map(|table| table.env.clone()).collect(),
            network: tables().find_map(|table| table.network.as_ref()).unwrap_or(&environment.network).clone(),
            bundled_tests,
            uploads: folders().rev().filter(|folder| !bundled_tests && (self.exists)(folder)).cloned().collect(),
            script: folders().find_map(|folder| self.find(folder, &environment.os().script("test"))),
            collect: tables().rev().flat_map(|table| table.collect.clone()).collect(),
            separate,
        }
    }
}
