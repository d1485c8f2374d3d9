//! `jest --json`, and vitest's copy of it.

use serde::Deserialize;

use super::in_file;
use crate::{Case, ParseError, TestFormat, TestOutcome, TestReport, json};

const FIRST_KEYS: &[&str] = &["numFailedTestSuites\"", "numTotalTestSuites\""];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document {
    test_results: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: Option<String>,
    message: Option<String>,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    full_name: String,
    status: Status,
    failure_messages: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Passed,
    Failed,
    #[serde(alias = "pending", alias = "todo", alias = "disabled")]
    Skipped,
}

pub fn recognises(text: &str) -> bool {
    json::find(text, FIRST_KEYS).is_some() || (text.trim_start().starts_with('{') && text.contains("\"testResults\""))
}

pub fn parse(text: &str) -> Result<TestReport, ParseError> {
    let document: Document = json::read(text, json::find(text, FIRST_KEYS).unwrap_or(0))?;
    let mut report = TestReport::new(TestFormat::Jest);
    for file in document.test_results {
        let any_failed = file.assertion_results.iter().any(|test| matches!(test.status, Status::Failed));
        if file.status.as_deref() == Some("failed") && !any_failed {
            let message = file.message.unwrap_or_default().replace("● Test suite failed to run", "");
            report.collection.push(Case::new(&file.name, TestOutcome::Error, &message));
        }
        for test in file.assertion_results {
            let outcome = match test.status {
                Status::Passed => TestOutcome::Passed,
                Status::Failed => TestOutcome::Failed,
                Status::Skipped => TestOutcome::Skipped,
            };
            let message = test.failure_messages.iter().flatten().next().map_or("", String::as_str);
            report.cases.push(Case::new(in_file(&file.name, test.full_name.trim()), outcome, message));
        }
    }
    Ok(report.numbered())
}
