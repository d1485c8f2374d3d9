//! Limits how many findings a large suite gets, while still counting all of them.

use std::collections::BTreeMap;

use programgen_catalog::{Archive, TestId};
use programgen_sdk::policy::LintThreshold;
use programgen_sdk::{Finding, Report, Rule, Severity, text};

use crate::{Grade, Hit, Lint};

/// How many tests are named for each rule.
const MAX_ERRORS: usize = 100;
const MAX_WARNINGS: usize = 20;
const MAX_NOTES: usize = 3;

pub(crate) struct Findings {
    threshold: LintThreshold,
    named: Vec<Finding>,
    counts: BTreeMap<Rule, (Severity, usize)>,
    /// Errors beyond the limit, by rule and file. A waiver for one file must not cover those of another.
    further_errors: BTreeMap<(Rule, String), usize>,
}

impl Findings {
    pub fn new(threshold: LintThreshold) -> Self {
        Self { threshold, named: Vec::new(), counts: BTreeMap::new(), further_errors: BTreeMap::new() }
    }

    pub fn add(&mut self, lint: &Lint, hit: Hit, archive: &Archive, test: TestId) {
        let severity = self.severity(lint.grade);
        let (_, count) = self.counts.entry(lint.rule).or_insert((severity, 0));
        *count += 1;
        if *count <= limit(severity) {
            let message = match hit.in_helper {
                Some(inner) => format!("{} (the assertion is at {}:{})", lint.message, inner.path(), inner.line()),
                None => lint.message.to_owned(),
            };
            let finding = lint.rule.finding(severity, message).in_file(archive.locate(hit.place.path()));
            self.named.push(finding.at_line(hit.place.line()).for_test(test.to_string()));
        } else if severity == Severity::Error {
            *self.further_errors.entry((lint.rule, archive.locate(hit.place.path()))).or_default() += 1;
        }
    }

    pub fn report(mut self, report: &mut Report) {
        let more = |count| format!("and {}, not listed", text::count(count, "more active test"));
        for ((rule, path), count) in self.further_errors {
            self.named.push(rule.error(more(count)).in_file(path));
        }
        for (rule, (severity, count)) in &self.counts {
            if *severity != Severity::Error && *count > limit(*severity) {
                self.named.push(rule.finding(*severity, more(count - limit(*severity))));
            }
        }
        self.named.sort_by_key(|finding| finding.severity);
        report.findings.append(&mut self.named);
        report.metric(
            "rules",
            self.counts.iter().map(|(rule, (_, count))| (rule.id(), count)).collect::<BTreeMap<_, _>>(),
        );
    }

    fn severity(&self, grade: Grade) -> Severity {
        let fails_from = match self.threshold {
            LintThreshold::Vacuous => Grade::Vacuous,
            LintThreshold::High => Grade::High,
            LintThreshold::Medium => Grade::Medium,
        };
        match grade {
            _ if grade >= fails_from => Severity::Error,
            Grade::Low => Severity::Note,
            _ => Severity::Warning,
        }
    }
}

fn limit(severity: Severity) -> usize {
    match severity {
        Severity::Error => MAX_ERRORS,
        Severity::Warning => MAX_WARNINGS,
        Severity::Note => MAX_NOTES,
    }
}
