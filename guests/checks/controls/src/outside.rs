//! A reference from `--solutions` can prove that a task is solvable, but its failure proves nothing about the task.

use programgen_sdk::{Check, Outcome, Report, Severity, Stop, Subject};

use crate::load;

/// Runs a check of the reference. If the reference came from outside, errors become warnings and leave it unverified.
pub fn unless_outside(check: Check, subject: &Subject, report: &mut Report) -> Outcome {
    let outcome = check(subject, report);
    // A task that doesn't build or start is at fault whatever the reference does.
    let never_started = || load(subject, "gold").is_ok_and(|gold| gold.trial.stopped.is_some());
    if subject.options.outside_solution.is_none() || never_started() {
        return outcome;
    }
    if let Err(Stop::Failed(finding)) = &outcome {
        report.add((**finding).clone());
    }
    let Some(first) = report.findings.iter().find(|finding| finding.fails()).map(|it| it.message.clone()) else {
        return outcome.map(|summary| format!("{summary}; the reference came from outside the task"));
    };
    report.findings.iter_mut().filter(|finding| finding.fails()).for_each(|it| it.severity = Severity::Warning);
    Err(Stop::unverified(format!("the reference from --solutions proves nothing, so supply another: {first}")))
}
