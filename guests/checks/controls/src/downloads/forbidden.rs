//! The task downloads in a stage in which its own `task.toml` forbids that.

use programgen_harbor::NetworkMode;
use programgen_scripts::downloads::{self, Download};
use programgen_sdk::trials::trial::TRIAL_FILE;
use programgen_sdk::trials::trial::downloads::{Attempt, Obstacle, Stage};
use programgen_sdk::trials::{NetworkTrouble, asker, describe_download};
use programgen_sdk::{Report, Severity};

use super::{Case, stage_of, tests_ran};
use crate::load_fault;
use crate::offline::shown_failures;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The task downloads something that its own `task.toml` forbids.
    ///
    /// Harbor enforces `network_mode` and `allowed_hosts`, so the download fails in every trial. This is an error if the
    /// solution then scores too little, or if the grader can't run. Otherwise it is a warning.
    ///
    /// ### Example
    /// `task.toml` has `network_mode = "no-network"`, and `tests/test.sh` runs `pip install pytest`.
    ///
    /// ### Fix
    /// Put what is downloaded in the image. Or allow it for that phase alone, with `network_mode = "allowlist"` and
    /// `allowed_hosts` under `[verifier]` or `[agent]`.
    #[rule(id = "download_forbidden")]
    const DOWNLOAD_FORBIDDEN: Rule;
}

pub(super) fn check(case: &Case, report: &mut Report) {
    let control = &case.control;
    let scripted = |stage| case.scripts_of(stage).flat_map(downloads::in_script).collect::<Vec<_>>();
    for stage in [Stage::Environment, Stage::Agent, Stage::Verifier] {
        let is_forbidden = |it: &&Attempt| it.stage == stage && it.obstacle() == Some(Obstacle::Forbidden);
        let (message, download) = if let Some(attempt) = control.downloads().iter().find(is_forbidden) {
            let mut all = scripted(stage);
            all.sort_by_key(|download| !download.command.contains(attempt.host()));
            (describe_download(attempt), all.into_iter().next())
        } else if let Some(download) = failed_with_no_network(case, stage) {
            let message = format!("{} runs `{}`, but task.toml gives it no network", asker(stage), download.command);
            (message, Some(download))
        } else {
            continue;
        };
        // A test may look up a name only to prove that there is no network.
        let is_download = download.is_some() || log_shows_failure(case);
        if is_download {
            let severity = if is_fatal(case, stage) { Severity::Error } else { Severity::Warning };
            let finding = DOWNLOAD_FORBIDDEN.finding(severity, message);
            report.add(match download {
                Some(download) => finding.in_file(download.path).at_line(download.line),
                None => finding.in_file(control.path(TRIAL_FILE)),
            });
        }
    }
}

/// No request is listed if nothing was recorded, or if the client never started. A script and its log then show it.
fn failed_with_no_network(case: &Case, stage: Stage) -> Option<Download> {
    let is_closed = case.plan.steps.iter().all(|step| {
        let network = match stage {
            Stage::Environment => &case.plan.environment.config.network,
            Stage::Agent => &step.agent.network,
            Stage::Verifier => &step.verifier.network,
        };
        network.mode == NetworkMode::NoNetwork
    });
    let control = &case.control;
    let missing: Vec<_> = control.phases().flat_map(|run| control.missing_in(&control.path(&run.log))).collect();
    let all = case.scripts_of(stage).flat_map(downloads::in_script);
    let lacked = all.filter(|download| missing.iter().any(|name| download.names(name)));
    shown_failures(&case.scripts, control).chain(lacked).find(|it| is_closed && stage_of(it.phase) == stage)
}

fn log_shows_failure(case: &Case) -> bool {
    let control = &case.control;
    let of_stop = control.trial.first_stop().and_then(|stopped| stopped.log.as_ref());
    let mut logs = control.phases().map(|phase| &phase.log).chain(of_stop);
    logs.any(|log| NetworkTrouble::shows_in(&control.log(&control.path(log))))
}

/// Whether the task can't be graded, with nothing but the forbidden download to blame.
fn is_fatal(case: &Case, stage: Stage) -> bool {
    let control = &case.control;
    let grade = control.grade(&case.subject.policy.controls);
    let has_verdict = !matches!(grade, Err(programgen_sdk::Stop::Unverified(_)));
    let is_only_failure = || shown_failures(&case.scripts, control).all(|it| stage_of(it.phase) == stage);
    if !has_verdict || control.unanswered().next().is_some() || control.machine_trouble().is_some() {
        false
    } else if case.ran_own_solution() {
        !case.has_full_score() && is_only_failure()
    } else {
        // Only the grader's own failure says something about the task.
        let cannot_grade = grade.is_err() || load_fault(case.subject, control).is_some();
        stage != Stage::Agent && !case.has_full_score() && !tests_ran(control) && cannot_grade
    }
}
