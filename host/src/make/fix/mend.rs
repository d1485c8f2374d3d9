//! Mends one task: asks for edits, verifies them, and goes on until no fix is left to try.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use programgen_evidence::result::TaskResult;
use programgen_evidence::seal::Sealed;
use programgen_model::{Level, Status};
use programgen_tree::{Digest, Trees};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use super::copy::{self, Edited, Files};
use super::patch::Patch;
use super::rules::Target;
use super::{Fixer, Kept, Outcome, Skipped, judge};
use crate::pipeline::batch::capacity::{Demand, Share};
use crate::pipeline::task::{Task, TaskPath};
use crate::pipeline::verify::Verifier;

/// Each round that goes on has removed a finding, so real tasks need far fewer.
const MAX_ROUNDS: usize = 16;

/// A result, and the folder of its evidence.
pub struct Verdict {
    pub result: TaskResult,
    pub evidence: PathBuf,
}

/// A component's answer.
#[derive(Deserialize)]
struct Proposal {
    summary: String,
    files: Files,
}

pub struct Mending<'a> {
    fixer: &'a Fixer,
    original: Task,
    /// The task's new folder, in which each candidate is verified.
    copy: &'a TaskPath,
    scratch: TempDir,
    _share: Option<Share<'a>>,
    /// The task with the fixes that are kept so far, and its verdict.
    current: Edited,
    verdict: Rc<Verdict>,
    /// Whether that verdict is only of the checks that have fixes.
    is_survey: bool,
    reused: bool,
    /// What the new folder has at present.
    written: Edited,
    verdicts: BTreeMap<Digest, Rc<Verdict>>,
    kept: Vec<Kept>,
    /// Why each target is not mended in `current`.
    refused: BTreeMap<Target, String>,
}

impl<'a> Mending<'a> {
    pub fn start(fixer: &'a Fixer, task: &TaskPath, copy: &'a TaskPath, scratch: &Path) -> Result<Self> {
        let prepared = fixer.verifier.prepare(task)?;
        let earlier = fixer.earlier.as_ref().and_then(|earlier| earlier.of(&prepared));
        let original = prepared.task?;
        let runs_containers = fixer.verifier.settings.level == Level::Full;
        let is_needed = earlier.as_ref().is_none_or(|it| !fixer.fixable.found_in(&it.result).is_empty());
        let _share = (runs_containers && is_needed).then(|| fixer.capacity.take(Demand::of(original.tree())));
        let scratch = tempfile::tempdir_in(scratch)?;
        let reused = earlier.is_some();
        let verdict = earlier.map_or_else(|| verify(&fixer.surveyor, task, &scratch.path().join("survey")), Ok)?;
        if let Some(error) = verdict.result.errors.first() {
            bail!("{error}");
        }
        let current = Edited::new(original.tree());
        Ok(Self {
            fixer,
            original,
            copy,
            scratch,
            _share,
            written: current.clone(),
            current,
            verdict: Rc::new(verdict),
            is_survey: !reused,
            reused,
            verdicts: BTreeMap::new(),
            kept: Vec::new(),
            refused: BTreeMap::new(),
        })
    }

    pub fn finish(mut self) -> Result<Outcome> {
        let before = self.verdict.result.hashes.harbor;
        for _ in 0..MAX_ROUNDS {
            if !self.round()? {
                break;
            }
        }
        copy::update(&self.copy.root, &self.written, &self.current)?;
        if let Some(change) = self.original.change() {
            bail!("{change}");
        }
        let result = &self.verdict.result;
        let changed = !self.kept.is_empty();
        let errors = result.requested_checks().flat_map(|check| &check.findings).filter(|it| changed && it.fails());
        let has_fixes =
            result.requested_checks().filter(|check| self.fixer.fixable.reports(check.component, &check.id));
        Ok(Outcome {
            task: self.copy.name.clone(),
            changed,
            status: changed.then_some(result.status),
            errors: errors.map(|error| error.rule.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
            unverified: has_fixes
                .filter(|check| check.status == Status::Unverified)
                .map(|check| check.id.clone())
                .collect(),
            diff: Patch::of(&self.copy.name, self.original.tree(), &self.current)?,
            digests: before.zip(result.hashes.harbor).filter(|_| changed),
            skipped: self.refused.into_iter().map(|(target, reason)| Skipped { rule: target.rule, reason }).collect(),
            fixes: self.kept,
            reused: self.reused,
            ..Outcome::default()
        })
    }

    /// Tries all open fixes together, and if that fails, each alone. Returns whether one was kept.
    fn round(&mut self) -> Result<bool> {
        let mut open = self.fixer.fixable.found_in(&self.verdict.result);
        open.retain(|target| !self.refused.contains_key(target));
        if open.is_empty() {
            return Ok(false);
        }
        let mut was_kept = self.attempt(&open)?;
        if !was_kept && open.len() > 1 {
            for target in open {
                was_kept |=
                    self.fixer.fixable.found_in(&self.verdict.result).contains(&target) && self.attempt(&[target])?;
            }
        }
        Ok(was_kept)
    }

    /// Keeps the edits for all of these targets that have some, or for none.
    fn attempt(&mut self, targets: &[Target]) -> Result<bool> {
        let mut trees = Trees::from([
            ("verified".into(), Ok(self.current.tree.clone())),
            ("evidence".into(), Ok(Sealed::open(&self.verdict.evidence)?.tree)),
        ]);
        let mut candidate = self.current.clone();
        let mut edited = Vec::new();
        let mut kept = Vec::new();
        for target in targets {
            trees.insert("task".into(), Ok(candidate.tree.clone()));
            match self.ask(target, &trees).and_then(|it| Ok((candidate.with(it.files)?, it.summary))) {
                Ok((next, summary)) => {
                    candidate = next;
                    edited.push(target.clone());
                    kept.push(Kept { rule: target.rule.clone(), summary });
                }
                Err(reason) => drop(self.refused.insert(target.clone(), format!("{reason:#}"))),
            }
        }
        if edited.is_empty() {
            return Ok(false);
        }
        let after = self.verdict_of(&candidate)?;
        self.complete_survey(&after.result)?;
        if let Some(objection) = judge::objection(&self.verdict.result, &after.result, &edited) {
            self.refused.extend(edited.into_iter().map(|target| (target, objection.clone())));
            return Ok(false);
        }
        self.current = candidate;
        self.verdict = after;
        self.is_survey = false;
        self.kept.extend(kept);
        // What stood in the way of another fix may be gone now.
        self.refused.clear();
        Ok(true)
    }

    fn ask(&self, target: &Target, trees: &Trees) -> Result<Proposal> {
        let host = &self.fixer.verifier.host;
        let component = host.registry.components().iter().find(|component| component.digest == target.component);
        let checks = || self.verdict.result.requested_checks();
        let findings: Vec<_> = checks().flat_map(|check| target.findings(check)).collect();
        let passed: Vec<_> = checks().filter(|check| check.status == Status::Passed).map(|check| &check.id).collect();
        let request = json!({"rule": target.rule, "findings": findings, "passed": passed});
        host.tool_blocking(&component.context("its component is missing")?.declaration.name, "fix", &request, trees)
    }

    fn verdict_of(&mut self, candidate: &Edited) -> Result<Rc<Verdict>> {
        let digest = candidate.tree.digest();
        if let Some(known) = self.verdicts.get(&digest) {
            return Ok(Rc::clone(known));
        }
        copy::update(&self.copy.root, &self.written, candidate)?;
        self.written = candidate.clone();
        let verdict = Rc::new(verify(&self.fixer.verifier, self.copy, &self.scratch.path().join(digest.hex()))?);
        self.verdicts.insert(digest, Rc::clone(&verdict));
        Ok(verdict)
    }

    /// Runs the other checks on the original only if one of them doesn't pass after the edit.
    fn complete_survey(&mut self, after: &TaskResult) -> Result<()> {
        let surveyed = &self.fixer.surveyor.settings.options.only;
        if self.is_survey
            && after.requested_checks().any(|it| it.status != Status::Passed && !surveyed.contains(&it.id))
        {
            let whole = verify(&self.fixer.verifier, &self.original.path, &self.scratch.path().join("whole"))?;
            self.verdict = Rc::new(whole);
            self.is_survey = false;
        }
        Ok(())
    }
}

fn verify(verifier: &Verifier, task: &TaskPath, evidence: &Path) -> Result<Verdict> {
    let result = verifier.verify(task, Some(evidence))?.result;
    ensure!(!verifier.host.cancel.is_cancelled(), "the run was interrupted");
    Ok(Verdict { result, evidence: evidence.to_owned() })
}
