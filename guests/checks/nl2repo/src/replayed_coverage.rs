//! The part of `gold` that compares freshly measured coverage with the record.

use programgen_generation::{Generation, Retained};
use programgen_record::nl2repo::{DENOMINATOR, FileRole, GRADER_SETTINGS};
use programgen_sdk::plan::{PlannedTrial, Privilege};
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::trials::trial::Cause;
use programgen_sdk::{Outcome, Report, Stop, Subject, paths};

use crate::raw;
use crate::recorded::{TOLERANCE, add_metrics, percent};
use crate::source::SourceLines;

/// Tests with threads, timers or random input run slightly different lines each time.
const DRIFT: f64 = 0.02;

/// Plans the solution's trial as `record` ran it. Without its list of tests, the grader measures instead of scoring.
pub fn plan(subject: &Subject, _round: u32) -> Outcome<Vec<PlannedTrial>> {
    if !subject.task()?.is_file(GRADER_SETTINGS) {
        return Err(Stop::unverified("only a grader that `import` wrote has a measuring run"));
    }
    Ok(vec![PlannedTrial::new("coverage").solution().with_privilege(Privilege::WithoutFile(DENOMINATOR.into()))])
}

pub fn compare_with_record(
    subject: &Subject,
    generation: &Generation,
    gold: &FinishedTrial,
    report: &mut Report,
) -> Outcome<()> {
    let measured = generation.nl2repo()?;
    // The `coverage` check reports a record that has no coverage.
    let (Some(recorded), Some(path)) = (measured.metrics.coverage, measured.role(FileRole::Coverage)) else {
        return Ok(());
    };
    let name = paths::file_name(path);
    let Some(file) = fresh_report(subject, gold, name, report)? else {
        let message = format!("the grader leaves no {name}, so the recorded coverage was not measured again");
        report.add(COVERAGE_NOT_REPLAYED.note(message));
        return Ok(());
    };
    let replayed = SourceLines::as_recorded(&subject.task()?, generation)?.coverage(&raw::coverage(&file)?).metrics;
    add_metrics(report, replayed);
    if (replayed.line_coverage - recorded.line_coverage).abs() > DRIFT + TOLERANCE {
        let [recorded, replayed] = [recorded, replayed]
            .map(|one| format!("{} of {} lines ({})", one.covered_lines, one.total_lines, percent(one.line_coverage)));
        let message = format!("the record has {recorded} covered, but the replay gives {replayed}");
        report.add(COVERAGE_DIFFERS.error(message).in_file(file.path));
    }
    Ok(())
}

/// Finds fresh coverage: in gold if the grader measures as it grades, or else in the `coverage` control. `None` if
/// that control can't run for this task.
fn fresh_report(subject: &Subject, gold: &FinishedTrial, name: &str, report: &mut Report) -> Outcome<Option<Retained>> {
    if let Some(file) = left_by(gold, name)? {
        return Ok(Some(file));
    }
    let measuring = FinishedTrial::load(subject, "coverage")?;
    if measuring.trial.stopped.as_ref().is_some_and(|stopped| stopped.cause == Cause::Unsupported) {
        return Ok(None);
    }
    let file = left_by(&measuring, name).map_err(|stop| measuring.explain(stop, report))?;
    file.map(Some).ok_or_else(|| Stop::unverified(format!("the replay left no {name} to compare with the record's")))
}

fn left_by(control: &FinishedTrial, name: &str) -> Outcome<Option<Retained>> {
    let Some(step) = control.finished()?.last() else { return Ok(None) };
    Ok(control.verifier_file(step, name)?.map(|bytes| Retained { path: control.verifier_path(step, name), bytes }))
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A fresh run's line coverage is more than two percentage points from the record's.
    ///
    /// Either the recorded report is not from this solution and these tests, or the tests take different paths from run
    /// to run.
    ///
    /// ### Example
    /// Tests with random input covered 91% of the lines when the task was recorded, and cover 84% now.
    ///
    /// ### Fix
    /// Seed what is random in the tests, and record the task again.
    #[rule(id = "coverage_differs")]
    const COVERAGE_DIFFERS: Rule;

    /// The task's own grader measures no coverage, so only the test counts were measured again.
    ///
    /// The recorded coverage then rests on the retained report alone.
    ///
    /// ### Example
    /// The record retains `coverage.json`, and the task's hand-written `test.sh` writes only a test report.
    ///
    /// ### Fix
    /// Have the grader leave a coverage report with the same name in `/logs/verifier`.
    #[rule(id = "coverage_not_replayed")]
    const COVERAGE_NOT_REPLAYED: Rule;
}
