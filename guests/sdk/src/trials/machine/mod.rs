//! Faults of the machine that ran a control, which are never the task's.

mod build;
mod outage;
#[cfg(test)]
mod tests;

use programgen_trial::{Cause, MountKind, Phase, Stopped};

use crate::trials::FinishedTrial;
use crate::trials::finished::CONTROL_STOPPED;
use crate::trials::log::{Line, Log};
use crate::{Check, Finding, Outcome, Report, Stop, Subject};

const DISK_FULL: &[&str] =
    &["database or disk is full", "disk quota exceeded", "no space left on device", "you don't have enough free space"];
/// The exit status after SIGKILL.
const KILLED: i64 = 137;

/// The line in which a program says that the disk is full. A line that only quotes the words, as a test may, doesn't
/// count.
pub fn full_disk(log: &Log) -> Option<Line<'_>> {
    full_disks(log).next()
}

fn full_disks(log: &Log) -> impl Iterator<Item = Line<'_>> {
    log.lines_with(DISK_FULL).filter(|line| !line.lower().contains("assert") && !line.lower().ends_with("device\""))
}

fn names_path_below(line: Line, folder: &str) -> bool {
    let folder = format!("{}/", folder.trim_end_matches('/').to_ascii_lowercase());
    line.lower()
        .split(|letter: char| letter.is_whitespace() || "'\"`‘(".contains(letter))
        .any(|word| word.starts_with(&folder))
}

/// Runs a check that fails if a solution does badly. A failure becomes `unverified` if the machine disturbed one of
/// `controls`.
pub fn unless_disturbed(controls: &[&str], check: Check, subject: &Subject, report: &mut Report) -> Outcome {
    let outcome = check(subject, report);
    if matches!(outcome, Err(Stop::Failed(_))) || report.findings.iter().any(Finding::fails) {
        let mut loaded = controls.iter().filter_map(|name| FinishedTrial::load(subject, name).ok());
        if let Some(trouble) = loaded.find_map(|control| control.machine_trouble()) {
            report.findings.clear();
            return Err(trouble.stop(report));
        }
    }
    outcome
}

/// A sign that the machine disturbed a script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineTrouble {
    pub cause: String,
    pub path: String,
    pub line: Option<u32>,
}

impl MachineTrouble {
    /// Points to the sign, and gives the cause as the reason for `unverified`.
    pub fn stop(self, report: &mut Report) -> Stop {
        let note = CONTROL_STOPPED.note("this shows the fault of the machine").in_file(self.path);
        report.add(Finding { line: self.line, ..note });
        Stop::Unverified(self.cause)
    }
}

impl FinishedTrial {
    /// The first sign of a full disk, of a script that was killed, or of an outage while a script was online.
    pub fn machine_trouble(&self) -> Option<MachineTrouble> {
        self.phases().find_map(|phase| self.trouble_in(phase))
    }

    /// Stops if a low score may come from a grader that the machine kept from running any test.
    pub fn require_graded(&self, report: &mut Report) -> Outcome<()> {
        let tests = || self.tests(&self.trial.steps).unwrap_or_default();
        match self.machine_trouble() {
            Some(trouble) if tests().iter().all(|step| step.ran() == 0) => Err(trouble.stop(report)),
            _ => Ok(()),
        }
    }

    fn trouble_in(&self, phase: &Phase) -> Option<MachineTrouble> {
        let path = self.path(&phase.log);
        let script = &phase.script;
        let log = self.log(&path);
        let is_online = phase.networks.iter().any(|network| !network.internal);
        let mounts = self.trial.containers.iter().flat_map(|container| &container.mounts);
        let tmpfs: Vec<_> = mounts.filter(|mount| mount.kind == MountKind::Tmpfs).map(|mount| &mount.target).collect();
        let is_in_tmpfs = |line: &Line| tmpfs.iter().any(|target| names_path_below(*line, target));
        let (line, cause) = if let Some(line) = full_disks(&log).find(|line| !is_in_tmpfs(line)) {
            let disk = if tmpfs.is_empty() { "the engine's disk" } else { "a tmpfs of the task or the engine's disk" };
            (Some(line), format!("{disk} was full while {script} ran: {}", line.quote()))
        } else if phase.exit_code == Some(KILLED) && !phase.out_of_memory {
            (
                None,
                format!("{script} was killed, and not at the task's memory limit; this machine may be short of memory"),
            )
        } else {
            let (line, why) = is_online.then(|| outage::explanation(&log))??;
            (Some(line), format!("while {script} ran, {why}"))
        };
        Some(MachineTrouble { cause, path, line: line.map(Line::number) })
    }

    /// Why a stop that looks like the task's fault may be the machine's.
    pub(super) fn machine_cause(&self, stopped: &Stopped, log: &str) -> Option<String> {
        let text = self.text(log);
        if [&text, &stopped.message].iter().any(|text| text.contains("exec format error")) {
            return Some(format!("{stopped}; the image seems to be for another processor"));
        }
        if stopped.cause == Cause::BuildFailed {
            return build::explanation(&text);
        }
        let log = Log::new(format!("{text}\n{stopped}"));
        let is_online = self.trial.network == programgen_trial::Network::Online;
        match full_disk(&log) {
            Some(_) => Some(format!("{stopped}; the engine's disk is full")),
            None => is_online.then(|| outage::explanation(&log))?.map(|(_, why)| format!("{stopped}; {why}")),
        }
    }
}
