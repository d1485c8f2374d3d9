//! `coverage`: the raw coverage of the solution's files agrees with the record and meets the policy.

use programgen_generation::Generation;
use programgen_record::nl2repo::FileRole;
use programgen_sdk::{Finding, Outcome, Report, Subject, text};

use crate::raw;
use crate::recorded::{Against, METRIC_MISMATCH, add_metrics, percent, retained};
use crate::source::{SolutionCoverage, SourceLines};

/// Below this, much of the solution could be wrong with no test to notice, whatever the policy accepts.
const THIN: f64 = 0.7;

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let generation = Generation::load(subject)?;
    let file = retained(&generation, FileRole::Coverage, report)?;
    let parsed = raw::coverage(&file)?;
    let SolutionCoverage { metrics, listed, unlisted } =
        SourceLines::as_recorded(&subject.task()?, &generation)?.coverage(&parsed);
    add_metrics(report, metrics);

    let mut against = Against { report, rule: METRIC_MISMATCH, origin: &file.path };
    if let Some(recorded) = against.present("coverage", generation.nl2repo()?.metrics.coverage) {
        against.exactly("covered lines", recorded.covered_lines, metrics.covered_lines);
        against.exactly("lines", recorded.total_lines, metrics.total_lines);
        against.closely("line coverage", recorded.line_coverage, metrics.line_coverage);
    }

    let mut add = |finding: Finding| report.add(finding.in_file(&file.path));
    let least = subject.policy.nl2repo.min_line_coverage;
    let summary = format!(
        "the tests run {} of the solution's {} lines ({})",
        metrics.covered_lines,
        metrics.total_lines,
        percent(metrics.line_coverage)
    );
    if listed == 0 {
        let names = text::some_of(parsed.files.keys(), 3);
        let message = format!("the report has no file of the solution; it lists [{names}]");
        add(SOLUTION_NOT_MEASURED.error(message).with_files(parsed.files.keys()));
    } else if metrics.line_coverage < least {
        add(LOW_COVERAGE.error(format!("{summary}; min_line_coverage is {}", percent(least))));
    } else if metrics.line_coverage < THIN {
        add(THIN_COVERAGE.warning(format!("{summary}, which is under {}", percent(THIN))));
    }
    if listed > 0 && !unlisted.is_empty() {
        let message =
            format!("counted as not covered, since the report leaves them out: {}", text::some_of(&unlisted, 5));
        add(FILE_NOT_LOADED.note(message).with_files(unlisted));
    }
    Ok(summary)
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The tests cover less of the solution than `min_line_coverage`.
    ///
    /// Code that no test runs can be wrong or absent in a submission at no cost.
    ///
    /// ### Example
    /// The solution has a library and a command line, and the tests run only the library: 400 of 1,000 lines.
    ///
    /// ### Fix
    /// Add tests, or leave the untested part out of the source and the instruction.
    #[rule(id = "low_coverage")]
    const LOW_COVERAGE: Rule;

    /// The tests cover under 70% of the solution's lines.
    ///
    /// The policy accepts this, but a large part of the solution is not graded.
    ///
    /// ### Example
    /// The tests run 600 of 1,000 lines, and `min_line_coverage` is 0.5.
    ///
    /// ### Fix
    /// Add tests where you can.
    #[rule(id = "thin_coverage")]
    const THIN_COVERAGE: Rule;

    /// The coverage report lists no file of the solution.
    ///
    /// Nothing shows that the tests run the solution. They may have run an installed copy of the package, or coverage
    /// was measured on compiled output.
    ///
    /// ### Example
    /// The report lists `dist/index.js`, and the solution is `src/index.ts`.
    ///
    /// ### Fix
    /// Remove any installed copy from the image. For TypeScript, add `c8` to the image.
    #[rule(id = "solution_not_measured")]
    const SOLUTION_NOT_MEASURED: Rule;

    /// A source file of the solution is absent from the coverage report.
    ///
    /// Some tools list only the files that were loaded. Every line of such a file that is not blank counts as not
    /// covered.
    ///
    /// ### Example
    /// No test imports `src/cli.js`, so the report leaves it out.
    ///
    /// ### Fix
    /// Add a test that uses the file, or accept the lower coverage.
    #[rule(id = "file_not_loaded")]
    const FILE_NOT_LOADED: Rule;
}
