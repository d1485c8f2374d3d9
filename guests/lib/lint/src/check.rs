//! `assertion-lint`: the rules, applied to every active test of a task.

use std::collections::BTreeSet;

use programgen_catalog::{Archive, Branch, ids};
use programgen_pytest::{Suite, Unresolved};
use programgen_sdk::{Kind, Outcome, Report, Severity, Subject, text};

use crate::findings::Findings;
use crate::{Analyzer, Grade, violations};

/// How many tests with no definition are named.
const MAX_UNRESOLVED: usize = 20;

#[derive(Default)]
struct Totals {
    linted: usize,
    /// How many tests have no high finding.
    strong: usize,
    vacuous: usize,
    unresolved: usize,
}

pub fn assertion_lint(subject: &Subject, report: &mut Report) -> Outcome {
    if subject.kind == Kind::Harbor {
        return crate::harbor::assertion_lint(subject, report);
    }
    let task = programgen_catalog::Suite::open(subject)?;
    let active = task.catalog.active_count();
    let needed = subject.policy.tests.min_active;
    report.metric("active", active);
    task.archives()?;

    let mut findings = Findings::new(subject.policy.tests.lint_fail_on);
    let mut totals = Totals::default();
    for branch in task.catalog.active_branches() {
        let linted =
            task.archive(&branch.name).and_then(|archive| lint(branch, &archive, &mut findings, &mut totals, report));
        linted.unwrap_or_else(|stop| report.stop(stop));
    }
    findings.report(report);
    let Totals { linted, strong, vacuous, unresolved } = totals;
    for (name, count) in
        [("linted", linted), ("free_of_high", strong), ("vacuous", vacuous), ("unresolved", unresolved)]
    {
        report.metric(name, count);
    }
    if unresolved > 0 {
        report.unverified(format!(
            "{} could not be linted, for want of a definition",
            text::count(unresolved, "active test")
        ));
    }

    // A test that wasn't linted may be strong. `test-count` reports a suite that is too small either way.
    let weak = linted - strong;
    if ((active - weak) as u64) < needed && weak > 0 {
        let message = format!(
            "{weak} of {active} active tests have a high finding, which leaves {}; {needed} must be free of them",
            active - weak
        );
        report.add(TOO_FEW_STRONG_TESTS.error(message).in_file(task.form.catalog_path()));
    }
    Ok(format!("{} linted, {strong} free of high findings", text::count(linted, "active test")))
}

fn lint(
    branch: &Branch,
    archive: &Archive,
    findings: &mut Findings,
    totals: &mut Totals,
    report: &mut Report,
) -> Outcome<()> {
    let suite = Suite::open(&archive.tree)?;
    let mut analyzer = Analyzer::new(&suite);
    // The cases of a parametrised test are listed together, and share their findings.
    let mut definition = None;
    let mut found = Ok(Vec::new());
    for test in branch.active_ids() {
        if definition.replace(ids::function(test.name)) != definition {
            found = suite.find(test.name).map(|test| violations(&analyzer.facts(&test)).collect());
        }
        match &found {
            Ok(violations) => {
                let gravest = violations.first().map(|(lint, _)| lint.grade);
                totals.linted += 1;
                totals.strong += usize::from(gravest < Some(Grade::High));
                totals.vacuous += usize::from(gravest == Some(Grade::Vacuous));
                violations.iter().for_each(|(lint, hit)| findings.add(lint, *hit, archive, test));
            }
            Err(why) => {
                totals.unresolved += 1;
                if totals.unresolved <= MAX_UNRESOLVED && !matches!(why, Unresolved::Unparsed(_)) {
                    let finding = UNRESOLVED_TEST.warning(format!("the test was not linted: {why}"));
                    report.add(finding.in_file(&archive.path).for_test(test.to_string()));
                }
            }
        }
    }

    let needed: BTreeSet<&str> = suite.unparsed().map(|file| file.path.as_str()).collect();
    for path in suite.test_files() {
        suite.module(path);
    }
    for file in suite.unparsed() {
        let path = archive.locate(&file.path);
        let is_needed = needed.contains(file.path.as_str());
        match file.line {
            Some(line) => {
                let severity = if is_needed { Severity::Error } else { Severity::Warning };
                let message = format!("Python can't parse this file: {}", file.message);
                report.add(SYNTAX_ERROR.finding(severity, message).in_file(path).at_line(line));
            }
            None if is_needed => report.unverified(format!("{path} could not be read: {}", file.message)),
            None => {}
        }
    }
    Ok(())
}

programgen_sdk::rules! {
    pub(crate) const RULES: Rules;

    /// Fewer than `min_active` tests are free of serious lint findings.
    ///
    /// A large suite of weak tests tells right from wrong no better than a small one. A finding is serious if its rule
    /// has the grade high, or shows that the test can't fail. Only tests that the catalog lists and doesn't ignore are
    /// counted.
    ///
    /// ### Example
    /// `min_active` is 200. Of 220 tests, 40 check only the exit status, which leaves 180.
    ///
    /// ### Fix
    /// Strengthen the tests that the other findings name. `metrics.rules` counts them by rule.
    #[rule(id = "too_few_strong_tests")]
    const TOO_FEW_STRONG_TESTS: Rule;

    /// A grader's Python doesn't parse.
    ///
    /// pytest can't collect the file's tests, or the tests that import it. In a Harbor task this is an error in a file
    /// or here-document that `test.sh` surely runs, and a warning in one that it may run. In a ProgramBench task it is
    /// an error if a test that counts in the score needs the file, and a warning for any other test file.
    ///
    /// ### Example
    /// ```python
    /// def test_help()
    ///     assert run("--help").stdout == USAGE
    /// ```
    ///
    /// ### Fix
    /// Correct the file at the line that the finding gives. If it is in an archive, pack that again.
    #[rule(id = "syntax_error")]
    pub(crate) const SYNTAX_ERROR: Rule;

    /// A test in the catalog has no definition that the lint can read.
    ///
    /// The test was not linted, so the check is `unverified`.
    ///
    /// ### Example
    /// The module creates its tests with `globals()` or `setattr`, or the catalog misspells the ID.
    ///
    /// ### Fix
    /// Write the test as a `def` with `pytest.mark.parametrize`, or correct the catalog's ID.
    #[rule(id = "unresolved_test")]
    const UNRESOLVED_TEST: Rule;
}
