//! The output of `go test -json` and of `go test -v`.
//!
//! A subtest is part of its parent, which fails with it. Go lists only the parents before a run.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::{Case, ParseError, TestFormat, TestOutcome, TestReport};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    test: Option<String>,
}

/// The run of one package's tests.
#[derive(Default)]
struct Package {
    cases: Vec<(String, TestOutcome)>,
    running: BTreeSet<String>,
}

pub fn recognises(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("=== RUN   ") || unbuilt(line).is_some() || is_event(line))
}

pub fn parse(text: &str) -> Result<TestReport, ParseError> {
    if !recognises(text) {
        return Err(ParseError::at_end(text, "there is no line `=== RUN`; run `go test` with -json or -v"));
    }
    let mut report = TestReport::new(TestFormat::Go);
    // Events name their package, and may interleave. The console names a package only when it ends.
    let mut packages = BTreeMap::<String, Package>::new();
    let has_events = text.lines().any(is_event);
    for (index, line) in text.lines().map(str::trim_end).enumerate() {
        if let Some(name) = unbuilt(line) {
            report.collection.push(Case::new(name, TestOutcome::Error, "it does not build"));
        } else if is_event(line) {
            let Event { action, package, test } = serde_json::from_str(line)
                .map_err(|_| ParseError::at_line(index, "malformed JSON: this event is cut off or damaged"))?;
            match (test, action.as_str()) {
                (Some(test), _) => packages.entry(package).or_default().note(&action, &test),
                (None, "pass" | "skip" | "fail") => {
                    packages.remove(&package).unwrap_or_default().end(&package, action == "fail", &mut report);
                }
                _ => {}
            }
        } else if has_events {
        } else if let Some((action, test)) = console_event(line) {
            packages.entry(String::new()).or_default().note(&action, test);
        } else if let Some((word @ ("ok  " | "FAIL"), rest)) = line.split_once('\t') {
            let name = rest.split(['\t', ' ']).next().unwrap_or_default();
            packages.remove("").unwrap_or_default().end(name, word == "FAIL", &mut report);
        }
    }
    packages.into_iter().for_each(|(name, package)| package.end(&name, false, &mut report));
    Ok(report)
}

impl Package {
    fn note(&mut self, action: &str, test: &str) {
        let outcome = match action {
            _ if test.contains('/') || test.starts_with("Benchmark") => return,
            "run" => return self.running.extend([test.to_owned()]),
            "pass" => TestOutcome::Passed,
            "skip" => TestOutcome::Skipped,
            "fail" => TestOutcome::Failed,
            _ => return,
        };
        self.running.remove(test);
        self.cases.push((test.to_owned(), outcome));
    }

    fn end(self, name: &str, has_failed: bool, report: &mut TestReport) {
        let is_explained = !self.running.is_empty() || self.cases.iter().any(|(_, it)| *it == TestOutcome::Failed);
        if has_failed && !is_explained {
            report.collection.push(Case::new(name, TestOutcome::Error, "it failed outside its tests"));
        }
        let case = |test: &str, outcome, message| Case::new(super::in_file(name, test), outcome, message);
        report.cases.extend(self.cases.iter().map(|(test, outcome)| case(test, *outcome, "")));
        report.cases.extend(self.running.iter().map(|test| case(test, TestOutcome::Error, "it never finished")));
    }
}

fn is_event(line: &str) -> bool {
    let starts = ["{\"Time\":\"", "{\"Action\":\"", "{\"ImportPath\":\""];
    starts.iter().any(|start| line.starts_with(start)) && line.contains("\"Action\":\"")
}

/// `--- PASS: TestName (0.00s)` gives `pass` and the name. Output with no line break may come before it.
fn console_event(line: &str) -> Option<(String, &str)> {
    if let Some(test) = line.strip_prefix("=== RUN   ") {
        return Some(("run".into(), test));
    }
    let (word, rest) = line.rsplit_once("--- ").filter(|_| !line.starts_with(' '))?.1.split_once(": ")?;
    Some((word.to_lowercase(), rest.split_once(" (")?.0))
}

fn unbuilt(line: &str) -> Option<&str> {
    let rest = line.trim_end().strip_prefix("FAIL\t")?;
    rest.strip_suffix(" [build failed]").or_else(|| rest.strip_suffix(" [setup failed]"))
}
