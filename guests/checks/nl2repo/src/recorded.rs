//! Compares what a check recomputed with what the record says.

use std::fmt::Display;

use programgen_generation::{Generation, Retained};
use programgen_record::FILE;
use programgen_record::nl2repo::{FileRole, TestMetrics};
use programgen_sdk::{Outcome, Report, Rule, Stop};

/// Rates agree if they round to the same four decimals.
pub const TOLERANCE: f64 = 5e-5;

/// Reads a retained file. An edited file fails the check but is still read, so that the findings say what differs.
pub fn retained(generation: &Generation, role: FileRole, report: &mut Report) -> Outcome<Retained> {
    match (generation.role(role), generation.nl2repo()?.role(role)) {
        (Err(edited @ Stop::Failed(_)), Some(path)) => {
            report.stop(edited);
            Ok(Retained { path: path.to_owned(), bytes: generation.tree.read(path)? })
        }
        (read, _) => read,
    }
}

/// Compares figures from one origin with the record's.
pub struct Against<'a> {
    pub report: &'a mut Report,
    pub rule: Rule,
    /// Names where the figures come from, as the subject of a sentence.
    pub origin: &'a str,
}

impl Against<'_> {
    pub fn exactly<T: PartialEq + Display>(&mut self, name: &str, recorded: T, actual: T) {
        if recorded != actual {
            let message = format!("{name}: {FILE} has {recorded}, but {} gives {actual}", self.origin);
            self.report.add(self.rule.error(message).in_file(FILE));
        }
    }

    pub fn closely(&mut self, name: &str, recorded: f64, actual: f64) {
        if (recorded - actual).abs() > TOLERANCE {
            self.exactly(name, recorded, actual);
        }
    }

    /// Passes a recorded figure on. If the record lacks it, the check is unverified.
    pub fn present<T>(&mut self, name: &str, recorded: Option<T>) -> Option<T> {
        if recorded.is_none() {
            self.report.unverified(format!("{FILE} holds no {name} to compare with"));
        }
        recorded
    }

    pub fn tests(&mut self, recorded: Option<TestMetrics>, actual: TestMetrics) {
        let Some(recorded) = self.present("test counts", recorded) else { return };
        self.exactly("tests", recorded.total, actual.total);
        self.exactly("passed", recorded.passed, actual.passed);
        self.exactly("failed", recorded.failed, actual.failed);
        self.exactly("errors", recorded.errors, actual.errors);
        self.exactly("skipped", recorded.skipped, actual.skipped);
        self.closely("pass rate", recorded.pass_rate, actual.pass_rate);
    }
}

/// Adds each field of `figures` as a metric.
pub fn add_metrics(report: &mut Report, figures: impl serde::Serialize) {
    if let Ok(serde_json::Value::Object(fields)) = serde_json::to_value(figures) {
        report.metrics.extend(fields);
    }
}

pub fn percent(rate: f64) -> String {
    // Rounded down, so that a rate just under its threshold doesn't print as equal to it.
    format!("{}%", (rate * 1000.0 + 1e-9).floor() / 10.0)
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A figure in the generation record differs from what the raw files give.
    ///
    /// programgen never trusts the record's summary. It computes each figure again from the retained reports and the
    /// solution, and the finding gives both values.
    ///
    /// ### Example
    /// `generation.json` says that 120 tests passed, and the retained report shows 118.
    ///
    /// ### Fix
    /// Run `programgen record --force`.
    #[rule(id = "metric_mismatch")]
    pub const METRIC_MISMATCH: Rule;
}
