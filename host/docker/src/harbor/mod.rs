//! Runs a Harbor task as Harbor does, but offline and with nothing of the host in reach.

mod artifacts;
mod environment;
mod own_address;
mod project;
mod startup;
mod steps;
mod uploads;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use programgen_harbor::{CONFIG_FILE, Plan, RewardStrategy, TaskConfig, Variables, template};
use programgen_tree::Tree;
use programgen_trial::{Network, Role, Strategy};
use tokio::sync::OnceCell;

pub use self::environment::Environment;
use self::project::Project;
use self::steps::Steps;
use crate::{Bases, Engine, Failure, Image, Result, Run};

/// Where [`Work::Script`]'s files go.
pub const SUBMISSION_FOLDER: &str = "/submission";

/// What the auditor, and never the task, may change about its trials.
#[derive(Clone, Default)]
pub struct Options {
    /// The only values that a task's `${VAR}` can take.
    pub env: BTreeMap<String, String>,
    pub build_args: BTreeMap<String, String>,
    /// Stands in for the agent's image.
    pub image: Option<String>,
    /// Stands in for the task's solution. For a step, its folder of that name is tried first.
    pub solution: Option<Tree>,
    pub allow_network: bool,
    /// The solution's phase is online.
    pub solution_network: bool,
    /// Leave built images in the engine for later runs.
    pub cache_images: bool,
    /// Run every step of a build, whatever is cached.
    pub rebuild: bool,
    /// Hears what a trial is about to wait for.
    pub progress: Option<Progress>,
}

pub type Progress = Arc<dyn Fn(&str) + Send + Sync>;

/// What stands in for an agent.
#[derive(Clone)]
pub struct Submission {
    pub work: Work,
    /// Mounted read-only in this trial's agent and verifier containers, and in no sidecar.
    pub mount: Option<Provided>,
}

#[derive(Clone)]
pub enum Work {
    Nothing,
    /// The task's solution, or [`Options::solution`].
    Solution,
    /// The files go to [`SUBMISSION_FOLDER`], and in each step this one of them runs as the agent's user.
    Script {
        files: Tree,
        script: String,
    },
}

#[derive(Clone)]
pub struct Provided {
    pub files: Tree,
    pub target: String,
}

impl From<Work> for Submission {
    fn from(work: Work) -> Self {
        Self { work, mount: None }
    }
}

impl Failure {
    /// Adds what Harbor does in the same case, where programgen differs on purpose.
    fn unlike_harbor(self, harbor_does: &str) -> Self {
        let message =
            format!("{self}; Harbor {harbor_does}, but the cause may be this machine, so programgen does not");
        Self { message, ..self }
    }
}

/// One task on one engine. Its trials share its images, which it holds until it drops.
pub struct Runner {
    engine: Engine,
    task: Tree,
    plan: Plan,
    options: Options,
    /// One for each of the plan's containers, so the agent's is first.
    projects: Vec<OnceCell<Result<Project>>>,
    bases: Mutex<Bases>,
    asks_for_address: OnceLock<bool>,
}

impl Runner {
    pub fn new(engine: Engine, task: Tree, options: Options) -> Result<Self> {
        let config =
            TaskConfig::parse(&task.read(CONFIG_FILE)?).map_err(|error| Failure::invalid(error.to_string()))?;
        let plan = config.plan(&|path| task.stat(path, true).is_ok());
        let projects = plan.containers().iter().map(|_| OnceCell::new()).collect();
        Ok(Self { engine, task, plan, options, projects, bases: Mutex::default(), asks_for_address: OnceLock::new() })
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The outside images that its builds and containers have asked for so far.
    pub fn bases(&self) -> MutexGuard<'_, Bases> {
        self.bases.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The image in which the agent works, built or pulled on first use.
    pub async fn agent_image(&self) -> Result<Image> {
        Ok(self.project(&self.plan.environment).await?.main()?.image.clone())
    }

    /// The agent's user, unless a step names one, and its working directory.
    pub async fn agent_defaults(&self) -> Result<(String, String)> {
        let main = self.project(&self.plan.environment).await?.main()?;
        let stated = self.plan.environment.config.workdir.as_ref().filter(|workdir| !workdir.is_empty());
        let workdir = stated.or(main.service.workdir.as_ref()).unwrap_or(&main.image.workdir);
        Ok((main.service.user.as_ref().unwrap_or(&main.image.user).clone(), workdir.clone()))
    }

    /// A fresh environment as an agent would find it: sidecars up, entrypoints run, health checks passed, and offline.
    pub async fn start(&self, mount: Option<&Provided>) -> Result<Environment> {
        let network = if self.options.allow_network { Network::Online } else { Network::Offline };
        self.start_agent(mount, network).await
    }

    /// Runs a whole trial in fresh containers. Whatever goes wrong is part of the answer.
    pub async fn run(&self, submission: &Submission) -> Run {
        let mut run = Run::default();
        run.trial.engine = Some(self.engine.version().to_string());
        run.trial.network = match submission.work {
            _ if self.options.allow_network => Network::Online,
            Work::Solution if self.options.solution_network => Network::Solution,
            _ => Network::Offline,
        };
        run.trial.strategy = match self.plan.reward_strategy {
            RewardStrategy::Mean => Strategy::Mean,
            RewardStrategy::Final => Strategy::Final,
        };
        if let Err(failure) = Box::pin(Steps::run(self, submission, &mut run)).await {
            run.trial.stopped = Some(run.stop("", failure));
        }
        run
    }

    async fn start_agent(&self, mount: Option<&Provided>, network: Network) -> Result<Environment> {
        let container = &self.plan.environment;
        let mut environment = Environment::start(self, container, Role::Agent, mount, network).await?;
        environment.check_health(container.config.healthcheck.as_ref()).await?;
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
