//! `test-count` and `categories`.

use programgen_catalog::{Categories, CategorySource, Form, Recorded, Suite, add_capped, measured};
use programgen_sdk::{Outcome, Report, Stop, Subject, text};

pub fn test_count(subject: &Subject, report: &mut Report) -> Outcome {
    let suite = Suite::open(subject)?;
    let active = suite.catalog.active_count();
    let least = subject.policy.tests.min_active;
    report.metric("active", active);
    report.metric("required", least);
    let too_few = |count: usize, what: &str| {
        let message =
            format!("the task has {}; it needs {least} that are active and validated", text::count(count, what));
        ((count as u64) < least).then(|| TOO_FEW_TESTS.error(message).in_file(suite.form.catalog_path()))
    };

    let recorded = Recorded::load(&suite, &subject.generation()?).inspect_err(|_| {
        // No run could validate more tests than are active.
        report.findings.extend(too_few(active, "active test"));
    })?;
    let validated = recorded.validated().count();
    report.metric("validated", validated);
    report.findings.extend(too_few(validated, "validated test"));
    let others = recorded.tests().filter(|test| !test.is_validated()).map(|test| {
        let message = format!("not validated: gold {}, rerun {}, dummy {}", test.gold, test.rerun, test.dummy);
        NOT_VALIDATED.warning(message).for_test(test.test.to_string())
    });
    add_capped(report, others);
    Ok(format!(
        "{validated} of {} are validated; this counts IDs, not distinct behaviours",
        text::count(active, "active test")
    ))
}

pub fn categories(subject: &Subject, report: &mut Report) -> Outcome {
    let suite = Suite::open(subject)?;
    let measured = measured(&subject.generation()?)?;
    if measured.is_none() && suite.form == Form::Harbor {
        return Err(Stop::unverified(
            "the record, which may map tests to categories, is missing; run `programgen record`",
        ));
    }
    let categories = Categories::new(measured.as_ref());
    let active = categories.active(&suite.catalog);
    let least = subject.policy.tests.min_categories;
    report.metric("source", categories.source());
    report.metric("categories", active.len());
    report.metric("required", least);
    report.metric("tests", &active);

    let source = match categories.source() {
        CategorySource::Record => "by the record's map",
        CategorySource::Module => "by test module",
    };
    let noun = if active.len() == 1 { "category" } else { "categories" };
    let summary = format!("the active tests fall into {} {noun} {source}", active.len());
    if (active.len() as u64) < least {
        let message = format!("{summary} ({}); {least} are needed", text::some_of(active.keys(), 12));
        report.add(TOO_FEW_CATEGORIES.error(message).in_file(suite.form.catalog_path()));
    }
    if active.values().sum::<usize>() < suite.catalog.active_count() {
        let outside = suite.catalog.active().filter(|test| categories.of(*test).is_none());
        let message = format!("some active tests have no category {source}: {}", text::some_of(outside, 3));
        report.add(UNCATEGORISED_TESTS.warning(message));
    }
    Ok(summary)
}

programgen_sdk::rules! {
    pub const TEST_COUNT_RULES: Rules;

    /// Fewer tests are validated than `min_active`.
    ///
    /// A small suite says little about a submission. A test is validated if the catalog lists it and doesn't ignore it,
    /// it passed in the recorded gold and rerun, and it did not pass in the recorded dummy run. The count is of IDs,
    /// and says nothing of how many behaviours they cover.
    ///
    /// ### Example
    /// `min_active` is 200. The suite has 230 tests, but 50 are ignored because a program that only exits 0 passes
    /// them.
    ///
    /// ### Fix
    /// Add tests or repair ignored ones, and run `programgen record --force`.
    #[rule(id = "too_few_tests")]
    const TOO_FEW_TESTS: Rule;

    /// The recorded runs don't validate a test that counts in the score.
    ///
    /// A test is validated if it passed in the recorded gold and rerun, and did not pass in the recorded dummy run.
    /// This one doesn't count towards `min_active`.
    ///
    /// ### Example
    /// The test passed in gold and failed in the rerun.
    ///
    /// ### Fix
    /// Repair the test, or run `programgen record --force`, which ignores such tests and gives the reason.
    #[rule(id = "not_validated")]
    const NOT_VALIDATED: Rule;
}

programgen_sdk::rules! {
    pub const CATEGORY_RULES: Rules;

    /// The tests that count in the score fall into fewer categories than `min_categories`.
    ///
    /// A suite that covers few parts of a program rewards a submission that builds only those parts. Unless the suite
    /// maps its tests to categories, each test module is one category.
    ///
    /// ### Example
    /// All 300 tests are in `test_cli.py`, so there is one category.
    ///
    /// ### Fix
    /// Add tests for other parts of the program. If one module covers several, map its tests to categories in the
    /// suite's `categories.json`.
    #[rule(id = "too_few_categories")]
    const TOO_FEW_CATEGORIES: Rule;

    /// Some tests that count in the score have no category.
    ///
    /// They are graded, but don't count towards any category.
    ///
    /// ### Example
    /// `test_colour.py` was added to the suite, but not to `categories.json`.
    ///
    /// ### Fix
    /// Add the tests, their class or their module to the suite's `categories.json`.
    #[rule(id = "uncategorised_tests")]
    const UNCATEGORISED_TESTS: Rule;
}
