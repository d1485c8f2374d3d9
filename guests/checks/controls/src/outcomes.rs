//! A tool that lists each test's outcome in each control, for `programgen report`. It judges nothing.

use std::collections::BTreeMap;

use programgen_reports::{TestOutcome, TestReport};
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::{Outcome, Tree, paths};
use programgen_tools::Open;

/// Maps a test's ID to its outcome and the first line of the reason.
type Outcomes = BTreeMap<String, (TestOutcome, String)>;

/// The controls whose tests the report sets side by side, and whether each test should pass in them.
const SHOWN: [(&str, Option<bool>); 6] = [
    ("gold", Some(true)),
    ("rerun", Some(true)),
    ("dummy", Some(false)),
    ("empty", Some(false)),
    ("hash-guard", Some(false)),
    ("denominator", None),
];

#[derive(serde::Serialize)]
pub struct Column {
    control: &'static str,
    should_pass: Option<bool>,
    /// The tests' outcomes, or why they can't be read.
    outcomes: Result<Outcomes, String>,
}

/// Returns a column for each control in [`SHOWN`] that ran.
pub fn by_control(open: Open, _: ()) -> Outcome<Vec<Column>> {
    let evidence = open("evidence")?;
    let read = |(control, should_pass)| {
        let trial = FinishedTrial::read(evidence.clone(), &programgen_sdk::trials::trial::folder(control)).ok()?;
        Some(Column { control, should_pass, outcomes: outcomes(&evidence, &trial).map_err(|stop| stop.to_string()) })
    };
    Ok(SHOWN.into_iter().filter_map(read).collect())
}

fn outcomes(evidence: &Tree, control: &FinishedTrial) -> Outcome<Outcomes> {
    let mut all = Outcomes::new();
    // ProgramBench has a report for each branch, and one ID can be in two branches.
    for step in &control.trial.steps {
        let branches = control.verifier_path(step, "branches");
        for entry in evidence.walk(&branches)?.iter().filter(|entry| entry.name() == "results.xml") {
            let branch = paths::below(&branches, paths::parent(&entry.path)).unwrap_or_default();
            let Ok(report) = TestReport::parse(&evidence.text(&entry.path)?) else { continue };
            // If a test was retried, its last attempt wins.
            all.extend(
                report.cases.into_iter().map(|case| (paths::join(branch, &case.id), (case.outcome, case.message))),
            );
        }
    }
    if all.is_empty() {
        for mut tests in control.tests(&control.trial.steps)? {
            for (id, outcome) in tests.outcomes {
                let reason = tests.reasons.remove(&id).unwrap_or_default();
                all.insert(id, (outcome, reason));
            }
        }
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use programgen_sdk::testing::MemoryTree;
    use programgen_sdk::trials::testing::{trial, with_control};

    use super::*;

    #[test]
    fn branches_stay_apart_and_a_broken_report_costs_only_its_control() {
        let case = |inner: &str| format!("<testsuite><testcase classname='m' name='t'>{inner}</testcase></testsuite>");
        let (passed, failed) = (case(""), case("<failure message='no'/>"));
        let branches = [("verifier/branches/a/results.xml", &*passed), ("verifier/branches/b/results.xml", &*failed)];
        let evidence = with_control(MemoryTree::new(), "gold", &trial("1"), &branches);
        let evidence = with_control(evidence, "dummy", &trial("2"), &[("verifier/junit.xml", "<testsuite><")]);
        let columns = by_control(&|_| Ok(evidence.clone().into()), ()).unwrap();
        let found: BTreeMap<_, _> = columns.into_iter().map(|column| (column.control, column.outcomes)).collect();
        let expected = [
            ("a/m.t".into(), (TestOutcome::Passed, String::new())),
            ("b/m.t".into(), (TestOutcome::Failed, "no".into())),
        ];
        assert_eq!(found["gold"], Ok(expected.into()));
        assert!(found["dummy"].is_err() && !found.contains_key("rerun"));
    }
}
