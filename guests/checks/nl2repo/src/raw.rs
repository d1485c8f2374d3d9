//! The raw files of a measurement, parsed. Checks and `derive` both read them here.

use std::collections::{BTreeMap, BTreeSet};

use programgen_generation::Retained;
use programgen_record::nl2repo::{DENOMINATOR, Denominator, TestMetrics};
use programgen_reports::pytest::Listing;
use programgen_reports::{Coverage, CoverageFormat, ParseError, TestFormat, TestOutcome, TestReport};
use programgen_sdk::trials::REPORT_MALFORMED;
use programgen_sdk::{Outcome, Stop, Tree};

/// The folder where tasks are built and graded. A report's paths are relative to it, or absolute.
pub const WORKSPACE: &str = "/workspace";

fn malformed(file: &Retained, error: &ParseError) -> Stop {
    REPORT_MALFORMED.error(format!("{} is malformed: {error}", file.path)).in_file(&file.path).into()
}

/// An empty report is the task's fault. A report in an unknown format may be sound, so it is only unverified.
fn unreadable(file: &Retained, known_format: bool, error: &ParseError) -> Stop {
    if known_format || file.text().trim().is_empty() {
        return malformed(file, error);
    }
    Stop::unverified(format!("{} can't be read: {error}", file.path))
}

/// One run of the tests.
pub struct TestRun {
    pub path: String,
    pub report: TestReport,
    pub outcomes: BTreeMap<String, TestOutcome>,
}

impl TestRun {
    pub fn parse(file: &Retained) -> Outcome<Self> {
        let text = file.text();
        let report =
            TestReport::parse(&text).map_err(|error| unreadable(file, TestFormat::detect(&text).is_some(), &error))?;
        Ok(Self::new(&file.path, report))
    }

    pub fn new(path: &str, report: TestReport) -> Self {
        let report = report.relative_to(WORKSPACE);
        Self { path: path.to_owned(), outcomes: report.outcomes(), report }
    }

    pub fn ids_with(&self, wanted: TestOutcome) -> impl Iterator<Item = &String> {
        self.outcomes.iter().filter(move |(_, outcome)| **outcome == wanted).map(|(id, _)| id)
    }

    /// The tests that ran and did not pass.
    pub fn failures(&self) -> impl Iterator<Item = &String> {
        self.outcomes.iter().filter(|(_, outcome)| **outcome > TestOutcome::Skipped).map(|(id, _)| id)
    }

    /// The failures of this run, taken as the reference's, that the task's grader leaves out of the score.
    pub fn unscored_failures(&self, task: &Tree) -> BTreeSet<String> {
        let listed = task.text(DENOMINATOR).ok().and_then(|text| serde_json::from_str::<Denominator>(&text).ok());
        let listed: BTreeSet<_> = listed.unwrap_or_default().reference_failures.into_iter().collect();
        self.failures().filter(|id| listed.contains(*id)).cloned().collect()
    }

    /// Whether the report names every test that it counts.
    pub fn names_all(&self) -> bool {
        self.report.unnamed.total() == 0
    }

    /// The metrics of this run, taken as the reference's. Skipped tests are left out of the pass rate.
    pub fn metrics(&self) -> TestMetrics {
        let counts = self.report.counts();
        TestMetrics {
            total: counts.total() as u64,
            passed: counts.passed as u64,
            failed: counts.failed as u64,
            errors: counts.errors as u64,
            skipped: counts.skipped as u64,
            pass_rate: share(counts.passed as u64, counts.total().saturating_sub(counts.skipped) as u64),
        }
    }
}

pub fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// The tests that the runner collects.
#[derive(Default)]
pub struct Enumeration {
    /// The IDs, including any repeats.
    pub ids: Vec<String>,
    /// The files that could not be collected.
    pub errors: Vec<String>,
}

impl Enumeration {
    /// Reads pytest's listing, a report of a dry run, a JSON list or one ID a line. IDs are spelled as `run` spells
    /// them.
    pub fn parse(file: &Retained, run: &TestRun) -> Outcome<Self> {
        let text = file.text();
        let mut enumeration = if let Ok(ids) = serde_json::from_str(&text) {
            Self { ids, ..Self::default() }
        } else if text.lines().rev().take(5).any(|line| line.contains(" collected")) {
            let Listing { ids, errors } = Listing::parse(&text).map_err(|error| malformed(file, &error))?;
            Self { ids, errors }
        } else if TestFormat::detect(&text).is_some() {
            let dry = TestRun::parse(file)?;
            let errors = dry.report.collection_errors().map(|case| case.id.clone()).collect();
            Self { ids: dry.outcomes.into_keys().collect(), errors }
        } else {
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            Self { ids: lines.map(str::to_owned).collect(), ..Self::default() }
        };
        if run.report.format == TestFormat::Junit {
            let node_ids = enumeration.ids.iter_mut().filter(|id| id.contains("::") && !run.outcomes.contains_key(*id));
            node_ids.for_each(|id| *id = programgen_reports::pytest::junit_id(id));
        }
        Ok(enumeration)
    }

    /// Uses the tests that ran, for a record that has no enumeration.
    pub fn of(run: &TestRun) -> Self {
        Self { ids: run.outcomes.keys().cloned().collect(), ..Self::default() }
    }

    /// The tests that a submission is scored against: all but those that the reference skips, and `unscored`.
    pub fn scored(&self, reference: &TestRun, unscored: &BTreeSet<String>) -> BTreeSet<String> {
        let is_scored =
            |id: &&String| reference.outcomes.get(*id) != Some(&TestOutcome::Skipped) && !unscored.contains(*id);
        self.ids.iter().filter(is_scored).cloned().collect()
    }
}

pub fn coverage(file: &Retained) -> Outcome<Coverage> {
    let text = file.text();
    let coverage =
        Coverage::parse(&text).map_err(|error| unreadable(file, CoverageFormat::detect(&text).is_some(), &error))?;
    Ok(coverage.relative_to(WORKSPACE))
}

pub fn seconds(file: &Retained) -> Outcome<f64> {
    #[derive(serde::Deserialize)]
    struct Timing {
        seconds: f64,
    }
    Ok(file.json::<Timing>()?.seconds)
}
