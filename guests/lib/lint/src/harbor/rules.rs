//! Findings on tests that can't fail.

use std::collections::BTreeMap;

use programgen_sdk::{Report, text};

use super::Step;
use super::graded::{Failing, Graded};

/// How many tests that can't fail are named.
const MAX_NAMED: usize = 20;

/// Returns the number of tests that can't fail.
pub(super) fn report<'a>(counted: &[Step], all: impl Iterator<Item = &'a Graded<'a>>, report: &mut Report) -> usize {
    let mut flawed = BTreeMap::new();
    let mut ignored = 0;
    for graded in all {
        flawed.extend(graded.flawed.iter().map(|(name, flaw)| ((flaw.place.path(), name), flaw)));
        ignored += if graded.cause.is_some() { graded.tests } else { 0 };
        if let Some(module) = graded.empty {
            report.add(NO_TEST_COLLECTED.warning("the runner finds no test in this file").in_file(&module.path));
        }
    }
    for ((path, name), flaw) in flawed.iter().take(MAX_NAMED) {
        let finding = TEST_CANNOT_FAIL.warning(format!("the test checks nothing: {}", flaw.cause));
        report.add(finding.in_file(*path).at_line(flaw.place.line()).for_test(name.as_str()));
    }
    if flawed.len() > MAX_NAMED {
        report.add(
            TEST_CANNOT_FAIL.warning(format!("and {}, not listed", text::count(flawed.len() - MAX_NAMED, "more test"))),
        );
    }

    let graded = || counted.iter().flat_map(|step| &step.graded);
    let finding = match counted.iter().map(|step| step.failing).max() {
        Some(Failing::Never) => {
            let cause = graded().find_map(|it| it.cause).unwrap_or("each has a `test_cannot_fail` that says why");
            Some(NO_TEST_CAN_FAIL.error(format!("no test of the task can fail: {cause}")))
        }
        Some(Failing::ByCrash) => {
            Some(NOTHING_ASSERTED.warning("the grader asserts nothing, so only a crash fails it"))
        }
        _ => None,
    };
    if let Some(finding) = finding {
        report.add(match graded().find_map(|it| it.first_place) {
            Some(place) => finding.in_file(place.path()).at_line(place.line()),
            None => finding.in_file(counted.first().map_or("", |step| step.script)),
        });
    }
    flawed.len() + ignored
}

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// No test of a Harbor task can fail.
    ///
    /// The reward depends only on Python tests, and each of them passes on wrong work. Either no assertion can fail, or
    /// `test.sh` runs the file as a script that never calls its tests, drops their exit status, or always writes
    /// the same reward.
    ///
    /// ### Example
    /// `test.sh` runs `python3 /tests/test_outputs.py`, and that file only defines its tests.
    ///
    /// ### Fix
    /// Run the tests with `pytest`, and correct each test that `test_cannot_fail` names.
    #[rule(id = "no_test_can_fail")]
    const NO_TEST_CAN_FAIL: Rule;

    /// A test of a Harbor task can't fail.
    ///
    /// At most a crash fails it, so whatever it was meant to check is not checked. Its assertions are always true or their failure is caught, it
    /// returns its result, it is always skipped, or it does nothing that could raise. A test that asserts nothing but
    /// parses an output or calls the agent's code is not reported.
    ///
    /// ### Example
    /// ```python
    /// def test_total():
    ///     return load("total.json") == {"total": 42}
    /// ```
    ///
    /// ### Fix
    /// Assert the result, outside any `try` that catches the failure.
    #[rule(id = "test_cannot_fail")]
    const TEST_CANNOT_FAIL: Rule;

    /// A Harbor task's grader asserts nothing, so only a crash fails it.
    ///
    /// Any work passes if it can be loaded and run. That is enough only if the task asks for no more.
    ///
    /// ### Example
    /// The only test calls `json.load` on the output. Or a script prints `FAIL`, and still exits with status 0.
    ///
    /// ### Fix
    /// Assert what the instruction asks for. In a script, exit with a status other than 0 on a wrong answer.
    #[rule(id = "nothing_asserted")]
    const NOTHING_ASSERTED: Rule;

    /// The test runner finds no test in the files that `test.sh` gives it.
    ///
    /// pytest then exits with status 5, so right work fails too.
    ///
    /// ### Example
    /// `test.sh` runs `pytest /tests/test_outputs.py`, whose functions are called `check_total` and `check_rows`.
    ///
    /// ### Fix
    /// Start each test's name with `test`, or run the file with `python3` if it is a script.
    #[rule(id = "no_test_collected")]
    const NO_TEST_COLLECTED: Rule;
}
