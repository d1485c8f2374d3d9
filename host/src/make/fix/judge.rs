//! Compares the results from before and after a fix.

use programgen_evidence::result::{CheckResult, TaskResult};
use programgen_model::{Finding, Severity, Status};

use super::rules::Target;

/// Says why the edits for these targets can't be kept, if they can't.
pub fn objection(before: &TaskResult, after: &TaskResult, targets: &[Target]) -> Option<String> {
    if let Some(error) = after.errors.first() {
        return Some(format!("the changed task could not be verified: {error}"));
    }
    let pairs = || after.requested_checks().filter_map(|check| Some((before.check(&check.id)?, check)));
    let worse = pairs().find_map(|(old, new)| worsening(old, new, before.status));
    worse.or_else(|| targets.iter().find_map(|target| persistence(target, pairs())))
}

/// A check that gave no verdict may now find a fault that was there all along. That is accepted only if the task had
/// failed anyway.
fn worsening(old: &CheckResult, new: &CheckResult, task_was: Status) -> Option<String> {
    if old.status == Status::Unverified && task_was == Status::Failed {
        return None;
    }
    let errors =
        |check: &CheckResult, rule: &str| check.findings.iter().filter(|it| it.fails() && it.rule == rule).count();
    let rules: std::collections::BTreeMap<&str, &Finding> =
        new.findings.iter().rev().filter(|it| it.fails()).map(|it| (it.rule.as_str(), it)).collect();
    match rules.into_iter().find(|(rule, _)| errors(new, rule) > errors(old, rule)) {
        Some((rule, error)) => Some(format!("{} would report {rule}: {}", new.id, error.message)),
        None => (new.status > old.status).then(|| format!("{} would be {}: {}", new.id, new.status, new.reason)),
    }
}

/// A fix must lower the number of its rule's gravest findings. A check that stopped early shows nothing.
fn persistence<'a>(target: &Target, pairs: impl Iterator<Item = (&'a CheckResult, &'a CheckResult)>) -> Option<String> {
    const SEVERITIES: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Note];
    let mut before = [0; 3];
    let mut after = [0; 3];
    let mut stopped = None;
    for (old, new) in pairs {
        let has_stopped = new.status == Status::Unverified && (old.status, &old.reason) != (new.status, &new.reason);
        if has_stopped && target.findings(old).next().is_some() {
            stopped = Some(new);
        }
        for (index, severity) in SEVERITIES.into_iter().enumerate() {
            let count = |check| target.findings(check).filter(|finding| finding.severity == severity).count();
            before[index] += count(old);
            after[index] += count(if has_stopped { old } else { new });
        }
    }
    (after >= before).then(|| match stopped {
        Some(check) => format!("{} gave no verdict on the changed task: {}", check.id, check.reason),
        None => "the finding was still there after the edit".into(),
    })
}

#[cfg(test)]
mod tests {
    use programgen_tree::Digest;
    use serde_json::json;

    use super::*;

    /// A check with an error for each letter.
    fn check(status: &str, errors: &str) -> CheckResult {
        let findings: Vec<_> = errors.chars().map(|rule| Finding::error(rule, "")).collect();
        let fields = json!({"id": "c", "level": "full", "status": status, "reason": "", "component": Digest::of(""), "metrics": {}, "findings": findings});
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_new_error_or_a_lost_pass_is_worse() {
        for (old, new, task_was, is_worse) in [
            (check("failed", "ab"), check("failed", "b"), Status::Failed, false),
            (check("failed", "a"), check("failed", "b"), Status::Failed, true),
            (check("failed", "ab"), check("failed", "bb"), Status::Failed, true),
            (check("passed", ""), check("unverified", ""), Status::Failed, true),
            (check("unverified", ""), check("failed", "a"), Status::Failed, false),
            (check("unverified", ""), check("failed", "a"), Status::Unverified, true),
        ] {
            assert_eq!(worsening(&old, &new, task_was).is_some(), is_worse, "{old:?} {new:?}");
        }
    }

    #[test]
    fn a_finding_is_gone_only_if_its_check_ran() {
        let target = Target { rule: "a".into(), component: Digest::of("") };
        let persists = |new: CheckResult| persistence(&target, [(&check("failed", "ab"), &new)].into_iter());
        assert_eq!(persists(check("failed", "b")), None);
        assert!(persists(check("failed", "a")).unwrap().contains("still there"));
        assert!(persists(check("unverified", "")).unwrap().contains("no verdict"));
    }
}
