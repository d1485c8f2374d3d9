//! Runs checks in the sandbox and applies the waivers.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use programgen_evidence::format::{policy, verdict};
use programgen_evidence::plans::PlanRecord;
use programgen_evidence::result::CheckResult;
use programgen_evidence::run::Run;
use programgen_model::Finding;
use programgen_sandbox::{Reads, Request, Verdict};
use programgen_tree::Trees;
use serde_json::{Map, Value};

use crate::pipeline::registry::{Check, Component, Registry};

pub struct Judge<'a> {
    pub registry: &'a Registry,
    pub run: &'a Run,
    pub trees: &'a Trees,
}

pub struct Judged {
    pub result: CheckResult,
    pub reads: Reads,
    /// The component gave no usable answer.
    pub faulted: bool,
}

impl Judge<'_> {
    /// Judges each check, on up to `threads` threads. The order is kept.
    pub fn all(&self, checks: &[Check], threads: usize) -> Vec<Judged> {
        let slots: Vec<OnceLock<Judged>> = checks.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some((slot, check)) = slots.iter().zip(checks).nth(next.fetch_add(1, Ordering::Relaxed)) {
                slot.get_or_init(|| self.one(*check));
            }
        };
        // Rayon could deadlock here: wasmtime compiles on its pool, while our workers would wait for that.
        std::thread::scope(|scope| {
            let running = checks.iter().filter(|check| self.run.skips(check.declared).is_none()).count();
            for _ in 1..threads.min(running) {
                scope.spawn(work);
            }
            work();
        });
        slots.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    fn one(&self, check: Check) -> Judged {
        if let Some(reason) = self.run.skips(check.declared).or_else(|| self.planning_stop(check)) {
            return Judged { result: unverified(check, reason), reads: Reads::new(), faulted: false };
        }
        let mut reads = Reads::new();
        let answer = self.registry.guest(check.component).map_err(|error| error.to_string()).and_then(|guest| {
            let execution = guest.run(&request(self.run, check.component, check.declared.id.clone()), self.trees);
            reads = execution.reads;
            self.result(check, execution.answer.map_err(|fault| fault.to_string())?)
        });
        let faulted = answer.is_err();
        let result =
            answer.unwrap_or_else(|fault| unverified(check, format!("its component gave no verdict: {fault}")));
        Judged { result, reads, faulted }
    }

    /// Returns the reason why a check's planning ended early, if it did.
    fn planning_stop(&self, check: Check) -> Option<String> {
        let evidence = self.trees.get("evidence").filter(|_| check.declared.plans)?.as_ref().ok()?;
        PlanRecord::read(evidence, &check.declared.id)
            .map_or_else(|error| Some(format!("{error:#}")), |record| record?.stopped)
    }

    fn result(&self, check: Check, answer: Verdict) -> Result<CheckResult, String> {
        let Verdict { progress, mut findings, metrics } = answer;
        let metrics = if metrics.is_empty() { Ok(Map::new()) } else { serde_json::from_str(&metrics) };
        let mut metrics: Map<String, Value> =
            metrics.map_err(|error| format!("its metrics are not a JSON object: {error}"))?;
        if !metrics.values().all(|value| within_depth(value, 32)) {
            return Err("its metrics nest too deep".into());
        }
        if findings.iter().any(|finding| finding.rule.is_empty()) {
            return Err("one of its findings names no rule".into());
        }
        if self.run.format.lists_files() {
            take_files(&mut metrics, &mut findings)?;
        }
        let waivers = policy::waivers(&self.run.policy);
        for finding in &mut findings {
            let waiver = waivers.iter().find(|waiver| waiver.covers(&check.declared.id, finding));
            finding.waived = waiver.map(|waiver| waiver.reason.clone());
        }
        let (status, reason) = verdict::of_check(&findings, progress);
        let mut result = unverified(check, reason);
        (result.status, result.metrics, result.findings) = (status, metrics, findings);
        Ok(result)
    }
}

/// Makes the result of a check that gave no verdict.
pub fn unverified(check: Check, reason: String) -> CheckResult {
    CheckResult::unverified(check.declared, check.component.digest, !check.component.built_in, reason)
}

/// What a component is told when it is asked to plan or to judge.
pub fn request(run: &Run, component: &Component, id: String) -> Request {
    Request {
        check: id,
        task_name: run.task.name.clone(),
        task_kind: run.task.kind.to_string(),
        policy: run.policy.to_string(),
        options: serde_json::json!(run.options).to_string(),
        settings: run.settings.get(&component.digest).map_or_else(|| "{}".into(), Value::to_string),
        archives: run.format.archives(),
    }
}

/// Moves each finding's files out of the metric that carries them.
fn take_files(metrics: &mut Map<String, Value>, findings: &mut [Finding]) -> Result<(), String> {
    let name = Finding::FILES_METRIC;
    let Some(listed) = metrics.remove(name) else { return Ok(()) };
    let listed: BTreeMap<usize, Vec<String>> = serde_json::from_value(listed)
        .map_err(|_| format!("its metric `{name}` must map positions to lists of paths"))?;
    for (at, files) in listed {
        findings.get_mut(at).ok_or_else(|| format!("its metric `{name}` names no finding with {at}"))?.files = files;
    }
    Ok(())
}

/// Without this limit, metrics could nest so deep that the result could be written but never parsed again.
fn within_depth(value: &Value, depth: usize) -> bool {
    let inside = |inner: &Value| depth > 0 && within_depth(inner, depth - 1);
    match value {
        Value::Array(items) => items.iter().all(inside),
        Value::Object(fields) => fields.values().all(inside),
        _ => true,
    }
}
