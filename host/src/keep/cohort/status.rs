//! Checks a cohort's whole history again: the chain, the kept documents, the rules, and an audit of every task.

use std::path::Path;

use anyhow::Result;
use programgen_evidence::{files, json, seal};
use programgen_model::Status;
use programgen_tree::Digest;
use serde::Serialize;

use super::event::{Event, Kept};
use super::history::{Folder, Problem};
use super::rules::{Roll, Verdict};
use crate::pipeline::audit::Auditor;

#[derive(Serialize)]
pub struct Standing {
    schema: &'static str,
    pub status: Status,
    /// The digest of the whole history. If it is kept elsewhere, it later proves that no line was cut off the end.
    pub head: Option<Digest>,
    pub members: Vec<Kept>,
    pub replacements: Vec<Replacement>,
    pub problems: Vec<Problem>,
}

#[derive(Serialize)]
pub struct Replacement {
    pub original: Kept,
    pub failed_checks: Vec<String>,
    pub reason: String,
    pub accepted: Kept,
}

/// `known_head` must be the digest of one of the lines.
pub fn status(cohort: &Path, auditor: &Auditor, known_head: Option<Digest>) -> Result<Standing> {
    let folder = Folder(cohort.to_owned());
    let history = folder.read()?;
    let mut roll = Roll::default();
    let mut replacements = Vec::new();
    let mut problems = Vec::new();
    for line in &history.lines {
        let mut report = |status, message| problems.push(Problem { status, line: Some(line.number), message });
        let accepted = line.event.accepted();
        let mut rules =
            vec![roll.apply(&line.event), verdict(&folder, accepted).and_then(|kept| kept.certifies(accepted))];
        if let Event::Replace { original, reason, .. } = &line.event {
            let kept = verdict(&folder, original);
            let failed_checks = kept.iter().flat_map(Verdict::failed_quality_checks).map(str::to_owned).collect();
            let reason = reason.clone();
            let accepted = accepted.clone();
            replacements.push(Replacement { original: original.clone(), failed_checks, reason, accepted });
            rules.push(kept.and_then(|kept| kept.condemns(original)));
        }
        rules.into_iter().filter_map(Result::err).for_each(|message| report(Status::Failed, message));
        for kept in line.event.tasks() {
            let auditor = if kept == accepted { auditor } else { &auditor.without_key() };
            if let Err((status, message)) = audit_again(cohort, kept, auditor) {
                report(status, format!("{}: {message}", kept.name));
            }
        }
    }
    problems.extend(history.broken.clone());
    if let Some(head) = known_head.filter(|head| history.lines.iter().all(|line| line.digest != *head)) {
        let status = history.broken.as_ref().map_or(Status::Failed, |broken| broken.status);
        problems.push(Problem {
            status,
            line: None,
            message: format!("no line is {head}: the history was cut or rewritten"),
        });
    } else if history.lines.is_empty() && problems.is_empty() {
        problems.push(Problem { status: Status::Unverified, line: None, message: "the history is empty".into() });
    }
    Ok(Standing {
        schema: "programgen.cohort-status/1",
        status: problems.iter().map(|problem| problem.status).max().unwrap_or(Status::Passed),
        head: history.head(),
        members: roll.members().into_iter().cloned().collect(),
        replacements,
        problems,
    })
}

fn verdict(folder: &Folder, kept: &Kept) -> Result<Verdict, String> {
    let read = || {
        kept.documents().try_for_each(|digest| folder.document(digest).map(drop))?;
        json::parse(seal::RESULT, &folder.document(kept.result)?)
    };
    read().map_err(|error: anyhow::Error| format!("what was kept of {} is not whole: {error:#}", kept.name))
}

fn audit_again(cohort: &Path, kept: &Kept, auditor: &Auditor) -> Result<(), (Status, String)> {
    let evidence = cohort.join(&kept.evidence);
    let audit = auditor.audit_attempt(&evidence, &cohort.join(&kept.task), &auditor.stores_for(&evidence));
    let audit = audit.map_err(|error| (Status::Unverified, format!("it can't be audited again: {error:#}")))?;
    let result = audit.clean().map_err(|error| (audit.status, error.to_string()))?;
    let recorded = files::read(&evidence.join(seal::RESULT)).map(Digest::of);
    if result.hashes.payload.bytes != kept.payload || recorded.ok() != Some(kept.result) {
        return Err((Status::Failed, format!("{} is not the evidence that the cohort took", kept.evidence)));
    }
    Ok(())
}
