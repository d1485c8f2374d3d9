use std::collections::BTreeMap;
use std::fmt;

use programgen_model::word_enum;
use serde::{Deserialize, Serialize};

use crate::{ParseError, runners, without_mark};

word_enum! {
    pub enum TestFormat {
        Junit = "junit",
        Ctrf = "ctrf",
        Pytest = "pytest",
        Jest = "jest",
        Mocha = "mocha",
        Tap = "tap",
        Cargo = "cargo",
        Go = "go",
    }
}

word_enum! {
    /// Ordered so that a test's outcome is the greatest among its cases. An expected failure or a to-do counts as a
    /// skip.
    pub enum TestOutcome {
        Passed = "passed",
        Skipped = "skipped",
        Error = "error",
        Failed = "failed",
    }
}

/// One entry of a report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    /// `classname.name` in JUnit. Where a runner lets different tests share a name, the second is `NAME #2`.
    pub id: String,
    pub outcome: TestOutcome,
    /// The first line of the reason for a failure or a skip, or empty.
    pub message: String,
}

impl Case {
    pub(crate) fn new(id: impl Into<String>, outcome: TestOutcome, message: &str) -> Self {
        let message = message.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
        Self { id: id.into(), outcome, message: message.chars().take(300).collect() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    pub skipped: usize,
}

impl Counts {
    pub fn total(&self) -> usize {
        [self.failed, self.errors, self.skipped].into_iter().fold(self.passed, usize::saturating_add)
    }

    pub(crate) fn of(&mut self, outcome: TestOutcome) -> &mut usize {
        match outcome {
            TestOutcome::Passed => &mut self.passed,
            TestOutcome::Failed => &mut self.failed,
            TestOutcome::Error => &mut self.errors,
            TestOutcome::Skipped => &mut self.skipped,
        }
    }

    pub(crate) fn add(&mut self, outcome: TestOutcome, number: usize) {
        let count = self.of(outcome);
        *count = count.saturating_add(number);
    }
}

impl FromIterator<TestOutcome> for Counts {
    fn from_iter<I: IntoIterator<Item = TestOutcome>>(outcomes: I) -> Self {
        let mut counts = Self::default();
        outcomes.into_iter().for_each(|outcome| counts.add(outcome, 1));
        counts
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = programgen_model::text::count(self.errors, "error");
        write!(f, "{} passed, {} failed, {errors}, {} skipped", self.passed, self.failed, self.skipped)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestReport {
    pub format: TestFormat,
    /// Every case of a test, in the report's order. A retry or a failing teardown repeats its ID.
    pub cases: Vec<Case>,
    /// Entries that aren't tests. `Error` is a file that didn't load or a hook that failed. `Skipped` is a file that
    /// was skipped or has no test. The tests behind these entries are missing from the report.
    pub collection: Vec<Case>,
    /// Outcomes that the report counts but doesn't name. Only pytest's console has them.
    pub unnamed: Counts,
}

impl TestFormat {
    /// The format that a text looks like. It may still be malformed.
    pub fn detect(text: &str) -> Option<Self> {
        runners::detect(without_mark(text))
    }
}

impl TestReport {
    /// Reads a report in any known format.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let format = TestFormat::detect(text).ok_or_else(|| match without_mark(text).trim() {
            "" => ParseError::at_line(0, "the report is empty"),
            _ => ParseError::at_line(0, "this is no JUnit, CTRF, pytest, jest, vitest, mocha, TAP, cargo or go report"),
        })?;
        Self::parse_as(format, text)
    }

    pub fn parse_as(format: TestFormat, text: &str) -> Result<Self, ParseError> {
        runners::parse(format, without_mark(text))
    }

    /// One outcome for each ID: the worst of its cases.
    pub fn outcomes(&self) -> BTreeMap<String, TestOutcome> {
        let mut outcomes = BTreeMap::new();
        for case in &self.cases {
            let outcome = outcomes.entry(case.id.clone()).or_insert(case.outcome);
            *outcome = case.outcome.max(*outcome);
        }
        outcomes
    }

    /// Counts each test once, the unnamed ones included and [`Self::collection`] left out.
    pub fn counts(&self) -> Counts {
        let mut counts = self.unnamed;
        self.outcomes().into_values().for_each(|outcome| counts.add(outcome, 1));
        counts
    }

    pub fn collection_errors(&self) -> impl Iterator<Item = &Case> {
        self.collection.iter().filter(|case| case.outcome == TestOutcome::Error)
    }

    /// Takes a folder off the front of IDs. Jest and mocha name a test `ABSOLUTE_FILE::FULL NAME`.
    #[must_use]
    pub fn relative_to(mut self, folder: &str) -> Self {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        for case in self.cases.iter_mut().chain(&mut self.collection) {
            if let Some(rest) = case.id.strip_prefix(&prefix) {
                case.id = rest.to_owned();
            }
        }
        self
    }

    pub(crate) fn new(format: TestFormat) -> Self {
        Self { format, cases: Vec::new(), collection: Vec::new(), unnamed: Counts::default() }
    }

    /// Numbers the cases that share a name. This is for runners in which every case is a separate test.
    pub(crate) fn numbered(mut self) -> Self {
        let mut seen: BTreeMap<String, usize> = self.cases.iter().map(|case| (case.id.clone(), 0)).collect();
        for case in &mut self.cases {
            let mut number = seen.get(&case.id).map_or(1, |number| number + 1);
            // A test may really be called `NAME #2`.
            while number > 1 && seen.contains_key(&format!("{} #{number}", case.id)) {
                number += 1;
            }
            seen.insert(case.id.clone(), number);
            if number > 1 {
                case.id = format!("{} #{number}", case.id);
            }
        }
        self
    }
}
