//! One task's result, for a person.

use std::io::{self, Write};

use programgen_evidence::excerpt::{Excerpt, location};
use programgen_evidence::result::{CheckResult, TaskResult};
use programgen_model::text::{count, some_of};
use programgen_model::{Finding, Level, Status};

use super::outlook;
use crate::pipeline::verify::Verified;
use crate::system::text::{BOLD, DIM, indented, one_line, severity_style, status_style};

/// The most findings of one rule that are printed.
const SHOWN_PER_RULE: usize = 5;
const SHOWN_FILES: usize = 10;

pub fn task(out: &mut dyn Write, verified: &Verified) -> io::Result<()> {
    let result = &verified.result;
    writeln!(out, "{BOLD}{}{BOLD:#} ({}, level {})", one_line(&result.task.name), result.task.kind, result.level)?;
    let width = result.checks.iter().map(|check| check.id.len()).max().unwrap_or_default();
    for check in &result.checks {
        let style = if result.covers(check) { status_style(check.status) } else { DIM };
        let reason = indented(&check.reason, width + 16);
        let origin = if check.third_party { " (third party)" } else { "" };
        writeln!(out, "  {style}{:<10}{style:#}  {:width$}  {reason}{DIM}{origin}{DIM:#}", check.status, check.id)?;
    }
    for check in &result.checks {
        findings(out, check, verified)?;
    }
    writeln!(out)?;
    for error in &result.errors {
        writeln!(out, "error: {}", indented(error, 2))?;
    }
    for waiver in &result.unused_waivers {
        writeln!(out, "unused waiver: {} in {}", one_line(&waiver.rule), one_line(&waiver.check))?;
    }
    if result.diagnostic {
        writeln!(out, "diagnostic run, never certified: {}", one_line(&result.diagnostic_reasons.join("; ")))?;
    }
    // At level full, the checks' own reasons say this.
    for prospect in outlook::of(result).values().filter(|prospect| prospect.blocks && result.level < Level::Full) {
        let (cause, advice) = (one_line(&prospect.singular), one_line(&prospect.advice));
        writeln!(out, "at level full it would be unverified, since it {cause}: {advice}")?;
    }
    let style = status_style(result.status);
    writeln!(out, "{style}{}{style:#}: {}", result.status, tally(result))
}

/// Prints one task of a batch: its status, and below it each check that kept it from passing.
pub fn line(out: &mut dyn Write, result: &TaskResult) -> io::Result<()> {
    let style = status_style(result.status);
    writeln!(out, "{style}{:<10}{style:#}  {}", result.status, one_line(&result.task.name))?;
    let mut said = std::collections::BTreeSet::new();
    for check in
        result.requested_checks().filter(|check| check.status != Status::Passed && check.status == result.status)
    {
        if said.insert(&check.reason) {
            writeln!(out, "{:12}{DIM}{}:{DIM:#} {}", "", check.id, indented(&check.reason, 14))?;
        }
    }
    let mut errors = result.errors.iter().filter(|error| !said.contains(error));
    errors.try_for_each(|error| writeln!(out, "{:12}{}", "", indented(error, 14)))
}

fn tally(result: &TaskResult) -> String {
    let with = |status| result.requested_checks().filter(|check| check.status == status).count();
    let mut parts =
        vec![format!("{} of {} passed", with(Status::Passed), count(result.requested_checks().count(), "check"))];
    let others = [Status::Failed, Status::Unverified].into_iter().filter(|status| with(*status) > 0);
    parts.extend(others.map(|status| format!("{} {status}", with(status))));
    parts.extend((!result.not_run.is_empty()).then(|| format!("{} not run", result.not_run.len())));
    parts.extend(result.certificate.map(|kind| format!("{kind} certificate")));
    parts.join(", ")
}

fn findings(out: &mut dyn Write, check: &CheckResult, verified: &Verified) -> io::Result<()> {
    let mut sorted: Vec<&Finding> = check.findings.iter().collect();
    sorted.sort_by_key(|finding| (finding.severity, &finding.rule));
    for group in sorted.chunk_by(|a, b| (a.severity, &a.rule) == (b.severity, &b.rule)) {
        for each in group.iter().take(SHOWN_PER_RULE) {
            finding(out, &check.id, each, verified.excerpts.get(each))?;
        }
        if let [hidden, ..] = group.get(SHOWN_PER_RULE..).unwrap_or_default() {
            let more = group.len() - SHOWN_PER_RULE;
            writeln!(out, "\n{DIM}{more} more of {} in result.json{DIM:#}", one_line(&hidden.rule))?;
        }
    }
    Ok(())
}

pub fn finding(out: &mut dyn Write, check: &str, finding: &Finding, excerpt: Option<&Excerpt>) -> io::Result<()> {
    let style = severity_style(finding.severity);
    let rule = one_line(&finding.rule);
    writeln!(out, "\n{style}{}[{rule}]{style:#} {check}: {}", finding.severity, indented(&finding.message, 2))?;
    if !finding.path.is_empty() {
        writeln!(out, "  {DIM}-->{DIM:#} {}", one_line(&location(finding)))?;
    }
    if let Some(excerpt) = excerpt {
        for (offset, text) in (0..).zip(&excerpt.lines) {
            let number = excerpt.first_line.map(|first| first + offset);
            let (marker, style) = if number.is_some() && number == finding.line { ('>', BOLD) } else { (' ', DIM) };
            let number = number.map(|number| number.to_string()).unwrap_or_default();
            writeln!(out, "{style}{marker}{number:>5} |{style:#} {}", one_line(text))?;
        }
    }
    if finding.files.len() > 1 {
        writeln!(out, "  files: {}", one_line(&some_of(&finding.files, SHOWN_FILES)))?;
    }
    if !finding.test.is_empty() {
        writeln!(out, "  test: {}", one_line(&finding.test))?;
    }
    if let Some(reason) = &finding.waived {
        writeln!(out, "  waived: {}", one_line(reason))?;
    }
    Ok(())
}
