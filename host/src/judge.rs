//! Runs checks in the sandbox and applies the waivers.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use programgen_model::Status;
use programgen_sandbox::{Reads, Request, Trees, Verdict};
use serde_json::{Map, Value};

use crate::format::{policy, verdict};
use crate::registry::{Check, Registry};
use crate::result::CheckResult;
use crate::run::Run;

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
        // Not rayon: the compiler uses its pool, and a worker that waits for a component could be the one compiling it.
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
        if let Some(reason) = self.run.skips(check.declared) {
            return Judged { result: unverified(check, reason), reads: Reads::new(), faulted: false };
        }
        let mut reads = Reads::new();
        let answer = self.registry.guest(check.component).map_err(|error| error.to_string()).and_then(|guest| {
            let execution = guest.run(&self.request(check), self.trees);
            reads = execution.reads;
            self.result(check, execution.answer.map_err(|fault| fault.to_string())?)
        });
        let faulted = answer.is_err();
        let result =
            answer.unwrap_or_else(|fault| unverified(check, format!("its component gave no verdict: {fault}")));
        Judged { result, reads, faulted }
    }

    fn request(&self, check: Check) -> Request {
        Request {
            check: check.declared.id.clone(),
            task_name: self.run.task.name.clone(),
            task_kind: self.run.task.kind.to_string(),
            policy: self.run.policy.to_string(),
            options: serde_json::json!(self.run.options).to_string(),
            settings: self.run.settings.get(&check.component.digest).map_or_else(|| "{}".into(), Value::to_string),
            archives: self.run.format.archives(),
        }
    }

    fn result(&self, check: Check, answer: Verdict) -> Result<CheckResult, String> {
        let Verdict { progress, mut findings, metrics } = answer;
        let metrics = if metrics.is_empty() { Ok(Map::new()) } else { serde_json::from_str(&metrics) };
        let metrics: Map<String, Value> =
            metrics.map_err(|error| format!("its metrics are not a JSON object: {error}"))?;
        if !metrics.values().all(|value| within_depth(value, 32)) {
            return Err("its metrics nest too deep".into());
        }
        if findings.iter().any(|finding| finding.rule.is_empty()) {
            return Err("one of its findings names no rule".into());
        }
        let waivers = policy::waivers(&self.run.policy);
        for finding in &mut findings {
            let waiver = waivers.iter().find(|waiver| waiver.covers(&check.declared.id, finding));
            finding.waived = waiver.map(|waiver| waiver.reason.clone());
        }
        let (status, reason) = verdict::of_check(&findings, progress);
        Ok(CheckResult { status, metrics, findings, ..unverified(check, reason) })
    }
}

/// A check that gave no verdict.
pub fn unverified(check: Check, reason: String) -> CheckResult {
    CheckResult {
        id: check.declared.id.clone(),
        level: check.declared.level,
        status: Status::Unverified,
        reason,
        component: check.component.digest,
        third_party: !check.component.built_in,
        metrics: Map::new(),
        findings: Vec::new(),
    }
}

/// A result that nests deeper than a JSON parser allows could be written but never read.
fn within_depth(value: &Value, depth: usize) -> bool {
    let inside = |inner: &Value| depth > 0 && within_depth(inner, depth - 1);
    match value {
        Value::Array(items) => items.iter().all(inside),
        Value::Object(fields) => fields.values().all(inside),
        _ => true,
    }
}
