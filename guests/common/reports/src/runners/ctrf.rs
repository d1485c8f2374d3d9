//! The Common Test Report Format.

use serde::Deserialize;

use crate::{Case, ParseError, TestFormat, TestOutcome, TestReport, json};

#[derive(Deserialize)]
struct Document {
    results: Results,
}

#[derive(Deserialize)]
struct Results {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    name: String,
    status: Status,
    #[serde(alias = "raw_status")]
    raw_status: Option<String>,
    message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Passed,
    Failed,
    Skipped,
    Pending,
    Other,
}

pub fn parse(text: &str) -> Result<TestReport, ParseError> {
    let mut report = TestReport::new(TestFormat::Ctrf);
    for test in json::read::<Document>(text, 0)?.results.tests {
        let outcome = match (test.status, test.raw_status.as_deref()) {
            (Status::Passed, _) => TestOutcome::Passed,
            (Status::Skipped | Status::Pending, _) => TestOutcome::Skipped,
            // CTRF has no status for errors, but its writers keep the runner's own word.
            (Status::Failed, Some("setup_failed" | "teardown_failed" | "error")) | (Status::Other, _) => {
                TestOutcome::Error
            }
            (Status::Failed, _) => TestOutcome::Failed,
        };
        let is_module = test.name.ends_with(".py") && !test.name.contains("::") && !test.name.contains(' ');
        let is_module = is_module || test.raw_status.as_deref() == Some("build_failed");
        let case = Case::new(test.name, outcome, &test.message.unwrap_or_default());
        match outcome {
            TestOutcome::Failed if is_module => report.collection.push(Case { outcome: TestOutcome::Error, ..case }),
            TestOutcome::Error | TestOutcome::Skipped if is_module => report.collection.push(case),
            _ => report.cases.push(case),
        }
    }
    Ok(report.numbered())
}
