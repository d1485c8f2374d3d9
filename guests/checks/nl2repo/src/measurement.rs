//! `measurement`: the reference's raw test report agrees with the record and meets the policy.

use programgen_generation::Generation;
use programgen_record::nl2repo::FileRole;
use programgen_reports::TestOutcome;
use programgen_sdk::{Outcome, Report, Subject};

use crate::raw::TestRun;
use crate::recorded::{Against, METRIC_MISMATCH, add_metrics, percent, retained};

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let generation = Generation::load(subject)?;
    let run = TestRun::parse(&retained(&generation, FileRole::Measurement, report)?)?;
    let metrics = run.metrics();
    add_metrics(report, metrics);
    Against { report, rule: METRIC_MISMATCH, origin: &run.path }.tests(generation.nl2repo()?.metrics.tests, metrics);

    for case in &run.report.collection {
        let finding = match case.outcome {
            TestOutcome::Error => COLLECTION_ERROR.error(format!("{} did not load: {}", case.id, case.message)),
            _ => FILE_SKIPPED.warning(format!("{} was skipped whole, so its tests are not counted", case.id)),
        };
        report.add(finding.in_file(&run.path));
    }
    let unscored = run.unscored_failures(&subject.task()?);
    for case in run.report.cases.iter().filter(|case| case.outcome > TestOutcome::Skipped) {
        let effect = if unscored.contains(&case.id) { ", so it is not scored" } else { "" };
        let message =
            format!("the reference solution does not pass this test{effect} ({}): {}", case.outcome, case.message);
        report.add(REFERENCE_TEST_FAILS.warning(message).in_file(&run.path).for_test(&case.id));
    }
    check_against_policy(subject, report, &run);
    Ok(format!("{}: a pass rate of {}, as recorded", run.report.counts(), percent(metrics.pass_rate)))
}

/// Checks that tests ran in the reference's run, recorded or replayed, and that enough of them passed.
pub fn check_against_policy(subject: &Subject, report: &mut Report, run: &TestRun) {
    let metrics = run.metrics();
    let least = subject.policy.nl2repo.min_pass_rate;
    if metrics.total == metrics.skipped {
        let message = format!("no test ran: {}", run.report.counts());
        report.add(NO_TESTS_MEASURED.error(message).in_file(&run.path));
    } else if metrics.pass_rate < least {
        let rate = percent(metrics.pass_rate);
        let counts = run.report.counts();
        let message = format!("the reference solution passes {rate} ({counts}); min_pass_rate is {}", percent(least));
        report.add(LOW_PASS_RATE.error(message).in_file(&run.path));
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A test file did not load with the reference solution.
    ///
    /// Its tests are in no count, so they drop out of the task unnoticed.
    ///
    /// ### Example
    /// `tests/test_yaml.py` imports `yaml`, which the image lacks.
    ///
    /// ### Fix
    /// Add what the file imports to the image, for example with `--dependency`, or leave the file out of `--tests` when you import the task.
    #[rule(id = "collection_error")]
    pub const COLLECTION_ERROR: Rule;

    /// A whole test file was skipped.
    ///
    /// The behaviour that the file covers is not graded. Usually the image lacks an optional dependency.
    ///
    /// ### Example
    /// The file starts with `pytest.importorskip("numpy")`, and the image has no numpy.
    ///
    /// ### Fix
    /// Install the dependency, or accept the smaller suite.
    #[rule(id = "file_skipped")]
    const FILE_SKIPPED: Rule;

    /// The reference solution does not pass a test.
    ///
    /// `record` leaves such a test out of `tests/expected.json`, so the behaviour that it covers is not graded. If a
    /// grader does score it, even a faithful solution can't earn the full reward.
    ///
    /// ### Example
    /// A test expects a write to be refused, but the tests run as root, who may write anywhere.
    ///
    /// ### Fix
    /// Correct the image, or deselect the test with `--runner-arg` when you import the task.
    #[rule(id = "reference_test_fails")]
    const REFERENCE_TEST_FAILS: Rule;

    /// The reference solution passes a smaller share of the tests than `min_pass_rate`.
    ///
    /// Tests that the real repository fails measure the environment and not the agent.
    ///
    /// ### Example
    /// 30 of 100 tests fail because they need a database that the image lacks.
    ///
    /// ### Fix
    /// Make those tests pass or deselect them, and record the task again.
    #[rule(id = "low_pass_rate")]
    pub const LOW_PASS_RATE: Rule;

    /// No test ran with the reference solution.
    ///
    /// A suite that is empty, or in which every test is skipped, can't tell solutions apart.
    ///
    /// ### Example
    /// `--tests` names a folder that contains only helpers.
    ///
    /// ### Fix
    /// Check the `--tests` that the task was imported with, and read the log in `generation/`.
    #[rule(id = "no_tests_measured")]
    pub const NO_TESTS_MEASURED: Rule;
}
