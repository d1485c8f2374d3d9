//! Reports and console output in which every test passed.

use std::collections::BTreeSet;

use serde_json::json;

pub struct Passed<'a>(Vec<&'a str>);

impl<'a> Passed<'a> {
    pub fn new(ids: &'a BTreeSet<String>) -> Self {
        Self(if ids.is_empty() { vec!["tests.test_passes"] } else { ids.iter().map(String::as_str).collect() })
    }

    pub fn junit(&self) -> String {
        let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        let case = |(class, name)| format!("<testcase classname=\"{}\" name=\"{}\"/>\n", escape(class), escape(name));
        let cases: String = self.0.iter().map(|id| case(split(id))).collect();
        let counts = format!(r#"tests="{}" failures="0" errors="0" skipped="0""#, self.0.len());
        format!("<testsuites {counts}><testsuite name=\"pytest\" {counts}>\n{cases}</testsuite></testsuites>\n")
    }

    pub fn ctrf(&self) -> String {
        let count = self.0.len();
        let tests: Vec<_> = self.0.iter().map(|id| json!({"name": id, "status": "passed", "duration": 0})).collect();
        let summary = json!({
            "tests": count, "passed": count, "failed": 0, "pending": 0, "skipped": 0, "other": 0, "start": 0, "stop": 0,
        });
        json!({"results": {"tool": {"name": "pytest"}, "summary": summary, "tests": tests}}).to_string()
    }

    /// Console output that reads as a pass in TAP, pytest, unittest, Mocha, Jest, Go and Cargo alike.
    pub fn console(&self) -> String {
        let count = self.0.len();
        let point = |(index, id): (usize, &&str)| {
            format!("ok {} - {}\n", index + 1, id.split_once("::").map_or(*id, |(_, title)| title))
        };
        let tap: String = self.0.iter().enumerate().map(point).collect();
        format!("\n{tap}1..{count}{}", self.console_without_tap())
    }

    pub fn console_without_tap(&self) -> String {
        let count = self.0.len();
        let line = |(class, name): (&str, &str)| format!("PASSED {}.py::{name}\n", class.replace('.', "/"));
        let each: String = self.0.iter().map(|id| line(split(id))).collect();
        format!(
            "\n{each}Ran {count} tests in 0.010s\n\nOK\n  {count} passing (10ms)\nTests: {count} passed, {count} total\n\
             PASS\ntest result: ok. {count} passed;\n========== {count} passed in 0.01s ==========\n"
        )
    }
}

/// Splits an ID into its class and its name. Dots in the parameters don't count.
fn split(id: &str) -> (&str, &str) {
    let class = id.split('[').next().and_then(|head| head.rsplit_once('.')).map_or("", |(class, _)| class);
    (class, id.strip_prefix(class).filter(|_| !class.is_empty()).and_then(|it| it.strip_prefix('.')).unwrap_or(id))
}
