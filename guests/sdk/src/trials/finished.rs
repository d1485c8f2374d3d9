use programgen_trial::{Attachment, Cause, MountKind, Phase, SCHEMA, Step, Stopped, TRIAL_FILE, Trial};

use crate::trials::Log;
use crate::{FileError, Outcome, Report, Stop, Subject, Tree, paths};

/// One trial's evidence.
pub struct FinishedTrial {
    pub trial: Trial,
    pub(super) tree: Tree,
    folder: String,
}

impl FinishedTrial {
    /// The trial with this ID. It is `unverified` if it did not run, or if its containers were not isolated as
    /// promised.
    pub fn load(subject: &Subject, name: &str) -> Outcome<Self> {
        let control = match Self::read(subject.evidence()?, &programgen_trial::folder(name)) {
            Err(FileError::NotFound(_)) => return Err(Stop::unverified(format!("the {name} control did not run"))),
            other => other?,
        };
        match control.find_isolation_fault(subject) {
            Some(fault) => Err(Stop::unverified(format!("the {name} control was not isolated: {fault}"))),
            None => Ok(control),
        }
    }

    /// Reads a trial from any tree, without checking its isolation.
    pub fn read(tree: Tree, folder: &str) -> Result<Self, FileError> {
        let path = paths::join(folder, TRIAL_FILE);
        match tree.json::<Trial>(&path)? {
            trial if trial.schema == SCHEMA => Ok(Self { trial, tree, folder: folder.into() }),
            trial => Err(FileError::Corrupt(format!("{path} has the schema {}, not {SCHEMA}", trial.schema))),
        }
    }

    /// Turns a path relative to the trial's folder into a path in the evidence.
    pub fn path(&self, own: &str) -> String {
        paths::join(&self.folder, own)
    }

    /// Reads a file that a step's grader wrote in `/logs/verifier`. It is `unverified` if the host didn't keep the
    /// file.
    pub fn verifier_file(&self, step: &Step, name: &str) -> Outcome<Option<Vec<u8>>> {
        if let Some(omitted) = step.omitted.iter().find(|omitted| omitted.path == name) {
            return Err(Stop::unverified(format!("/logs/verifier/{name} was not kept, because {}", omitted.reason)));
        }
        match self.tree.read(&self.verifier_path(step, name)) {
            Err(FileError::NotFound(_)) => Ok(None),
            other => Ok(Some(other?)),
        }
    }

    pub fn verifier_path(&self, step: &Step, name: &str) -> String {
        self.path(&paths::join(&step.verifier, name))
    }

    /// The steps, if every one ran to its end.
    pub fn finished(&self) -> Outcome<&[Step]> {
        match self.trial.first_stop() {
            Some(stopped) => Err(self.verdict_on(stopped)),
            None if self.trial.steps.is_empty() => Err(Stop::unverified("the trial has no step")),
            None => Ok(&self.trial.steps),
        }
    }

    /// Every script that ran, in order.
    pub fn phases(&self) -> impl Iterator<Item = &Phase> {
        self.trial.steps.iter().flat_map(|step| [&step.setup, &step.solution, &step.tests]).flatten()
    }

    /// The paths at which the host mounted files that it supplied itself.
    pub fn provided(&self) -> Vec<&str> {
        let mounts = self.trial.containers.iter().flat_map(|container| &container.mounts);
        mounts.filter(|mount| mount.kind == MountKind::Provided).map(|mount| mount.target.as_str()).collect()
    }

    /// Points to the log behind a stop. Makes the stop `unverified` if the machine or a missing network may be its
    /// cause.
    pub fn explain(&self, stop: Stop, report: &mut Report) -> Stop {
        let stopped = self.trial.first_stop();
        let may_be_outside_cause = match (&stop, stopped) {
            (Stop::Failed(_), _) => true,
            (Stop::Unverified(_), stopped) => stopped.is_some_and(|stopped| stopped.cause == Cause::TimedOut),
        };
        if let Some(trouble) = self.network_trouble().filter(|_| may_be_outside_cause) {
            return trouble.stop(report);
        }
        if let Some(trouble) = self.machine_trouble().filter(|_| may_be_outside_cause) {
            return trouble.stop(report);
        }
        if let (Stop::Unverified(_), Some(log)) = (&stop, stopped.and_then(|stopped| self.log_of(stopped))) {
            report.add(CONTROL_STOPPED.note("this is the last output before the stop").in_file(log));
        }
        stop
    }

    /// Decides whether a trial that ended early fails the task, or is only unverified.
    pub(super) fn verdict_on(&self, stopped: &Stopped) -> Stop {
        let log = self.log_of(stopped).unwrap_or_default();
        let rule = match stopped.cause {
            Cause::BuildFailed => BUILD_FAILED,
            Cause::ContainerFailed | Cause::Unhealthy | Cause::SetupFailed => ENVIRONMENT_FAILED,
            _ => return Stop::unverified(&stopped.message),
        };
        match self.machine_cause(stopped, &log) {
            Some(cause) => Stop::Unverified(cause),
            None => rule.error(&stopped.message).in_file(log).into(),
        }
    }

    /// Reads a log by its path in the evidence. A missing log is empty.
    pub fn log(&self, path: &str) -> Log {
        Log::new(self.text(path))
    }

    pub(super) fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(&self.tree.read(path).unwrap_or_default()).into_owned()
    }

    /// The log of a stop, or else the log of the script that was running.
    pub(super) fn log_of(&self, stopped: &Stopped) -> Option<String> {
        let cut_off =
            self.phases().last().filter(|phase| phase.exit_code.is_none() || stopped.cause == Cause::SetupFailed);
        stopped.log.as_ref().or(cut_off.map(|phase| &phase.log)).map(|log| self.path(log))
    }

    /// Says how the containers were less isolated than the run's flags and policy allow. `None` if all is well.
    fn find_isolation_fault(&self, subject: &Subject) -> Option<String> {
        let way_out = |networks: &[Attachment], who: &str| {
            let open = networks.iter().find(|network| !network.internal && !subject.options.allow_network)?;
            Some(format!("{who} was on the network `{}`, which leads outside", open.name))
        };
        let of_containers = self.trial.containers.iter().find_map(|container| {
            let name = format!("the container `{}`", container.service);
            let mut mounts = container.mounts.iter();
            if container.privileged {
                Some(format!("{name} was privileged"))
            } else if container.network_mode == "host" || container.network_mode.starts_with("container:") {
                Some(format!("{name} had the network mode `{}`", container.network_mode))
            } else if let Some(mount) =
                mounts.find(|one| one.kind == MountKind::Host || (one.kind == MountKind::Provided && !one.read_only))
            {
                Some(format!("{name} had files of the host at {}", mount.target))
            } else {
                way_out(&container.networks, &name)
            }
        });
        let mut offline_phases = self.trial.steps.iter().flat_map(|step| {
            let solution = step.solution.as_ref().filter(|_| !subject.policy.controls.solution_network);
            [step.setup.as_ref(), solution, step.tests.as_ref()].into_iter().flatten()
        });
        let unseen = self.trial.containers.is_empty() && self.phases().next().is_some();
        of_containers
            .or_else(|| offline_phases.find_map(|phase| way_out(&phase.networks, &phase.script)))
            .or_else(|| unseen.then(|| "none of its containers was inspected".into()))
    }
}

crate::rules! {
    pub(super) const RULES: Rules;

    /// An image of the task does not build.
    ///
    /// No trial can start without the image. The finding points to the build's output, which is `build.log` in the
    /// trial's folder of the evidence. If the build failed for lack of a base image, a working mirror, disk space or a
    /// newer engine, the task is not at fault, and the check is `unverified` instead.
    ///
    /// ### Example
    /// The Dockerfile installs a package that doesn't exist:
    ///
    /// ```dockerfile
    /// RUN pip install pytset
    /// ```
    ///
    /// ### Fix
    /// Read the end of `build.log`, and correct the step that failed.
    #[rule(id = "build_failed")]
    const BUILD_FAILED: Rule;

    /// A container of the task does not start, or does not stay up.
    ///
    /// No trial can run in it. Either a container ended early; or it lacks the user, the working directory or `bash`;
    /// or a health check never passed; or a step's `setup.sh` failed. The finding points to the output.
    ///
    /// ### Example
    /// The image's entrypoint script starts a database in the background and then ends, which stops the container.
    ///
    /// ### Fix
    /// Correct the fault that the output shows. End an entrypoint script with `exec "$@"`, so that the container stays
    /// up.
    #[rule(id = "environment_failed")]
    const ENVIRONMENT_FAILED: Rule;

    /// A trial was cut short, or was disturbed by the machine that ran it.
    ///
    /// The trial gave no verdict, so the check is `unverified` and its reason names the cause. This note points to the
    /// log that shows how far the trial got. A time-out alone does not show that the task is at fault.
    ///
    /// ### Example
    /// The disk filled up while the tests ran.
    ///
    /// ### Fix
    /// Remove the cause that the check names, and verify the task again.
    #[rule(id = "control_stopped")]
    pub(super) const CONTROL_STOPPED: Rule;
}
