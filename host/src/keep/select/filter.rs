//! What a result must say for its task to be selected.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use programgen_evidence::result::{MutationScore, TaskResult};
use programgen_model::Status;

use super::choice::{Cause, Dropped};
use crate::pipeline::registry::Registry;

pub struct Filter {
    pub statuses: Vec<Status>,
    pub allows_diagnostic: bool,
    /// If there are any, a task needs a finding of one of them.
    pub with_rules: Vec<String>,
    pub without_rules: Vec<String>,
    pub min_mutation_score: Option<f64>,
}

impl Filter {
    pub(super) fn admit(&self, result: &TaskResult) -> Result<(), Dropped> {
        if !self.statuses.contains(&result.status) {
            return Err(Cause::Status.because(why_it_has_its_status(result)));
        }
        if result.diagnostic && !self.allows_diagnostic {
            let reasons = result.diagnostic_reasons.join("; ");
            return Err(
                Cause::Diagnostic.because(format!("its run was diagnostic, so it has no certificate: {reasons}"))
            );
        }
        let findings = || result.checks.iter().flat_map(|check| &check.findings).filter(|it| it.waived.is_none());
        if let Some(finding) = findings().find(|finding| self.without_rules.contains(&finding.rule)) {
            return Err(Cause::Rule.because(format!("{}: {}", finding.rule, finding.message)));
        }
        if !self.with_rules.is_empty() && !findings().any(|finding| self.with_rules.contains(&finding.rule)) {
            return Err(Cause::Rule.because(format!("it has no finding of {}", self.with_rules.join(" or "))));
        }
        let why = match (self.min_mutation_score, MutationScore::of(result).and_then(|mutation| mutation.score)) {
            (Some(least), Some(score)) if score < least => format!("its mutation score is {score:.3}, below {least}"),
            (Some(least), None) if least > 0.0 => "it has no mutation score".into(),
            _ => return Ok(()),
        };
        Err(Cause::MutationScore.because(why))
    }

    /// A misspelt rule would match nothing, and so let through the tasks that it was meant to drop.
    pub(super) fn require_known_rules(&self, registry: &Registry, found: &BTreeSet<String>) -> Result<()> {
        let declared = registry.components().iter().flat_map(|component| &component.declaration.rules);
        let known: BTreeSet<&String> = declared.map(|rule| &rule.id).chain(found).collect();
        let Some(unknown) = self.with_rules.iter().chain(&self.without_rules).find(|rule| !known.contains(rule)) else {
            return Ok(());
        };
        let closest = known.into_iter().min_by_key(|rule| strsim::levenshtein(rule, unknown));
        let hint = closest.map(|rule| format!("; the closest is `{rule}`")).unwrap_or_default();
        bail!("no built-in check has the rule `{unknown}`, and no finding in the evidence does{hint}")
    }
}

pub fn rules_in(result: &TaskResult) -> impl Iterator<Item = &String> {
    result.checks.iter().flat_map(|check| &check.findings).map(|finding| &finding.rule)
}

fn why_it_has_its_status(result: &TaskResult) -> String {
    let status = result.status;
    let check = result.requested_checks().find(|check| check.status == status && status != Status::Passed);
    let rule = check.and_then(|check| check.findings.iter().find(|finding| finding.fails()));
    match (check, rule, result.errors.first()) {
        (Some(check), Some(finding), _) => format!("{status} {} with {}: {}", check.id, finding.rule, check.reason),
        (Some(check), None, _) => format!("{status} in {}: {}", check.id, check.reason),
        (None, _, Some(error)) => format!("{status}: {error}"),
        (None, _, None) => status.to_string(),
    }
}
