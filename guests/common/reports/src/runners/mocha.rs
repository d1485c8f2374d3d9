//! `mocha --reporter json`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::in_file;
use crate::{Case, ParseError, TestFormat, TestOutcome, TestReport, json};

const FIRST_KEYS: &[&str] = &["stats\""];

#[derive(Deserialize)]
struct Document {
    tests: Vec<Test>,
    pending: Vec<Test>,
    failures: Vec<Test>,
    passes: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    full_title: String,
    file: Option<String>,
    duration: Option<f64>,
    #[serde(default)]
    err: serde_json::Map<String, serde_json::Value>,
}

impl Test {
    fn id(&self) -> String {
        in_file(self.file.as_deref().unwrap_or_default(), &self.full_title)
    }

    fn case(&self, outcome: TestOutcome) -> Case {
        Case::new(self.id(), outcome, self.err.get("message").and_then(|message| message.as_str()).unwrap_or_default())
    }
}

pub fn recognises(text: &str) -> bool {
    json::find(text, FIRST_KEYS).is_some() && text.contains("\"passes\"")
}

pub fn parse(text: &str) -> Result<TestReport, ParseError> {
    let document: Document = json::read(text, json::find(text, FIRST_KEYS).unwrap_or(0))?;
    // `tests` has the order, and the other lists have the outcomes. Only names link them, and names may repeat.
    let mut unclaimed: BTreeMap<(String, TestOutcome), usize> = BTreeMap::new();
    let lists = [
        (&document.passes, TestOutcome::Passed),
        (&document.pending, TestOutcome::Skipped),
        (&document.failures, TestOutcome::Failed),
    ];
    for (tests, outcome) in lists {
        tests.iter().for_each(|test| *unclaimed.entry((test.id(), outcome)).or_default() += 1);
    }
    let mut claim = |test: &Test, outcome: TestOutcome| {
        unclaimed.get_mut(&(test.id(), outcome)).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    };
    let mut report = TestReport::new(TestFormat::Mocha);
    for test in &document.tests {
        let likeliest_first = match (test.err.is_empty(), test.duration) {
            (false, _) => [TestOutcome::Failed, TestOutcome::Skipped, TestOutcome::Passed],
            (true, None) => [TestOutcome::Skipped, TestOutcome::Passed, TestOutcome::Failed],
            (true, Some(_)) => [TestOutcome::Passed, TestOutcome::Skipped, TestOutcome::Failed],
        };
        let outcome = likeliest_first.into_iter().find(|outcome| claim(test, *outcome));
        report.cases.push(test.case(outcome.unwrap_or(TestOutcome::Error)));
    }
    // A failure that matches no test comes from a hook, or from an exception outside any test.
    let hooks = document.failures.iter().filter(|failure| claim(failure, TestOutcome::Failed));
    report.collection.extend(hooks.map(|hook| hook.case(TestOutcome::Error)));
    Ok(report.numbered())
}
