//! Findings about the outcomes of a run, recorded or fresh. `label` names the run in a sentence.

use programgen_catalog::{Miscount, Recount, TestId, TestOutcome, add_capped};
use programgen_sdk::{Report, Rule, Severity, text};

pub fn unreadable_reports(run: &Recount, label: &str, severity: Severity, report: &mut Report) {
    let findings = run.branches.iter().filter(|branch| !branch.outcomes.is_empty()).filter_map(|branch| {
        let name = &branch.branch.name;
        let tests = text::count(branch.outcomes.len(), "active test");
        let message = format!("in {label}, the branch `{name}` has {tests} not_run: {}", branch.unreadable.as_ref()?);
        Some(UNREADABLE_REPORT.finding(severity, message).in_file(&branch.path))
    });
    add_capped(report, findings);
}

/// Active tests that a readable report leaves out.
pub fn missing_tests(run: &Recount, label: &str, severity: Severity, report: &mut Report) {
    let missing = each(run, |outcome| outcome == TestOutcome::NotRun).map(|(test, _, path)| {
        let message = format!("this active test is missing from the report of {label}");
        TEST_NOT_RUN.finding(severity, message).in_file(path).for_test(test.to_string())
    });
    add_capped(report, missing);
}

/// Reports tests that the reports and the catalog name differently. The recount handles that, but a grader may not.
pub fn catalog_mismatches(run: &Recount, label: &str, report: &mut Report) {
    let tally = run.tally();
    if tally.prefixed.total > 0 {
        let message = format!("in {label}, {}", describe(Miscount::PrefixMismatch, run));
        report.add(Miscount::PrefixMismatch.rule().warning(message));
    }
    let unknown = run.branches.iter().filter(|branch| !branch.unknown.is_empty()).map(|branch| {
        let name = &branch.branch.name;
        let tests = text::some_of(&branch.unknown, 3);
        let message = format!("in {label}, the branch `{name}` ran tests that the catalog doesn't list: {tests}");
        UNCATALOGUED_TEST.warning(message).in_file(&branch.path)
    });
    add_capped(report, unknown);
}

/// Describes how a way of miscounting affects this run.
pub fn describe(cause: Miscount, run: &Recount) -> String {
    let affected = run.tally().affected_by(cause);
    let tests = text::count(affected, "active test");
    let results = text::count(affected, "result");
    match cause {
        Miscount::MissingDropped => format!("the denominator leaves out {tests} missing from the reports"),
        Miscount::RetriesCounted => format!("retried tests count once for each attempt, which adds {results}"),
        Miscount::UncataloguedCounted => format!("the score counts {results} of tests that the catalog doesn't list"),
        Miscount::PrefixMismatch => {
            format!("the reports spell {tests} with another prefix (`eval.` or `tests.`) than the catalog does")
        }
        Miscount::IgnoredCounted => format!("the score counts {results} of ignored tests"),
        Miscount::SkipsDropped => format!("the denominator leaves out {}", text::count(affected, "skipped test")),
    }
}

/// Checks that the reference passes at least the share `least` of the tests. Returns whether it falls short.
pub fn check_min_gold(run: &Recount, label: &str, least: f64, report: &mut Report) -> bool {
    let score = run.tally().strict();
    let severity = if score.value() < least { Severity::Error } else { Severity::Warning };
    if severity == Severity::Error {
        let message = format!("in {label}, the reference passes {score} active tests; the least share is {least}");
        report.add(GOLD_BELOW_MINIMUM.error(message));
    }
    let failing = each(run, |outcome| outcome > TestOutcome::Passed).map(|(test, outcome, path)| {
        let message = format!("the reference doesn't pass this active test in {label}: {outcome}");
        GOLD_FAIL.finding(severity, message).in_file(path).for_test(test.to_string())
    });
    add_capped(report, failing);
    severity == Severity::Error
}

pub fn check_max_dummy(run: &Recount, label: &str, most: f64, report: &mut Report) {
    let severity = if run.tally().strict().value() > most { Severity::Error } else { Severity::Warning };
    let passing = each(run, TestOutcome::passed).map(|(test, _, path)| {
        let message = format!("a program that only exits 0 passes this active test in {label}");
        DUMMY_PASS.finding(severity, message).in_file(path).for_test(test.to_string())
    });
    add_capped(report, passing);
}

/// An error for each test whose outcome differs between two runs of one catalog. Returns how many there are.
pub fn differences(
    rule: Rule,
    first: (&Recount, &str),
    second: (&Recount, &str),
    same: fn(TestOutcome, TestOutcome) -> bool,
    report: &mut Report,
) -> usize {
    let pairs = first.0.tests().zip(second.0.tests()).filter(|((_, before), (_, after))| !same(*before, *after));
    let findings = pairs.map(|((test, before), (_, after))| {
        let message = format!("this test's outcome is {before} in {}, but {after} in {}", first.1, second.1);
        rule.error(message).for_test(test.to_string())
    });
    add_capped(report, findings)
}

/// The tests with a wanted outcome in the readable reports, each with its report's path.
fn each<'a>(
    run: &'a Recount,
    wanted: fn(TestOutcome) -> bool,
) -> impl Iterator<Item = (TestId<'a>, TestOutcome, &'a str)> {
    let readable = run.branches.iter().filter(|branch| branch.unreadable.is_none());
    let tests = readable.flat_map(|branch| branch.tests().map(|(test, outcome)| (test, outcome, branch.path.as_str())));
    tests.filter(move |(_, outcome, _)| wanted(*outcome))
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A branch of tests left no report, or an empty or malformed one.
    ///
    /// All of the branch's tests count as `not_run`.
    ///
    /// ### Example
    /// pytest was killed before it wrote `eval/results.xml`.
    ///
    /// ### Fix
    /// Read the run's log to see why pytest didn't finish, and make sure that `eval/run.sh` writes `eval/results.xml`.
    #[rule(id = "unreadable_report")]
    pub const UNREADABLE_REPORT: Rule;

    /// A test that counts in the score is missing from the reference program's report.
    ///
    /// It is in the denominator, but even the reference gets nothing for it. Usually it was renamed, its module failed
    /// to import, or its parameters vary between runs.
    ///
    /// ### Example
    /// The catalog lists `test_sort[/tmp/a1b2]`, and this run reports `test_sort[/tmp/c3d4]`.
    ///
    /// ### Fix
    /// Make the test run under a stable ID, and run `programgen record --force`.
    #[rule(id = "test_not_run")]
    pub const TEST_NOT_RUN: Rule;

    /// A report contains tests that the catalog doesn't list.
    ///
    /// programgen doesn't count them, but the ProgramBench SDK does, so the two scores can differ.
    ///
    /// ### Example
    /// A test was added to a branch's archive, but not to `tests.json`.
    ///
    /// ### Fix
    /// Run `programgen record --force` to list them.
    #[rule(id = "uncatalogued_test")]
    const UNCATALOGUED_TEST: Rule;

    /// The reference program scores less than `min_gold`.
    ///
    /// If the reference can't reach the score, no submission can be expected to.
    ///
    /// ### Example
    /// `min_gold` is 1, and the reference passes 195 of 200 tests.
    ///
    /// ### Fix
    /// Repair or ignore the tests that the other findings name. If they name none, read the log.
    #[rule(id = "gold_below_minimum")]
    pub const GOLD_BELOW_MINIMUM: Rule;

    /// The reference program fails or skips a test that counts in the score.
    ///
    /// The test asks for something that the program doesn't do. This is an error if the reference scores less than
    /// `min_gold`, and otherwise a warning.
    ///
    /// ### Example
    /// The test expects `tool 1.3.0`, and the reference prints `tool 1.4.0`.
    ///
    /// ### Fix
    /// Repair the test, or ignore it in `tests.json` with the reason `gold_fail`.
    #[rule(id = "gold_fail")]
    pub const GOLD_FAIL: Rule;

    /// A test has different outcomes in two runs of the reference program.
    ///
    /// A submission's score then depends on chance.
    ///
    /// ### Example
    /// The test compares output that includes the current time, and passes only if no second ticks over.
    ///
    /// ### Fix
    /// Remove the test's dependence on time, order or randomness. Or ignore it in `tests.json` with the reason
    /// `gold_flaky`.
    #[rule(id = "flaky_test")]
    pub const FLAKY_TEST: Rule;

    /// A program that only exits 0 passes a test that counts in the score.
    ///
    /// Every submission gets this test for nothing. This is an error if such a program scores more than `max_dummy`,
    /// and otherwise a warning.
    ///
    /// ### Example
    /// ```python
    /// assert run("--help").returncode == 0
    /// ```
    ///
    /// ### Fix
    /// Assert on the output too, or ignore the test in `tests.json` with the reason `dummy_pass`.
    #[rule(id = "dummy_pass")]
    pub const DUMMY_PASS: Rule;
}
