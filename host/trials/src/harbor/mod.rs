//! Runs a Harbor task as Harbor does, but offline and without access to the host.

mod actions;
mod artifacts;
mod conditions;
mod environment;
mod grader;
mod own_address;
mod project;
mod scripts;
mod specs;
mod startup;
mod steps;
mod uploads;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use futures_util::future::LocalBoxFuture;
use programgen_docker::{Bases, Engine, Failure, Result};
use programgen_downloads::Session;
use programgen_harbor::{CONFIG_FILE, Plan, RewardStrategy, TaskConfig, Variables, template};
use programgen_tree::Tree;
use programgen_trial::{ContainerRole, Network, Strategy};
use tokio::sync::OnceCell;

pub use self::environment::Environment;
use self::project::Project;
use self::steps::Steps;
use crate::footprint::Store;
use crate::gateway::TrustStores;
use crate::snapshots::{Snapshot, Snapshots};
use crate::{Action, Agent, Halted, Runner, Submission, TrialEvidence};

/// Signs that a task uses what a snapshot doesn't keep: ACLs, extended attributes, or the container's address.
const NOT_IN_AN_IMAGE: &[&str] = &[
    "setfacl",
    "setfattr",
    "setxattr",
    "chattr",
    "hostname -i",
    "--ip-address",
    "ifconfig",
    "ip addr",
    "gethostbyname",
];

/// The auditor's choices about how trials run. A task can't change them.
#[derive(Clone, Default)]
pub struct Options {
    /// The only values that a task's `${VAR}` can take.
    pub env: BTreeMap<String, String>,
    pub build_args: BTreeMap<String, String>,
    /// This image replaces the agent's image.
    pub image: Option<String>,
    /// These files replace the task's solution. A step uses the subfolder with its name, if there is one.
    pub solution: Option<Tree>,
    /// Like `solution`, but only for the steps that have none.
    pub outside_solution: Option<Tree>,
    pub allow_network: bool,
    /// Whether to notice that an offline trial tries to reach the network.
    pub watch_network: bool,
    /// Whether the solution runs online.
    pub solution_network: bool,
    /// Leave built images in the engine for later runs.
    pub cache_images: bool,
    /// Run every step of a build, whatever is cached.
    pub rebuild: bool,
    /// Is called with a description of each slow stage as it starts.
    pub progress: Option<Progress>,
}

pub type Progress = Arc<dyn Fn(&str) + Send + Sync>;

/// Adds to a failure's message what Harbor would do instead. Use it where programgen differs on purpose.
fn unlike_harbor(failure: Failure, harbor_does: &str) -> Failure {
    let message = format!("{failure}; Harbor {harbor_does}, but the cause may be this machine, so programgen does not");
    Failure { message, ..failure }
}

/// Runs a task by Harbor's lifecycle. Its images and snapshots stay in the engine until it drops.
pub struct HarborRunner {
    engine: Engine,
    task: Tree,
    plan: Plan,
    options: Options,
    /// One project for each of the plan's containers, in the same order. The agent's is first.
    projects: Vec<OnceCell<Result<Project>>>,
    bases: Mutex<Bases>,
    snapshots: Snapshots,
    asks_for_address: OnceLock<bool>,
    needs_more_than_files: OnceLock<bool>,
    store: Store,
    trust: TrustStores,
}

impl HarborRunner {
    pub fn new(engine: Engine, task: Tree, options: Options) -> Result<Self> {
        let config =
            TaskConfig::parse(&task.read(CONFIG_FILE)?).map_err(|error| Failure::invalid(error.to_string()))?;
        let plan = config.plan(&|path| task.stat(path, true).is_ok());
        let projects = plan.containers().iter().map(|_| OnceCell::new()).collect();
        Ok(Self {
            engine,
            task,
            plan,
            options,
            projects,
            bases: Mutex::default(),
            snapshots: Snapshots::default(),
            asks_for_address: OnceLock::new(),
            needs_more_than_files: OnceLock::new(),
            store: Store::default(),
            trust: TrustStores::default(),
        })
    }

    fn asked_for(&self) -> MutexGuard<'_, Bases> {
        self.bases.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Decides when a trial's containers are online.
    ///
    /// A planned action must never reach the solution's network. So the solution is online only if no planned action
    /// runs before it.
    fn network(&self, actions: &[Action]) -> Network {
        let solution_leads = match actions {
            [Action::Solution, rest @ ..] => rest.is_empty() || self.plan.steps.len() == 1,
            _ => false,
        };
        match solution_leads && self.options.solution_network {
            _ if self.options.allow_network => Network::Online,
            true => Network::Solution,
            false => Network::Offline,
        }
    }

    /// Whether trials may share snapshots. The task must have one step and one container that only waits for commands.
    async fn can_snapshot(&self) -> Result<bool> {
        let is_idle = match self.project(&self.plan.environment).await?.members.as_slice() {
            [main] => !main.runs_a_program() && !main.has_health_check(),
            _ => false,
        };
        let needs_more_than_files =
            || *self.needs_more_than_files.get_or_init(|| scripts::mention_any(&self.task, NOT_IN_AN_IMAGE));
        Ok(is_idle && self.plan.steps.len() == 1 && !needs_more_than_files())
    }

    async fn start_agent(
        &self,
        submission: &Submission,
        network: Network,
        from: Option<&Snapshot>,
    ) -> Result<Environment> {
        let container = &self.plan.environment;
        let mut environment =
            Environment::start(self, container, ContainerRole::Agent, submission, network, from).await?;
        if from.is_none() {
            environment.check_health(container.config.healthcheck.as_ref()).await?;
        }
        environment.user = self.plan.steps.first().and_then(|step| step.agent.user.clone());
        Ok(environment)
    }

    async fn project(&self, container: &programgen_harbor::Container) -> Result<&Project> {
        let mut known = self.plan.containers().into_iter().zip(&self.projects);
        let (_, cell) =
            known.find(|(one, _)| *one == container).ok_or_else(|| Failure::invalid("no such container"))?;
        cell.get_or_init(|| Box::pin(Project::prepare(self, container))).await.as_ref().map_err(Clone::clone)
    }

    fn asks_for_address(&self) -> bool {
        *self.asks_for_address.get_or_init(|| own_address::is_asked_for(&self.task))
    }

    fn expand(&self, variables: &Variables) -> Result<Variables> {
        template::expand(variables, |name| self.options.env.get(name).cloned())
            .map_err(|names| Failure::missing_variables(&names))
    }

    fn say(&self, doing: &str) {
        if let Some(progress) = &self.options.progress {
            progress(doing);
        }
    }
}

impl Runner for HarborRunner {
    fn agent(&self) -> LocalBoxFuture<'_, Result<Agent>> {
        Box::pin(async {
            let main = self.project(&self.plan.environment).await?.main()?;
            let stated = self.plan.environment.config.workdir.as_ref().filter(|workdir| !workdir.is_empty());
            let workdir = stated.or(main.service.workdir.as_ref()).unwrap_or(&main.image.workdir);
            let usual_user = main.service.user.as_ref().unwrap_or(&main.image.user);
            let users = self.plan.steps.iter().map(|step| step.agent.user.as_ref().unwrap_or(usual_user).clone());
            Ok(Agent { image: main.image.clone(), users: users.collect(), workdir: workdir.clone() })
        })
    }

    fn start(&self) -> LocalBoxFuture<'_, Result<Environment>> {
        Box::pin(async { self.start_agent(&Submission::default(), self.network(&[]), None).await })
    }

    fn start_and_halt(&self, downloads: Option<Session>) -> LocalBoxFuture<'_, Result<Option<Halted>>> {
        Box::pin(async {
            let container = &self.plan.environment;
            let step = self.plan.steps.first();
            let has_setup = step.is_some_and(|step| step.setup.is_some());
            let runs_something = has_setup
                || container.compose.is_some()
                || container.config.healthcheck.is_some()
                || !self.agent().await?.image.entrypoint.is_empty();
            if !runs_something {
                return Ok(None);
            }
            let untouched = Submission { downloads, ..Submission::default() };
            let environment = self.start_agent(&untouched, self.network(&[]), None).await?;
            if let Some(folder) = step.and_then(|step| step.workdir_upload.as_ref()) {
                environment.upload_to_workdir(&self.task.subtree(folder)?).await?;
            }
            if has_setup {
                let mut setup = environment.bash(r#"bash "$0/setup.sh""#).timeout(steps::DEFAULT_AGENT_TIMEOUT);
                setup.command.push(environment.workdir().trim_end_matches('/').into());
                environment.main().require("setup.sh", setup).await?;
            }
            Halted::of(environment).await.map(Some)
        })
    }

    fn expect(&self, submission: &Submission) {
        self.snapshots.expect(submission);
    }

    fn run<'a>(&'a self, submission: &'a Submission) -> LocalBoxFuture<'a, TrialEvidence> {
        Box::pin(async {
            let mut evidence = TrialEvidence::default();
            evidence.trial.engine = Some(self.engine.version().to_string());
            evidence.trial.network = self.network(&submission.actions);
            evidence.trial.strategy = match self.plan.reward_strategy {
                RewardStrategy::Mean => Strategy::Mean,
                RewardStrategy::Final => Strategy::Final,
            };
            if let Err(failure) = Box::pin(Steps::run(self, submission, &mut evidence)).await {
                evidence.trial.stopped = Some(evidence.stop("", failure));
            }
            evidence
        })
    }

    fn bases(&self) -> Bases {
        self.asked_for().clone()
    }
}
