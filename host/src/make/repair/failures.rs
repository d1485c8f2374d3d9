//! `failures.json`: what the command is asked to repair.

use std::borrow::Cow;
use std::path::Path;

use programgen_evidence::result::{CheckResult, TaskId};
use programgen_model::Status;
use serde::Serialize;

use crate::pipeline::verify::Verified;

#[derive(Serialize)]
pub struct Failures<'a> {
    schema: &'static str,
    task: &'a TaskId,
    pub round: u32,
    rounds: u32,
    /// The evidence of the verification that failed.
    evidence: Option<Cow<'a, str>>,
    /// Why the previous round's copy could not be recorded.
    record_error: Option<&'a str>,
    /// The failed checks with all their findings, since warnings and notes name the tests behind a low count.
    failed: Vec<&'a CheckResult>,
    unverified: Vec<&'a CheckResult>,
}

impl<'a> Failures<'a> {
    pub fn of(verified: &'a Verified, round: u32, rounds: u32, record_error: Option<&'a str>) -> Self {
        let with = |status| verified.result.requested_checks().filter(|check| check.status == status).collect();
        Self {
            schema: "programgen.failures/1",
            task: &verified.result.task,
            round,
            rounds,
            evidence: verified.evidence.as_deref().map(Path::to_string_lossy),
            record_error,
            failed: with(Status::Failed),
            unverified: with(Status::Unverified),
        }
    }
}
