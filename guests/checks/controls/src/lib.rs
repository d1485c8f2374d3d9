//! `gold`, `rerun`, `dummy` and `downloads` for Harbor tasks. They check that the task's grader reliably tells the solution from
//! doing nothing.

mod downloads;
mod dummy;
mod engine;
mod fixes;
mod forged;
mod gold;
mod hooks;
mod offline;
mod outcomes;
mod outside;
mod rerun;
mod score;
mod speed;
mod syntax;
#[cfg(test)]
mod tests;

use programgen_reports::Counts;
use programgen_sdk::plan::PlannedTrial;
use programgen_sdk::trials::{self, FinishedTrial, Grade, LoadFault, Tests};
use programgen_sdk::{Outcome, Report, Stop, Subject};

programgen_sdk::export_checks! {
    "gold" => gold::check {
        rules: [gold::RULES, forged::RULES, engine::RULES, trials::RULES, trials::REPORT_RULES, trials::GRADER_RULES],
    },
    "rerun" => rerun::check { rules: [trials::RERUN_RULES, rerun::RULES, trials::RULES, trials::REPORT_RULES] },
    "dummy" => dummy::check { rules: [trials::DUMMY_RULES, trials::RULES, trials::GRADER_RULES] },
    "downloads" => downloads::check { rules: [downloads::RULES] },
}
programgen_sdk::export_plans! {
    "control:gold" => |_, _| Ok(vec![PlannedTrial::new("gold").solution().fresh().with_footprint()]),
    "control:rerun" => |_, _| Ok(vec![PlannedTrial::new("rerun").solution().fresh()]),
    "control:dummy" => |_, _| Ok(vec![PlannedTrial::new("dummy")]),
    "downloads" => downloads::plan,
}
programgen_tools::export_tools! {
    "fix" => fixes::tool,
    "outcomes" => outcomes::by_control,
    "download-stages" => downloads::stages,
    "score" => score::tool,
}

/// How many tests get a finding of their own.
const NAMED_TESTS: usize = 100;

fn load(subject: &Subject, name: &str) -> Outcome<FinishedTrial> {
    let control = FinishedTrial::load(subject, name)?;
    match control.provided().first() {
        Some(target) => Err(Stop::unverified(format!("the {name} control had files of the host at {target}"))),
        None => Ok(control),
    }
}

/// Grades a control and adds its metrics to the report. An error says why there is no grade.
fn grade<'a>(subject: &Subject, control: &'a FinishedTrial, report: &mut Report) -> Outcome<Grade<'a>> {
    let grade =
        control.grade(&subject.policy.controls).map_err(|stop| offline::explain(subject, control, stop, report))?;
    grade.add_metrics(report);
    Ok(grade)
}

/// What kept a control's grader from running its tests.
fn load_fault(subject: &Subject, control: &FinishedTrial) -> Option<LoadFault> {
    let task = subject.task().ok()?;
    syntax::unparsed_grader(&task, control).or_else(|| control.load_fault(&task))
}

/// Sums the test counts of all steps, and adds them as a metric. `None` if no step has a report.
fn count(tests: &[Tests], report: &mut Report) -> Option<Counts> {
    let add = |one: Counts, other: Counts| Counts {
        passed: one.passed + other.passed,
        failed: one.failed + other.failed,
        errors: one.errors + other.errors,
        skipped: one.skipped + other.skipped,
    };
    tests.iter().map(|step| step.counts).reduce(add).inspect(|counts| report.metric("tests", counts))
}

fn ran(counts: Counts) -> usize {
    counts.passed + counts.failed
}
