//! `contract`: the tests that are collected, the tests that ran and the tests that are scored are the same.

use std::collections::BTreeSet;

use programgen_generation::Generation;
use programgen_harbor::{CONFIG_FILE, TaskConfig, Value};
use programgen_record::FILE;
use programgen_record::nl2repo::{DENOMINATOR, Denominator, FileRole};
use programgen_reports::TestOutcome;
use programgen_sdk::{Finding, Outcome, Report, Rule, Stop, Subject, Tree, text};

use crate::measurement::{COLLECTION_ERROR, NO_TESTS_MEASURED};
use crate::raw::{Enumeration, TestRun};
use crate::recorded::retained;

const COUNT_KEY: &str = "expected_test_count";

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let generation = Generation::load(subject)?;
    let measured = generation.nl2repo()?;
    let run = TestRun::parse(&retained(&generation, FileRole::Measurement, report)?)?;
    if !run.names_all() {
        return Err(Stop::unverified(format!("{} counts tests without naming them; keep a JUnit report", run.path)));
    }
    if let Some(case) = run.report.collection_errors().next().filter(|_| run.outcomes.is_empty()) {
        return Err(COLLECTION_ERROR
            .error(format!("{} did not load: {}", case.id, case.message))
            .in_file(&run.path)
            .into());
    }
    let listing = retained(&generation, FileRole::Enumeration, report)?;
    let enumeration = Enumeration::parse(&listing, &run)?;

    let mut enumerated = BTreeSet::new();
    for id in enumeration.ids.iter().filter(|id| !enumerated.insert(*id)) {
        let message = format!("two collected tests share the ID {id}, so a report can't tell them apart");
        report.add(DUPLICATE_TEST_ID.error(message).in_file(&listing.path).for_test(id));
    }
    for file in &enumeration.errors {
        let module = programgen_reports::pytest::junit_id(file);
        let case = run.report.collection_errors().find(|case| case.id == module || case.id == *file);
        let cause = case.map(|case| format!(": {}", case.message)).unwrap_or_default();
        report.add(COLLECTION_ERROR.error(format!("{file} could not be collected{cause}")).in_file(&listing.path));
    }
    let ran = run.outcomes.keys().collect();
    name_each(report, NOT_MEASURED, &run.path, (&enumerated, &ran), "is collected, but has no outcome");
    name_each(report, NOT_ENUMERATED, &listing.path, (&ran, &enumerated), "has an outcome, but is not collected");

    let skips = run.ids_with(TestOutcome::Skipped).collect();
    let listed_skips = measured.reference_skips.iter().collect();
    name_each(report, SKIP_LIST_MISMATCH, FILE, (&skips, &listed_skips), "is skipped by the reference, but not listed");
    name_each(report, SKIP_LIST_MISMATCH, FILE, (&listed_skips, &skips), "is listed as skipped, but was not");
    for id in &skips {
        let message = format!("the reference skips {id}, so it is not scored");
        report.add(REFERENCE_SKIP.note(message).in_file(&run.path).for_test(*id));
    }

    let task = subject.task()?;
    let unscored = run.unscored_failures(&task);
    let scored = enumeration.scored(&run, &unscored);
    // The count says which tests the task has. The grader divides by its own list, so the count may include failures.
    let counts = [scored.len(), scored.len() + unscored.len()].map(|count| count.to_string());
    let sum = format!(
        "{} are collected and the reference skips {}, which leaves {}",
        enumerated.len(),
        skips.len(),
        counts[1]
    );
    let declarations = declarations(&task, measured.declared_tests);
    if declarations.is_empty() {
        report.unverified(format!("neither {FILE} nor {CONFIG_FILE} declares a number of tests"));
    }
    for (path, line, declared) in declarations.into_iter().filter(|(.., declared)| !counts.contains(declared)) {
        let finding = COUNT_MISMATCH.error(format!("{path} declares {declared} tests, but {sum}")).in_file(path);
        report.add(Finding { line, ..finding });
    }
    if scored.is_empty() {
        report.add(NO_TESTS_MEASURED.error(format!("there is no test to score: {sum}")).in_file(&listing.path));
    }
    check_denominator(&task, &scored, report)?;

    report.metric("enumerated", enumerated.len());
    report.metric("measured", ran.len());
    report.metric("reference_skips", skips.len());
    report.metric("reference_failures", unscored.len());
    report.metric("declared", measured.declared_tests);
    Ok(format!("{} collected, measured and declared", text::count(scored.len(), "test")))
}

/// Reports each ID that is in the first set but not in the second.
fn name_each(report: &mut Report, rule: Rule, path: &str, sets: (&BTreeSet<&String>, &BTreeSet<&String>), fault: &str) {
    for id in sets.0.difference(sets.1) {
        report.add(rule.error(format!("{id} {fault}")).in_file(path).for_test(*id));
    }
}

/// Each place that states the count: its file, its line and the count as written.
fn declarations(task: &Tree, recorded: Option<u64>) -> Vec<(&'static str, Option<u32>, String)> {
    let config = TaskConfig::read(&task.read(CONFIG_FILE).unwrap_or_default()).config;
    let stated = config.metadata.get(COUNT_KEY).map(|value| match value {
        Value::Integer(count) => count.to_string(),
        Value::Float(count) => count.to_string(),
        other => other.as_str().unwrap_or("no number of").trim().to_owned(),
    });
    let stated = stated.map(|count| (CONFIG_FILE, config.line_of(&format!("metadata.{COUNT_KEY}")), count));
    stated.into_iter().chain(recorded.map(|count| (FILE, None, count.to_string()))).collect()
}

/// Only a grader that `import` wrote has a list of scored tests. For other graders, `gold` and `dummy` check the reward
/// instead.
fn check_denominator(task: &Tree, scored: &BTreeSet<String>, report: &mut Report) -> Outcome<()> {
    let Some(source) = task.optional_text(DENOMINATOR)? else { return Ok(()) };
    if let Err(cause) = programgen_sdk::text::utf8(&task.read(DENOMINATOR)?) {
        let message = format!("{DENOMINATOR} {cause}, which the grader can't read; save it as UTF-8");
        return Err(DENOMINATOR_MISMATCH.error(message).in_file(DENOMINATOR).at_line(cause.line).into());
    }
    let Ok(fields) = serde_json::from_str::<serde_json::Value>(&source) else {
        return Err(DENOMINATOR_MISMATCH.error(format!("{DENOMINATOR} is not JSON")).in_file(DENOMINATOR).into());
    };
    if let Ok(Denominator { tests, .. }) = serde_json::from_value(fields) {
        let graded = tests.iter().collect();
        let scored = scored.iter().collect();
        name_each(report, DENOMINATOR_MISMATCH, DENOMINATOR, (&scored, &graded), "is left out by the grader");
        name_each(
            report,
            DENOMINATOR_MISMATCH,
            DENOMINATOR,
            (&graded, &scored),
            "is scored, but the reference does not run it",
        );
    }
    Ok(())
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The runner collects a test, but the reference solution's run has no outcome for it.
    ///
    /// Nothing shows that the test can pass. The run ended early, a hook failed, or the test's ID changes from run to
    /// run.
    ///
    /// ### Example
    /// The runner's options include `-x`, so it stops at the first failure.
    ///
    /// ### Fix
    /// Let the run finish, and give each test a stable ID.
    #[rule(id = "not_measured")]
    const NOT_MEASURED: Rule;

    /// A test has an outcome in the reference solution's run, but the runner does not collect it.
    ///
    /// Its ID depends on the run, such as on a random value or the order of a set. No fixed list of tests can name it.
    ///
    /// ### Example
    /// ```python
    /// @pytest.mark.parametrize("key", [str(uuid.uuid4())])
    /// ```
    ///
    /// ### Fix
    /// Give the test a stable ID, for example with `ids=["random"]`.
    #[rule(id = "not_enumerated")]
    const NOT_ENUMERATED: Rule;

    /// Two collected tests have the same ID.
    ///
    /// A report has one outcome for both, so the number of tests is wrong.
    ///
    /// ### Example
    /// One `describe` block has two tests named `it("parses a number")`.
    ///
    /// ### Fix
    /// Rename one of them.
    #[rule(id = "duplicate_test_id")]
    const DUPLICATE_TEST_ID: Rule;

    /// The declared number of tests is not the number that is scored.
    ///
    /// The number that is scored is the collected tests, less those that the reference solution skips. With any other
    /// denominator, scores stop short of 1 or exceed it.
    ///
    /// ### Example
    /// `task.toml` has `expected_test_count = 100`. The runner collects 100 tests and the reference skips 3, which
    /// leaves 97.
    ///
    /// ### Fix
    /// Correct `expected_test_count`, or look for the missing tests in the log in `generation/`. If the count is a
    /// benchmark's, your source may be another commit than the benchmark's: import that commit, or pass your own count
    /// with `--expect-tests`.
    #[rule(id = "count_mismatch")]
    const COUNT_MISMATCH: Rule;

    /// The record's list of skipped tests differs from the reference solution's report.
    ///
    /// Only tests that the reference really skips may be left out of the denominator.
    ///
    /// ### Example
    /// A failing test was added by hand to `reference_skips` in `generation.json`.
    ///
    /// ### Fix
    /// Run `programgen record --force`.
    #[rule(id = "skip_list_mismatch")]
    const SKIP_LIST_MISMATCH: Rule;

    /// The reference solution skips a test, so that test is not scored.
    ///
    /// An expected failure counts as a skip. Any other test that a submission skips counts against the submission.
    ///
    /// ### Example
    /// A test that is only for Windows is skipped in the Linux image.
    ///
    /// ### Fix
    /// Nothing needs to change, unless you want the test scored. In that case, make it run in the image and record the
    /// task again.
    #[rule(id = "reference_skip")]
    const REFERENCE_SKIP: Rule;

    /// `tests/expected.json` can't be read, or lists other tests than the reference solution runs.
    ///
    /// The grader scores each submission against that list, so a wrong list gives wrong scores.
    ///
    /// ### Example
    /// A test was deleted from the list by hand, so it no longer counts.
    ///
    /// ### Fix
    /// Run `programgen record --force`.
    #[rule(id = "denominator_mismatch")]
    const DENOMINATOR_MISMATCH: Rule;
}
