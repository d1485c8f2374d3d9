//! The steps of one trial: set-up, submission, artifacts, tests.

use std::time::Duration;

use futures_util::future::try_join_all;
use programgen_docker::{Exec, Failure, Result, timed_out};
use programgen_harbor::{NetworkMode, StepPlan, duration};
use programgen_tree::{Entry, Tree, paths};
use programgen_trial::downloads::Stage;
use programgen_trial::{Cause, ContainerRole, Network, Phase, Step};

use super::actions::Solution;
use super::artifacts::{self, empty_folder, empty_open_folder, quote};
use super::grader::{self, TEST_OUTPUT, TEST_SCRIPT, VERIFIER_LOGS};
use super::{Environment, HarborRunner, conditions, uploads};
use crate::evidence::log_of;
use crate::snapshots::Claim;
use crate::{Submission, TrialEvidence, gateway};

/// Harbor sets no limit where a task states none, but a verification has to end.
pub(super) const DEFAULT_AGENT_TIMEOUT: Duration = Duration::from_secs(3600);
pub(super) const MAX_DOWNLOAD_BYTES: u64 = 1 << 30;

/// One step while it runs.
pub(super) struct Steps<'a> {
    pub runner: &'a HarborRunner,
    pub submission: &'a Submission,
    pub plan: &'a StepPlan,
    /// The step's index, from 0.
    pub index: usize,
    pub evidence: &'a mut TrialEvidence,
    pub step: Step,
    /// The step's folder in the trial's evidence.
    pub folder: String,
}

impl<'a> Steps<'a> {
    /// Runs each step until one stops early. Returns an error only if no step could start.
    pub async fn run(runner: &'a HarborRunner, submission: &'a Submission, evidence: &mut TrialEvidence) -> Result<()> {
        // Look for faults that need no container first, since a build may take minutes.
        let plans = &runner.plan.steps;
        let solution = |plan| submission.runs_solution().then(|| Solution::of(runner, plan)).transpose();
        let solutions = plans.iter().map(solution).collect::<Result<Vec<_>>>()?;
        plans.iter().try_for_each(|plan| runner.expand(&plan.verifier.env).map(drop))?;
        let projects: Vec<_> = runner.plan.containers().into_iter().map(|one| runner.project(one)).collect();
        try_join_all(projects).await?;

        let mut claim = if !submission.fresh && !submission.actions.is_empty() && runner.can_snapshot().await? {
            runner.snapshots.claim(submission).await
        } else {
            Claim::default()
        };
        let mut agent = runner.start_agent(submission, evidence.trial.network, claim.start.as_deref()).await?;
        evidence.trial.containers = agent.describe().await?;
        for (index, (plan, solution)) in plans.iter().zip(solutions).enumerate() {
            let folder = if plan.name.is_some() { format!("steps/{}", index + 1) } else { String::new() };
            let step = Step {
                name: plan.name.clone(),
                min_reward: plan.min_reward.clone().unwrap_or_default(),
                verifier: paths::join(&folder, "verifier"),
                ..Default::default()
            };
            let mut current = Steps { runner, submission, plan, index, evidence, step, folder };
            let ended = current.all_phases(&mut agent, solution.as_ref(), std::mem::take(&mut claim)).await;
            let Steps { mut step, folder, .. } = current;
            step.stopped = ended.err().map(|failure| evidence.stop(&folder, failure));
            let stopped = step.stopped.is_some();
            evidence.trial.steps.push(step);
            if stopped {
                break;
            }
        }
        Ok(())
    }

    async fn all_phases(&mut self, agent: &mut Environment, solution: Option<&Solution>, claim: Claim) -> Result<()> {
        let Self { plan, index, .. } = *self;
        let is_last = index + 1 == self.runner.plan.steps.len();
        agent.user.clone_from(&plan.agent.user);
        self.enter(Stage::Environment, &self.runner.plan.environment.config.network);
        if let Some(earlier) = index.checked_sub(1).and_then(|index| self.runner.plan.steps.get(index)) {
            // /logs/artifacts lasts through the steps.
            let mut script = empty_open_folder("/logs/agent");
            if earlier.verifier.separate.is_none() {
                script = format!("{script} && {}", without_shared_verifier());
            }
            agent.tidy("clearing the last step's files", &script).await?;
        }
        if claim.start.is_none() {
            self.set_up(agent).await?;
        }
        Box::pin(self.act(agent, solution, claim)).await?;
        let collected = artifacts::collect(agent, plan, is_last).await?;
        self.step.missing_artifacts.clone_from(&collected.missing);
        let Some(container) = &plan.verifier.separate else {
            self.grade(agent).await?;
            self.measure(agent, ContainerRole::Agent).await;
            return Ok(());
        };
        self.measure(agent, ContainerRole::Agent).await;
        let network = if self.evidence.trial.network == Network::Online { Network::Online } else { Network::Offline };
        self.evidence.sought_network |= self.sought_network(agent).await;
        let mut verifier =
            Environment::start(self.runner, container, ContainerRole::Verifier, self.submission, network, None).await?;
        self.evidence.trial.containers.extend(verifier.describe().await?);
        let folders = [VERIFIER_LOGS, artifacts::DEFAULT_FOLDER].map(empty_open_folder);
        verifier.tidy("clearing the verifier's folders", &folders.join(" && ")).await?;
        collected.restore(&verifier).await?;
        self.grade(&mut verifier).await?;
        self.measure(&verifier, ContainerRole::Verifier).await;
        Ok(())
    }

    async fn measure(&mut self, environment: &Environment, role: ContainerRole) {
        self.step.measured.extend(conditions::measure(&self.submission.conditions, environment.main(), role).await);
    }

    async fn set_up(&mut self, agent: &Environment) -> Result<()> {
        if let Some(folder) = &self.plan.workdir_upload {
            agent.upload_to_workdir(&self.runner.task.subtree(folder)?).await?;
        }
        if self.plan.setup.is_some() {
            let script = format!("{}/setup.sh", agent.workdir().trim_end_matches('/'));
            let exec = agent.bash(&format!("bash {}", quote(&script))).timeout(DEFAULT_AGENT_TIMEOUT);
            let (phase, ended) = self.phase(agent, &script, exec, "setup.log").await;
            let code = self.step.setup.insert(phase).exit_code;
            ended?;
            if let Some(code) = code.filter(|code| *code != 0) {
                return Err(Failure::new(Cause::SetupFailed, format!("setup.sh exited with status {code}")));
            }
        }
        agent.check_health(self.plan.healthcheck.as_ref()).await
    }

    async fn grade(&mut self, environment: &mut Environment) -> Result<()> {
        let plan = &self.plan.verifier;
        if self.plan.name.is_some() && plan.separate.is_none() {
            environment.tidy("clearing the verifier's folders", &without_shared_verifier()).await?;
        }
        for folder in &plan.uploads {
            environment.main().upload(&uploads::selected(&self.runner.task, folder)?, "/tests").await?;
        }
        let is_root = grader::is_root(plan.user.as_deref(), environment.main());
        if !is_root {
            environment.tidy(grader::PREPARING, &grader::preparation()).await?;
        }
        environment
            .set_online(self.evidence.trial.network == Network::Online && plan.network.mode != NetworkMode::NoNetwork)
            .await?;
        environment.user.clone_from(&plan.user);
        self.enter(Stage::Verifier, &plan.network);
        let exec = environment.bash(&grader::command(is_root, self.watches_network()));
        let conditions = &self.submission.conditions;
        let env = conditions::with_clock(conditions, environment.main(), self.runner.expand(&plan.env)?);
        let shorter = conditions.max_test_seconds.map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
        let exec = Exec { env, ..exec }.timeout(duration(plan.timeout_sec).min(shorter));
        let (phase, ended) = self.phase(environment, TEST_SCRIPT, exec, "tests.log").await;
        let log = phase.log.clone();
        let reported = grader::take_report(self.evidence.files.entry(log.clone()).or_default())?;
        self.step.tests = Some(phase);
        let files = environment.main().download_folder(VERIFIER_LOGS, MAX_DOWNLOAD_BYTES).await;
        self.evidence.sought_network |= match reported {
            Some(sought) => sought,
            None => self.sought_network(environment).await,
        };
        let is_reward = |entry: &Entry| entry.path.starts_with("reward.") && entry.size > 0;
        let has_reward = files.iter().flatten().any(|files| files.entries().any(is_reward));
        let ended =
            if has_reward || ended.is_err() { ended } else { environment.main().require_room(VERIFIER_LOGS).await };
        ended.and(files.and_then(|files| {
            let files = files.unwrap_or_else(Tree::empty);
            self.prepend(&log, &files, TEST_OUTPUT)?;
            self.step.omitted =
                self.evidence.keep(&self.step.verifier, &files.select("", |entry| entry.path != TEST_OUTPUT)?)?;
            Ok(())
        }))
    }

    /// Makes the trial's downloads follow the task's policy for this stage.
    pub fn enter(&self, stage: Stage, network: &programgen_harbor::Network) {
        self.submission.downloads.iter().for_each(|session| session.enter(stage, network));
    }

    fn watches_network(&self) -> bool {
        self.runner.options.watch_network && self.submission.downloads.is_none()
    }

    async fn sought_network(&self, environment: &Environment) -> bool {
        self.watches_network() && gateway::sought_network(environment.main()).await
    }

    /// Runs a script. Returns its phase for `trial.json` even if the script did not end.
    pub async fn phase(
        &mut self,
        environment: &Environment,
        script: &str,
        exec: Exec,
        log: &str,
    ) -> (Phase, Result<()>) {
        self.runner.say(&match &self.plan.name {
            Some(step) => format!("running {script} of the step {step}"),
            None => format!("running {script}"),
        });
        let log = paths::join(&self.folder, log);
        let mut phase = Phase { script: script.into(), user: exec.user.clone(), log, ..Default::default() };
        let main = environment.main();
        let limit = exec.timeout;
        let mut printed = Vec::new();
        let ended = async {
            phase.networks = environment.networks().await?;
            let output = main.exec(exec).await?;
            phase.seconds = (output.elapsed.as_secs_f64() * 1e3).round() / 1e3;
            (phase.exit_code, printed) = (output.exit_code, output.combined());
            match output.exit_code {
                None => main.kill().await.and(Err(timed_out(script, limit))),
                Some(_) => environment.require_left_alone().await,
            }
        };
        let ended = ended.await;
        phase.out_of_memory = main.ran_out_of_memory();
        self.evidence.files.insert(phase.log.clone(), printed);
        (phase, ended)
    }

    /// Puts a script's own output before what the shell around it printed.
    pub fn prepend(&mut self, log: &str, files: &Tree, path: &str) -> Result<()> {
        self.evidence.files.entry(log.to_owned()).or_default().splice(..0, log_of(files, path)?);
        Ok(())
    }
}

/// A command that removes what a verifier leaves in the agent's container.
fn without_shared_verifier() -> String {
    format!("{} && {}", empty_folder("/tests"), empty_open_folder(VERIFIER_LOGS))
}
