//! The outcome of each test in a control, from whatever reports its grader wrote.

use std::collections::{BTreeMap, BTreeSet};

use programgen_reports::{Counts, TestFormat, TestOutcome, TestReport};
use programgen_trial::Step;

use crate::trials::FinishedTrial;
use crate::{Outcome, paths, text};

pub type Outcomes = BTreeMap<String, TestOutcome>;

/// One step's tests.
#[derive(Clone, Debug, Default)]
pub struct Tests {
    /// Each test's outcome by its ID. In a task with several steps, the key is `STEP/ID`.
    pub outcomes: Outcomes,
    /// The counts include tests that a console counts but doesn't name.
    pub counts: Counts,
    /// The first line of the reason for each test that did not pass.
    pub reasons: BTreeMap<String, String>,
    /// The path of the first report, or of the grader's log.
    pub source: String,
    /// Whether there was no report, so that the outcomes come from what the grader printed.
    pub from_console: bool,
}

impl Tests {
    /// How many tests got as far as passing or failing.
    pub fn ran(&self) -> usize {
        self.counts.passed + self.counts.failed
    }
}

impl FinishedTrial {
    /// Reads the tests of each step that has a report. A malformed report fails the check.
    pub fn tests(&self, steps: &[Step]) -> Outcome<Vec<Tests>> {
        steps.iter().filter_map(|step| self.tests_of(step).transpose()).collect()
    }

    fn tests_of(&self, step: &Step) -> Outcome<Option<Tests>> {
        let mut reports = self.reports(step)?;
        // Graders often describe one run twice, under two spellings of each ID.
        let rank = |report: &TestReport| [TestFormat::Junit, TestFormat::Ctrf].map(|format| report.format != format);
        let best = reports.iter().map(|(_, report)| rank(report)).min();
        reports.retain(|(_, report)| Some(rank(report)) == best);
        let from_console = reports.is_empty();
        if let Some(log) = step.tests.as_ref().filter(|_| from_console).map(|phase| self.path(&phase.log)) {
            reports.extend(TestReport::parse(&self.tree.text(&log)?).ok().map(|report| (log, report)));
        }
        let Some((source, _)) = reports.first() else { return Ok(None) };
        let mut tests = Tests { source: source.clone(), from_console, ..Tests::default() };
        for case in reports.iter().flat_map(|(_, report)| &report.cases) {
            let id = paths::join(step.name.as_deref().unwrap_or_default(), &case.id);
            if !case.message.is_empty() {
                tests.reasons.entry(id.clone()).or_insert_with(|| case.message.clone());
            }
            tests.outcomes.entry(id).and_modify(|worst| *worst = case.outcome.max(*worst)).or_insert(case.outcome);
        }
        tests.counts = match reports.as_slice() {
            [(_, only)] => only.counts(),
            _ => tests.outcomes.values().copied().collect(),
        };
        Ok(Some(tests))
    }

    fn reports(&self, step: &Step) -> Outcome<Vec<(String, TestReport)>> {
        let folder = self.path(&step.verifier);
        let kept = self.tree.walk(&folder)?.into_iter().filter(|entry| entry.is_file());
        let kept = kept.filter_map(|entry| paths::below(&folder, &entry.path).map(str::to_owned));
        let mut reports = Vec::new();
        for name in kept.chain(step.omitted.iter().map(|omitted| omitted.path.clone())) {
            let lower = name.to_lowercase();
            if !(lower.ends_with(".xml") || lower.ends_with(".json")) || lower == "reward.json" {
                continue;
            }
            let bytes = self.verifier_file(step, &name)?.unwrap_or_default();
            let text = text::decode(&bytes);
            let path = self.verifier_path(step, &name);
            let by_name = [("junit", ".xml", TestFormat::Junit), ("ctrf", ".json", TestFormat::Ctrf)]
                .into_iter()
                .find(|(word, end, _)| paths::file_name(&lower).contains(word) && lower.ends_with(end));
            let Some(format) = TestFormat::detect(&text).or(by_name.map(|(_, _, format)| format)) else { continue };
            match TestReport::parse_as(format, &text) {
                Ok(report) => reports.push((path, report)),
                Err(error) if matches!(format, TestFormat::Junit | TestFormat::Ctrf) => {
                    let finding = REPORT_MALFORMED.error(format!("{name} can't be read: {}", error.message));
                    return Err(finding.in_file(path).at_line(error.line).into());
                }
                // A grader's own summary may only resemble another runner's report.
                Err(_) => {}
            }
        }
        Ok(reports)
    }
}

/// A test whose outcome differs between two runs. `None` means that a run did not report it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub id: String,
    pub first: Option<TestOutcome>,
    pub second: Option<TestOutcome>,
}

impl Difference {
    /// Such as `passed in gold and failed in rerun`.
    pub fn describe(&self, first: &str, second: &str) -> String {
        let word = |outcome| match outcome {
            None => "is missing",
            Some(TestOutcome::Passed) => "passed",
            Some(TestOutcome::Failed) => "failed",
            Some(TestOutcome::Error) => "had an error",
            Some(TestOutcome::Skipped) => "was skipped",
        };
        format!("{} in {first} and {} in {second}", word(self.first), word(self.second))
    }
}

/// The tests whose outcomes differ between two runs, by ID.
pub fn differences(first: &Outcomes, second: &Outcomes) -> Vec<Difference> {
    let ids: BTreeSet<_> = first.keys().chain(second.keys()).collect();
    let both =
        |id: &String| Difference { id: id.clone(), first: first.get(id).copied(), second: second.get(id).copied() };
    ids.into_iter().map(both).filter(|one| one.first != one.second).collect()
}

crate::rules! {
    pub const REPORT_RULES: Rules;

    /// A test report or a coverage report can't be read.
    ///
    /// The report is empty, cut off or malformed, so it can't show which tests or lines ran. Usually the runner was
    /// killed while it wrote the report, or two runs wrote to the same file.
    ///
    /// ### Example
    /// `junit.xml` ends in the middle of an element:
    ///
    /// ```xml
    /// <testsuite tests="12"><testcase name="test_a
    /// ```
    ///
    /// ### Fix
    /// Find the cause in the log of the run, and give each run a report file of its own. If `programgen record` kept
    /// the report, measure again with `programgen record --force`.
    #[rule(id = "report_malformed")]
    pub const REPORT_MALFORMED: Rule;
}
