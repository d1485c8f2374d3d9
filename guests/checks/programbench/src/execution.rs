//! `branch-execution`: in the recorded runs, each active branch ran and its tests told the reference from a dummy.

use programgen_catalog::{RecordedControl, Recount, Runs, Suite};
use programgen_sdk::{Outcome, Report, Severity, Subject, text};

use crate::outcomes::{self, FLAKY_TEST};

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let suite = Suite::open(subject)?;
    let branches = suite.catalog.active_branches().count();
    report.metric("branches", branches);
    let runs = Runs::open(&suite, &subject.generation()?)?;
    let mut load = |control: RecordedControl| -> Option<Recount> {
        let run = runs.recount(control).map_err(|stop| report.stop(stop)).ok()?;
        let label = format!("the recorded {control} run");
        report.metric(control.as_str(), run.tally().strict());
        outcomes::unreadable_reports(&run, &label, Severity::Error, report);
        if control == RecordedControl::Gold {
            outcomes::catalog_mismatches(&run, &label, report);
        }
        Some(run)
    };
    let [gold, rerun, dummy] = [RecordedControl::Gold, RecordedControl::Rerun, RecordedControl::Dummy].map(&mut load);

    let policy = &subject.policy.controls;
    if let Some(gold) = &gold {
        outcomes::missing_tests(gold, "the recorded gold run", Severity::Error, report);
        outcomes::check_min_gold(gold, "the recorded gold run", policy.min_gold, report);
    }
    if let (Some(gold), Some(rerun)) = (&gold, &rerun) {
        outcomes::differences(
            FLAKY_TEST,
            (gold, "the recorded gold run"),
            (rerun, "the recorded rerun"),
            |first, second| first == second,
            report,
        );
    }
    if let Some(dummy) = &dummy {
        outcomes::check_max_dummy(dummy, "the recorded dummy run", policy.max_dummy, report);
    }
    let noun = if branches == 1 { "branch" } else { "branches" };
    let tests = text::count(suite.catalog.active_count(), "active test");
    Ok(format!("the recorded gold, rerun and dummy runs cover {tests} in {branches} {noun}"))
}
