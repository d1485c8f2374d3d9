//! The rules by which formats 1 to 3 turn the components' answers into a result.

use std::collections::BTreeMap;

use programgen_model::policy::Waiver;
use programgen_model::{CheckDeclaration, Declaration, Finding, Level, Severity, Status, Switch};

use super::policy;
use crate::result::{CertificateKind, CheckResult, TaskResult};
use crate::run::Run;

/// A check, with the declaration of its component.
pub type Declared<'a> = (&'a CheckDeclaration, &'a Declaration);

/// Lists the switches that are on. With the task's kind, they decide which checks are listed.
pub fn switches(run: &Run) -> Vec<Switch> {
    let switches = [
        (Switch::Hardening, run.options.hardening),
        (Switch::SemanticReview, run.policy["tests"]["semantic_review"] == true),
        (Switch::TargetPackage, run.options.target_package.is_some()),
        (Switch::OfficialFolder, run.official),
    ];
    switches.into_iter().filter_map(|(switch, on)| on.then_some(switch)).collect()
}

/// Whether `--quick` takes a check of the requested level out of the run, so that it doesn't decide the status.
pub fn is_left_out(run: &Run, check: &CheckDeclaration) -> bool {
    run.options.quick && check.thorough && check.level <= run.level
}

/// Whether a check needs more than the task's files: containers, or the reviewer.
pub fn needs_collecting(check: &CheckDeclaration) -> bool {
    check.plans || !check.needs.is_empty()
}

/// Returns the reason to skip a check, if there is one.
pub fn reason_to_skip(run: &Run, check: &CheckDeclaration) -> Option<String> {
    if check.level > run.level {
        return Some(format!("not run: it is above the requested level, {}", run.level));
    }
    if is_left_out(run, check) {
        return Some("not run: --quick leaves it out".into());
    }
    if !run.options.only.is_empty() && !run.options.only.contains(&check.id) {
        return Some("not run: --only names other checks".into());
    }
    if !run.failed_early.is_empty() && needs_collecting(check) {
        return Some(format!("not run: --fail-fast stopped after {} failed", run.failed_early.join(" and ")));
    }
    let need = check.needs.iter().find(|need| run.unknown_needs.contains(*need))?;
    Some(format!("not run: it needs `{need}`, which this programgen can't collect"))
}

/// Decides a check's status and reason. `progress` is the check's summary, or the reason why it stopped early.
pub fn of_check(findings: &[Finding], progress: Result<String, String>) -> (Status, String) {
    let errors: Vec<&Finding> = findings.iter().filter(|finding| finding.fails()).collect();
    match (errors.as_slice(), progress) {
        ([only], _) => (Status::Failed, only.message.clone()),
        ([first, rest @ ..], _) => (Status::Failed, format!("{} (and {} more)", first.message, rest.len())),
        ([], Ok(summary)) => (Status::Passed, summary),
        ([], Err(reason)) if reason.is_empty() => (Status::Unverified, "it did not finish and gave no reason".into()),
        ([], Err(reason)) => (Status::Unverified, reason),
    }
}

pub fn unused_waivers(run: &Run, results: &[CheckResult]) -> Vec<Waiver> {
    let used = |waiver: &Waiver| {
        results.iter().any(|result| result.findings.iter().any(|finding| waiver.covers(&result.id, finding)))
    };
    policy::waivers(&run.policy).into_iter().filter(|waiver| !used(waiver)).collect()
}

/// Lists the reasons why a run is diagnostic, and so gets no certificate: a flag, a lowered gate, or a waived error of
/// a gate.
pub fn diagnostic_reasons(run: &Run, checks: &[Declared], results: &[CheckResult]) -> Vec<String> {
    let flags = [
        ("--oracle-override", run.options.oracle_override.is_some()),
        ("--allow-network", run.options.allow_network),
        ("--only", !run.options.only.is_empty()),
        ("--solution", run.options.solution.is_some()),
        ("--image", run.options.image.is_some()),
        ("--kind", run.options.kind.is_some()),
    ];
    let mut reasons: Vec<String> = flags.into_iter().filter(|(_, used)| *used).map(|(flag, _)| flag.into()).collect();
    reasons.extend(policy::lowered_gates(&run.policy));
    let by_id: BTreeMap<&str, &CheckResult> = results.iter().map(|result| (result.id.as_str(), result)).collect();
    for (check, component) in checks.iter().filter(|(check, _)| check.gate) {
        let waivable = |id: &str| component.rules.iter().any(|rule| rule.id == id && rule.waivable);
        for finding in by_id.get(check.id.as_str()).into_iter().flat_map(|result| &result.findings) {
            if finding.severity == Severity::Error && finding.waived.is_some() && !waivable(&finding.rule) {
                let reason = format!("{} is waived in the gate {}", finding.rule, check.id);
                if !reasons.contains(&reason) {
                    reasons.push(reason);
                }
            }
        }
    }
    reasons
}

/// Sets a result's status and certificate to what the rest of it implies.
pub fn conclude(result: &mut TaskResult) {
    let worst = result.requested_checks().map(|check| check.status).max().unwrap_or(Status::Unverified);
    result.status = if result.errors.is_empty() { worst } else { worst.max(Status::Unverified) };
    result.diagnostic = !result.diagnostic_reasons.is_empty();
    result.certificate = match result.level {
        _ if result.status != Status::Passed || result.diagnostic => None,
        Level::Layout => None,
        Level::Quality => Some(CertificateKind::Quality),
        Level::Full => Some(CertificateKind::Production),
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_check_that_stops_in_silence_keeps_its_stored_reason() {
        assert_eq!(
            of_check(&[], Err(String::new())),
            (Status::Unverified, "it did not finish and gave no reason".into())
        );
    }
}
