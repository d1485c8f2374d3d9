//! Runs a submission's actions in one step, takes snapshots between them, and captures their footprint.

use std::sync::Arc;

use programgen_docker::{Capped, Container, Exec, Failure, MAX_LOG_BYTES, Parcel, Result};
use programgen_downloads::Session;
use programgen_harbor::{NetworkMode, StepPlan, Variables, duration};
use programgen_tree::{Tree, paths};
use programgen_trial::downloads::Stage;
use programgen_trial::{ActionRun, Cause, Network, Phase};

use super::steps::{DEFAULT_AGENT_TIMEOUT, MAX_DOWNLOAD_BYTES, Steps};
use super::{Environment, HarborRunner, conditions, startup, unlike_harbor, uploads};
use crate::footprint::Tracker;
use crate::snapshots::{Claim, Slot, Snapshot};
use crate::{Action, placing};

const SOLUTION_FOLDER: &str = "/solution";
const SOLVE_SCRIPT: &str = "solve.sh";
const SOLUTION_OUTPUT: &str = "/logs/agent/oracle.txt";
const ACTION_OUTPUT: &str = "/logs/agent/action.txt";
const LOG: &str = "solution.log";

/// Prints the state that an image can't carry, because the engine makes it anew for each container.
const OUTSIDE_THE_IMAGE: &str = r#"shopt -s dotglob; echo /dev/* /dev/shm/* /dev/mqueue/*
for file in /etc/hosts /etc/hostname /etc/resolv.conf /proc/sysvipc/*; do echo "$(<"$file")"; done"#;

/// The solution of one step.
pub(super) struct Solution {
    files: Tree,
    env: Variables,
}

impl Solution {
    pub fn of(runner: &HarborRunner, plan: &StepPlan) -> Result<Self> {
        let of_step = |files: &Tree| plan.name.as_deref().filter(|step| files.is_dir(step)).unwrap_or_default();
        let (whole, folder, place) = match (&runner.options.solution, &runner.options.outside_solution) {
            (Some(files), _) => (files, of_step(files), "the folder given to --solution"),
            (None, Some(files)) if plan.solution.script.is_none() => {
                (files, of_step(files), "the task's folder in --solutions")
            }
            _ => (&runner.task, plan.solution.folder.as_str(), plan.solution.folder.as_str()),
        };
        let files = whole.is_dir(folder).then(|| uploads::selected(whole, folder)).transpose()?;
        let Some(files) = files.filter(|files| files.get(SOLVE_SCRIPT).is_some()) else {
            let message = format!("there is no {SOLVE_SCRIPT} in {place}; supply one with --solutions DIR");
            return Err(Failure::new(Cause::NoSolution, message));
        };
        Ok(Self { files, env: runner.expand(&plan.solution.env)? })
    }
}

/// A command that the agent runs.
struct Command<'a> {
    /// The command's name in messages.
    title: &'a str,
    script: &'a str,
    output: &'a str,
    env: Variables,
}

impl Steps<'_> {
    /// Runs the submission's actions. A trial that starts from a snapshot skips the actions that the snapshot covers.
    pub(super) async fn act(
        &mut self,
        agent: &mut Environment,
        solution: Option<&Solution>,
        mut claim: Claim,
    ) -> Result<()> {
        let takes_snapshots = !claim.to_take.is_empty();
        let tracker = match &claim.start {
            Some(snapshot) => Some(self.resume(snapshot)),
            None if self.submission.footprint || takes_snapshots => Some(Tracker::begin(agent.main()).await),
            None => None,
        };
        let at_start = if takes_snapshots { outside_the_image(agent.main()).await } else { None };

        // A snapshot after the last action has listed the changes already, and nothing still runs to add to them.
        let mut listed_at_end = None;

        self.enter(Stage::Agent, &self.plan.agent.network);
        for (index, action) in self.submission.actions.iter().enumerate().skip(self.step.actions.len()) {
            let only_step = self.submission.steps.get(index).copied().or(self.submission.conditions.only_step);
            let is_for_another_step = only_step.is_some_and(|step| step != self.index);
            if is_for_another_step && !matches!(action, Action::Solution) {
                continue;
            }
            let may_go_online = match self.evidence.trial.network {
                Network::Solution => index == 0,
                network => network == Network::Online,
            };
            self.set_online(agent, may_go_online && self.plan.agent.network.mode != NetworkMode::NoNetwork).await?;
            self.perform(agent, action, solution).await?;
            if let Some(run) = self.step.actions.last_mut() {
                run.incomplete = action.is_on_files() && run.exit_code != Some(0);
            }
            if self.evidence.trial.network == Network::Solution {
                self.set_online(agent, false).await?;
            }
            if let Some((mut slot, tracker)) = claim.to_take.remove(&(index + 1)).zip(tracker.clone()) {
                let snapshot = self.snapshot(agent.main(), at_start.as_deref(), tracker).await;
                let is_at_end = index + 1 == self.submission.actions.len();
                listed_at_end = snapshot.as_ref().filter(|_| is_at_end).map(|snapshot| snapshot.tracker.clone());
                *slot = snapshot.map_or(Slot::Impossible, |snapshot| Slot::Taken(Arc::new(snapshot)));
            }
        }
        if let Some(tracker) = tracker.filter(|_| self.submission.footprint) {
            let tracker = match listed_at_end {
                Some(listed) => listed,
                None => Tracker::with_changes(tracker, agent.main()).await,
            };
            let uploaded = solution.map(|solution| &solution.files);
            let captured = Tracker::capture(tracker, agent.main(), &self.runner.store, self.index, uploaded).await;
            self.evidence.footprints.push(captured);
        }
        Ok(())
    }

    async fn set_online(&self, agent: &mut Environment, online: bool) -> Result<()> {
        self.submission.downloads.iter().for_each(|session| session.set_online(online));
        agent.set_online(online).await
    }

    async fn perform(&mut self, agent: &Environment, action: &Action, solution: Option<&Solution>) -> Result<()> {
        let planned = |title, script| Command { title, script, output: ACTION_OUTPUT, env: Variables::new() };
        match action {
            Action::Solution => {
                let Solution { files, env } =
                    solution.ok_or_else(|| Failure::new(Cause::NoSolution, "there is no solution"))?;
                agent.main().deliver(Parcel::new(files.clone(), SOLUTION_FOLDER).with_executable(SOLVE_SCRIPT)).await?;
                let path = paths::join(SOLUTION_FOLDER, SOLVE_SCRIPT);
                let env = conditions::with_clock(&self.submission.conditions, agent.main(), env.clone());
                self.command(agent, Command { title: &path, script: &path, output: SOLUTION_OUTPUT, env }).await
            }
            Action::Run(script) => self.command(agent, planned("the planned script", script)).await,
            Action::Remove(paths) => {
                self.command(agent, planned("the removal of files", &placing::removal(paths))).await
            }
            Action::Place(files) => {
                let Some(script) = placing::stage(agent.main(), files).await? else {
                    self.step.actions.push(ActionRun { exit_code: Some(0), ..ActionRun::default() });
                    return Ok(());
                };
                self.command(agent, planned("the placing of files", &script)).await?;
                // After the last action, the command that prepares the grader does this, which saves one.
                let is_last = self.step.actions.len() == self.submission.actions.len();
                if is_last && self.plan.verifier.separate.is_none() {
                    return Ok(());
                }
                placing::unstage(agent.main()).await
            }
        }
    }

    async fn command(
        &mut self,
        agent: &Environment,
        Command { title, script, output, env }: Command<'_>,
    ) -> Result<()> {
        // Output goes to a file, as under Harbor, so that a process left in the background outlives the script.
        let mut exec = if output == SOLUTION_OUTPUT {
            let ending = if self.submission.conditions.hang_up { conditions::HANG_UP } else { "" };
            agent.bash(&format!("({script}) > {output} 2>&1{ending}"))
        } else {
            let mut exec = agent.bash(&format!(r#"bash -c "$1" > {output} 2>&1"#));
            exec.command.extend(["bash".into(), script.into()]);
            exec
        };
        exec.timeout =
            self.plan.agent.timeout_sec.filter(|seconds| *seconds > 0.0).map_or(DEFAULT_AGENT_TIMEOUT, duration);
        exec.env = [("DEBIAN_FRONTEND".to_owned(), "noninteractive".to_owned())].into_iter().chain(env).collect();

        let log = paths::join(&self.folder, LOG);
        let earlier_output = self.evidence.files.remove(&log).unwrap_or_default();
        let (phase, ended) = self.phase(agent, title, exec, LOG).await;
        let ended = ended.map_err(|failure| match failure.cause {
            Cause::TimedOut => unlike_harbor(failure, "grades what was done by then"),
            _ => failure,
        });
        let succeeded = phase.exit_code == Some(0);
        self.add_phase(phase);
        let printed = agent.main().download(output, MAX_DOWNLOAD_BYTES).await;
        let kept =
            printed.and_then(|files| self.prepend(&log, &files.unwrap_or_else(Tree::empty), paths::file_name(output)));
        if !earlier_output.is_empty() {
            let mut merged = Capped::new(MAX_LOG_BYTES);
            merged.push(&earlier_output);
            merged.push(&self.evidence.files.remove(&log).unwrap_or_default());
            self.evidence.files.insert(log, merged.finish());
        }
        ended.and(kept)?;
        if !succeeded {
            agent.main().require_room(paths::parent(output)).await?;
        }
        Ok(())
    }

    /// Merges an action into the step's `solution` phase. The phase takes its script and exit status from an action
    /// that was cut off, else from the first that failed, else from the first.
    fn add_phase(&mut self, phase: Phase) {
        self.step.actions.push(ActionRun {
            exit_code: phase.exit_code,
            seconds: phase.seconds,
            ..ActionRun::default()
        });
        let Some(all) = &mut self.step.solution else {
            self.step.solution = Some(phase);
            return;
        };
        if phase.exit_code.is_none() || (all.exit_code == Some(0) && phase.exit_code != Some(0)) {
            all.script = phase.script;
            all.exit_code = phase.exit_code;
        }
        all.seconds += phase.seconds;
        all.out_of_memory |= phase.out_of_memory;
        all.networks.extend(phase.networks);
        all.networks.sort();
        all.networks.dedup();
    }

    /// Commits the container. Returns `None` if an image can't carry its state, as when a process is still running.
    async fn snapshot(&self, main: &Container, at_start: Option<&[u8]>, tracker: Result<Tracker>) -> Option<Snapshot> {
        let has_volumes = self.evidence.trial.containers.iter().any(|container| !container.mounts.is_empty());
        let is_all_in_files = !has_volumes
            && startup::are_idle(&main.processes().await.ok()??)
            && outside_the_image(main).await? == at_start?;
        if !is_all_in_files {
            return None;
        }
        let tracker = Tracker::with_changes(tracker, main).await;
        let image = main.commit().await.ok()?;
        Some(Snapshot {
            image,
            hostname: main.spec.hostname.clone(),
            step: self.step.clone(),
            files: self.evidence.files.clone(),
            tracker,
            downloads: self.submission.downloads.as_ref().map(Session::attempts),
        })
    }

    /// Copies the logs and exit statuses of the actions that a snapshot covers into this trial.
    fn resume(&mut self, snapshot: &Snapshot) -> Result<Tracker> {
        self.step = snapshot.step.clone();
        self.step.actions.iter_mut().for_each(|action| action.from_snapshot = true);
        self.evidence.files.clone_from(&snapshot.files);
        if let Some((session, attempts)) = self.submission.downloads.as_ref().zip(snapshot.downloads.as_ref()) {
            session.inherit(attempts);
        }
        snapshot.tracker.clone()
    }
}

async fn outside_the_image(container: &Container) -> Option<Vec<u8>> {
    container.exec(Exec::bash(OUTSIDE_THE_IMAGE).as_root()).await.ok().map(|output| output.stdout)
}
