//! Tells when a missing network explains a control's outcome. The check is then unverified, not failed.
//!
//! A download in a script is not enough. It must have been tried, have failed, and be able to explain the outcome.

use programgen_harbor::{CONFIG_FILE, TaskConfig};
use programgen_scripts::downloads::{self, Download};
use programgen_scripts::{Phase, Script, trial_scripts};
use programgen_sdk::trials::trial::{self, Cause, Network};
use programgen_sdk::trials::{FinishedTrial, LoadFault, NetworkTrouble, Remedy};
use programgen_sdk::{Finding, Report, Stop, Subject};

/// Phrases, in lower case, with which tools report a failed download without blaming the network.
const FAILED: &[&str] = &[
    "connection failed",
    "curl: (",
    "dns error",
    "dns lookup error",
    "e: failed to fetch",
    "error: failed to download",
    "error: failed to fetch",
    "name does not resolve",
    "no installation candidate",
    "no matching distribution",
    "npm err! network",
    "npm error network",
    "unable to access",
    "unable to download",
    "unable to locate package",
    "unable to select packages",
];
/// A download that mentions one of these words may install a newer interpreter.
const INTERPRETERS: &[&str] = &["conda", "mamba", "node", "nvm", "pyenv", "python3.", "uv"];

/// The evidence that a download was tried and failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Proof {
    /// A log reports the failure, or shows that the downloaded program or module is missing.
    Shown,
    /// The script hides the download's errors, so no log could say so.
    Hidden,
}

/// Like [`FinishedTrial::explain`], but also catches a download that failed silently.
pub fn explain(subject: &Subject, control: &FinishedTrial, stop: Stop, report: &mut Report) -> Stop {
    let timed_out = control.trial.first_stop().is_some_and(|stopped| stopped.cause == Cause::TimedOut);
    let may_be_network = matches!(stop, Stop::Failed(_)) || timed_out;
    match may_be_network.then(|| blame_network(subject, control, report)).flatten() {
        Some(unverified) => unverified,
        None => control.explain(stop, report),
    }
}

/// Returns an unverified stop if a failed download may explain a low or missing score. Reports the lines of the script
/// and the log that show the download.
pub fn blame_network(subject: &Subject, control: &FinishedTrial, report: &mut Report) -> Option<Stop> {
    let scripted = failed_downloads(&ran_offline(subject, control), control).into_iter();
    let first = scripted.map(|(download, _)| download).min_by_key(|download| download.phase == Phase::Solution);
    match (first.map(trouble), control.network_trouble()) {
        (Some(script), Some(logged)) => {
            let stops = [script.stop(report), logged.stop(report)];
            // Prefer the grader's download to the solution's, since `solution_network` doesn't help the grader.
            stops.into_iter().nth(usize::from(script.in_solution))
        }
        (script, logged) => script.or(logged).map(|trouble| trouble.stop(report)),
    }
}

/// Like [`blame_network`], for a score that is too high.
///
/// A grader may award a score when its test runner failed to download. A grader that always writes the same reward is
/// at fault with or without a network.
pub fn blame_network_for_reward(subject: &Subject, control: &FinishedTrial, report: &mut Report) -> Option<Stop> {
    let scripts = ran_offline(subject, control);
    let is_shown = control.network_trouble().is_some() || shown_failures(&scripts, control).next().is_some();
    (is_shown && !writes_constant_reward(&scripts)).then(|| blame_network(subject, control, report))?
}

/// Like [`blame_network`], for a grader that can't load.
pub fn blame_network_for_fault(
    subject: &Subject,
    control: &FinishedTrial,
    fault: &LoadFault,
    report: &mut Report,
) -> Option<Stop> {
    let brings_interpreter = |(download, _): &(Download, Proof)| INTERPRETERS.iter().any(|name| download.names(name));
    let can_explain = match fault.remedy {
        Remedy::Install => true,
        Remedy::NewerInterpreter if control.trial.downloads.is_some() => true,
        Remedy::NewerInterpreter => {
            failed_downloads(&ran_offline(subject, control), control).iter().any(brings_interpreter)
        }
        Remedy::Edit => false,
    };
    can_explain.then(|| blame_network(subject, control, report))?
}

/// Fails the check with `finding`, unless the missing network explains it.
pub fn fail_unless_offline(
    subject: &Subject,
    control: &FinishedTrial,
    finding: Finding,
    report: &mut Report,
) -> Result<(), Stop> {
    blame_network(subject, control, report).map_or(Ok(()), Err)?;
    report.add(finding);
    Ok(())
}

/// The task's scripts that ran with no network.
fn ran_offline(subject: &Subject, control: &FinishedTrial) -> Vec<Script> {
    let all = || {
        let task = subject.task().ok()?;
        let plan = TaskConfig::parse(&task.read(CONFIG_FILE).ok()?).ok()?.plan(&|path| task.stat(path).is_ok());
        trial_scripts(&task, &plan).ok()
    };
    let was_offline = |script: &Script| match (script.phase, control.trial.network) {
        (_, Network::Online) | (Phase::Solution, Network::Solution) => false,
        (Phase::Solution, _) if subject.options.solution.is_some() => false,
        (phase, _) => runs_of(control, phase).next().is_some(),
    };
    all().into_iter().flatten().filter(was_offline).collect()
}

fn runs_of(control: &FinishedTrial, phase: Phase) -> impl Iterator<Item = &trial::Phase> {
    control.trial.steps.iter().filter_map(move |step| match phase {
        Phase::Setup => step.setup.as_ref(),
        Phase::Solution => step.solution.as_ref(),
        Phase::Verifier => step.tests.as_ref(),
    })
}

/// The downloads of a trial without a recording that its logs show to have failed.
pub fn shown_failures(scripts: &[Script], control: &FinishedTrial) -> impl Iterator<Item = Download> + use<> {
    let failed = failed_downloads(scripts, control).into_iter();
    failed.filter(|(_, proof)| *proof == Proof::Shown).map(|(download, _)| download)
}

fn failed_downloads(scripts: &[Script], control: &FinishedTrial) -> Vec<(Download, Proof)> {
    // A recording lists the requests that failed, so nothing need be inferred.
    if control.trial.downloads.is_some() {
        return Vec::new();
    }
    let missing: Vec<_> = control.phases().flat_map(|run| control.missing_in(&control.path(&run.log))).collect();
    let no_test_ran = control.tests(&control.trial.steps).unwrap_or_default().iter().all(|tests| tests.ran() == 0);
    let mut failed = Vec::new();
    for phase in [Phase::Setup, Phase::Solution, Phase::Verifier] {
        let logs = || runs_of(control, phase).map(|run| control.log(&control.path(&run.log)));
        let is_logged = logs().any(|log| log.has(FAILED) || NetworkTrouble::shows_in(&log));
        // Under `set -e`, a download that hides its errors ends the script silently.
        let ended_early =
            runs_of(control, phase).any(|run| run.exit_code != Some(0)) && (phase != Phase::Verifier || no_test_ran);
        for download in scripts.iter().filter(|script| script.phase == phase).flat_map(downloads::in_script) {
            if is_logged || missing.iter().any(|name| download.names(name)) {
                failed.push((download, Proof::Shown));
            } else if download.hides_errors && (download.probe.is_none() || ended_early) {
                failed.push((download, Proof::Hidden));
            }
        }
    }
    failed
}

/// Whether the grader always writes the same reward: a fixed number, on a single line outside any block.
fn writes_constant_reward(scripts: &[Script]) -> bool {
    let graders = scripts.iter().filter(|script| script.phase == Phase::Verifier);
    let texts: Vec<_> = graders.map(|script| String::from_utf8_lossy(&script.bytes)).collect();
    let lines = || texts.iter().flat_map(|text| text.lines()).filter(|line| !line.trim_start().starts_with('#'));
    let may_leave =
        lines().any(|line| line.contains("exit") && (line.starts_with([' ', '\t']) || !line.starts_with("exit")));
    let mut rewards = lines().filter(|line| line.contains("reward."));
    let is_fixed =
        |line: &str| (line.starts_with("echo ") || line.starts_with("printf ")) && !line.contains(['$', '`']);
    rewards.next().is_some_and(is_fixed) && rewards.next().is_none() && !may_leave
}

fn trouble(download: Download) -> NetworkTrouble {
    let Download { path, line, phase, command, .. } = download;
    NetworkTrouble { path, line, quote: command, in_solution: phase == Phase::Solution, online: false, request: None }
}
