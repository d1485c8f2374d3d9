//! `--resume` decides which earlier verdicts are still valid, and tells the user.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use programgen_evidence::result::TaskResult;
use programgen_evidence::run::Run;
use programgen_evidence::seal::attempts;
use programgen_evidence::{json, seal};
use programgen_model::text::{count, some_of};
use programgen_model::{Level, Status};
use programgen_tree::decode_name;
use rayon::prelude::*;

use crate::pipeline::collect::bases;
use crate::pipeline::task::TaskPath;
use crate::pipeline::verify::{Prepared, Verified, Verifier, evidence_folder};

/// Why an earlier attempt is not reused.
type Outdated = &'static str;

/// Verifies one task into a folder that may contain earlier attempts.
pub fn one(verifier: &Verifier, task: &TaskPath, folder: &Path) -> Result<Verified> {
    let folder = evidence_folder(task, Some(folder))?;
    let is_evidence = folder.join("raw").exists() || folder.join(attempts::FOLDER).exists();
    ensure!(
        !folder.exists() || is_evidence || super::is_unused(&folder),
        "{} is not the evidence of one task",
        folder.display()
    );
    let prepared = verifier.prepare(task)?;
    if let Some(attempt) = attempts::last_complete(&folder) {
        match reuse(verifier, &prepared, &folder, &attempt) {
            Ok(earlier) => {
                verifier.host.progress.say("reused the earlier verdict: nothing that it depends on has changed");
                return Ok(earlier);
            }
            Err(why) => verifier.host.progress.say(format!("verifying again: {why}")),
        }
    }
    verifier.complete(prepared, &attempts::add(&folder)?)
}

/// Returns the attempts that are still valid, by task name. All others are marked as outdated before any task runs.
pub fn survey(verifier: &Verifier, tasks: &[TaskPath], evidence: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let decide = |task: &TaskPath| {
        let folder = evidence.join(decode_name(&task.name));
        let attempt = attempts::last_complete(&folder)?;
        let prepared = verifier.prepare(task).map_err(|_| "the task can't be read");
        let decision = prepared.and_then(|prepared| reuse(verifier, &prepared, &folder, &attempt)).map(|_| attempt);
        let marked = if decision.is_err() { attempts::mark_outdated(&folder) } else { Ok(()) };
        Some(marked.map(|()| (task.name.clone(), decision)))
    };
    let mut reused = BTreeMap::new();
    let mut outdated = BTreeMap::<Outdated, Vec<String>>::new();
    for (name, decision) in tasks.par_iter().filter_map(decide).collect::<Result<Vec<_>>>()? {
        match decision {
            Ok(attempt) => drop(reused.insert(name, attempt)),
            Err(why) => outdated.entry(why).or_default().push(name),
        }
    }
    let progress = &verifier.host.progress;
    if !reused.is_empty() {
        progress.say(format!("reused {}: {}", count(reused.len(), "earlier verdict"), some_of(reused.keys(), 5)));
    }
    for (why, names) in outdated {
        progress.say(format!("verifying {} again, since {why}: {}", count(names.len(), "task"), some_of(names, 5)));
    }
    Ok(reused)
}

/// Picks the tasks whose evidence is still of their present files and settings, whatever its status.
pub fn with_current_evidence(verifier: &Verifier, tasks: &[TaskPath], evidence: &Path) -> Vec<TaskPath> {
    let is_current = |task: &&TaskPath| {
        let earlier = attempts::current(&evidence.join(decode_name(&task.name))).map(|it| Verified::read(&it));
        let Some(Ok(earlier)) = earlier else { return false };
        verifier.prepare(task).is_ok_and(|prepared| has_same_inputs(&earlier.result, &prepared).is_ok())
    };
    tasks.par_iter().filter(is_current).cloned().collect()
}

fn require(condition: bool, otherwise: Outdated) -> Result<(), Outdated> {
    condition.then_some(()).ok_or(otherwise)
}

fn has_same_inputs(result: &TaskResult, prepared: &Prepared) -> Result<(), Outdated> {
    let run = &prepared.run;
    let now = &prepared.sources;
    let sources = &result.hashes.sources;
    require(prepared.task.is_ok() && result.hashes.payload == prepared.manifest.payload, "the task changed")?;
    require(prepared.external.is_kept_in(&result.hashes.evidence), "--generation, --blobs or --downloads changed")?;
    require(result.options.outside_solution == run.options.outside_solution, "the reference changed")?;
    require(
        (&result.task, result.level, &result.options) == (&run.task, run.level, &run.options),
        "the flags changed",
    )?;
    require((&result.policy, sources.policy) == (&run.policy, now.policy), "the policy changed")?;
    require(
        (&sources.verifier, &sources.components) == (&now.verifier, &now.components),
        "programgen or a check changed",
    )
}

/// Returns an attempt's result if it is intact, reached a verdict, and had the same task, components and settings.
fn reuse(verifier: &Verifier, prepared: &Prepared, folder: &Path, attempt: &Path) -> Result<Verified, Outdated> {
    let settings = &verifier.settings;
    let run = &prepared.run;
    require(!settings.rebuild, "--rebuild asks for a new build")?;
    let earlier = Verified::read(attempt).map_err(|_| "the evidence differs from its receipt")?;
    let result = &earlier.result;
    require(result.status != Status::Unverified && result.errors.is_empty(), "there was no verdict")?;
    has_same_inputs(result, prepared)?;
    let recorded = || json::read_file::<Run>(&attempt.join(programgen_evidence::run::FILE));
    if result.status == Status::Failed && !settings.fail_fast {
        require(recorded().is_ok_and(|recorded| recorded.failed_early.is_empty()), "--fail-fast skipped checks")?;
    }

    let signed = settings.signing_key.as_ref().filter(|_| result.certificate.is_some()).is_none_or(|key| {
        let envelope = json::read_file::<seal::signature::Envelope>(&attempt.join(seal::SIGNATURE));
        envelope.is_ok_and(|envelope| envelope.is_signed_by(&key.verifying_key()))
    });
    require(signed, "the certificate is not signed with this key")?;
    if run.level == Level::Full {
        let same_values = recorded().is_ok_and(|recorded| recorded.values == run.values);
        require(same_values, "a value of --env or --build-arg changed")?;
        verifier.host.block_on(bases::are_unchanged(&verifier.host, attempt))?;
    }
    attempts::unmark(folder);
    require(attempts::newest(folder) == attempt, "a later attempt did not finish")?;
    Ok(earlier)
}
