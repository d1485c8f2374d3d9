//! Runs the recorded components again on the retained evidence, and compares what they say.

use std::collections::BTreeSet;

use anyhow::Result;
use programgen_evidence::difference::compare_json;
use programgen_evidence::format::verdict;
use programgen_evidence::result::CheckResult;
use programgen_model::Finding;
use serde_json::json;

use super::{Audit, Recorded};
use crate::pipeline::judge::Judge;
use crate::pipeline::plan::{Mismatch, Replanner};
use crate::pipeline::registry::{Check, Registry};
use crate::pipeline::{judge, subject};

pub(super) fn repeat(registry: &Registry, recorded: &Recorded, audit: &mut Audit) -> Result<()> {
    let Recorded { sealed, task, result, run } = *recorded;
    let plan = registry.checks_for(run.task.kind, &run.switches());
    let mut seen = BTreeSet::new();
    let mut pairs: Vec<(Check, &CheckResult)> = Vec::new();
    for listed in &result.checks {
        let same = |check: &&Check| check.declared.id == listed.id && check.component.digest == listed.component;
        match plan.iter().find(same) {
            _ if !seen.insert(&listed.id) => audit.differ("check", &listed.id, "is listed twice"),
            Some(check) => pairs.push((*check, listed)),
            None if registry.components().iter().any(|component| component.digest == listed.component) => {
                audit.differ("check", &listed.id, "is not one that its component declares for this task");
            }
            None => {}
        }
    }

    let trees = subject::trees(task, &sealed.tree);
    let checks: Vec<Check> = pairs.iter().map(|(check, _)| *check).collect();
    // An error of the run itself may have cut planning short. Such a result never passes, so nothing is lost.
    if result.errors.is_empty() {
        for mismatch in (Replanner { registry, run, evidence: &sealed.tree, trees: &trees }).mismatches(&checks) {
            match mismatch {
                Mismatch::Differs(difference) => audit.differences.push(difference),
                Mismatch::NotRepeated(reason) => audit.unverified.push(reason),
            }
        }
    }
    let judged = Judge { registry, run, trees: &trees }.all(&checks, crate::system::cores());
    for ((check, listed), again) in pairs.iter().zip(&judged) {
        let unverified_by_run_error =
            result.errors.contains(&listed.reason) && **listed == judge::unverified(*check, listed.reason.clone());
        if again.result == **listed {
            audit.repeated.extend(run.skips(check.declared).is_none().then(|| listed.id.clone()));
        } else if again.faulted || unverified_by_run_error {
            let cause = if unverified_by_run_error { &listed.reason } else { &again.result.reason };
            audit.unverified.push(format!("the check {} can't be repeated: {cause}", listed.id));
        } else {
            name_differences(listed, &again.result, audit);
        }
    }

    if pairs.len() == result.checks.len() {
        let mut implied = result.clone();
        implied.diagnostic_reasons = verdict::diagnostic_reasons(run, &Check::declarations(&checks), &result.checks);
        implied.hashes.sources.components = checks.iter().map(Check::named_digest).collect();
        // If all of a component's checks were cut from the result, that is already reported. Don't report it twice.
        let unused = result.hashes.sources.components.iter().filter(|(_, digest)| {
            result.checks.iter().all(|check| check.component != **digest) && !audit.unverified.is_empty()
        });
        implied.hashes.sources.components.extend(unused.map(|(name, digest)| (name.clone(), *digest)));
        audit.differences.extend(compare_json("result field", &json!(result), &json!(implied)));
    }
    Ok(())
}

fn name_differences(listed: &CheckResult, again: &CheckResult, audit: &mut Audit) {
    let before = audit.differences.len();
    let without_findings = |result: &CheckResult| {
        let mut result = result.clone();
        result.findings.clear();
        json!({&listed.id: result})
    };
    audit.differences.extend(compare_json("check", &without_findings(listed), &without_findings(again)));
    let key = |finding: &Finding| json!(finding).to_string();
    for (these, those, how) in
        [(listed, again, "is recorded but not found again"), (again, listed, "is found but not recorded")]
    {
        let others: BTreeSet<String> = those.findings.iter().map(key).collect();
        for finding in these.findings.iter().filter(|finding| !others.contains(&key(finding))) {
            audit.differ(
                "check",
                &listed.id,
                format!("has a finding that {how}: [{}] {}", finding.rule, finding.message),
            );
        }
    }
    if audit.differences.len() == before {
        audit.differ("check", &listed.id, "has its findings in another order or number");
    }
}
