//! Verifies one task: hash, collect, judge, seal.

mod fail_fast;
mod masking;
mod place;
mod reads;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
pub(crate) use place::evidence_folder;
use programgen_evidence::excerpt::Excerpts;
use programgen_evidence::format::{Traits, verdict};
use programgen_evidence::manifest::Manifest;
use programgen_evidence::result::{CheckResult, Sources, TaskResult};
use programgen_evidence::run::Run;
use programgen_evidence::seal::Sealed;
use programgen_evidence::writer::Evidence;
use programgen_evidence::{excerpt, json, run, seal};
use programgen_model::{Kind, Policy, Status};
use programgen_sandbox::Reads;
use programgen_tree::Tree;

use crate::pipeline::collect::Collection;
use crate::pipeline::collect::external::External;
use crate::pipeline::host::Host;
use crate::pipeline::judge::Judge;
use crate::pipeline::plan::{Need, Replanner};
use crate::pipeline::registry::Check;
use crate::pipeline::settings::Settings;
use crate::pipeline::task::{Task, TaskPath};
use crate::pipeline::{judge, subject};

/// A result, and where its evidence is.
#[non_exhaustive]
pub struct Verified {
    pub result: TaskResult,
    /// Absent if the task could not be run at all.
    pub evidence: Option<PathBuf>,
    pub(crate) excerpts: Excerpts,
    /// The task's folder, for formats that point into it.
    pub(crate) root: Option<PathBuf>,
}

impl Verified {
    /// Reads the result of an attempt. Fails if the attempt's files differ from its receipt.
    pub(crate) fn read(attempt: &Path) -> Result<Self> {
        let sealed = Sealed::open(attempt)?;
        let result = sealed.intact_result()?;
        let excerpts = json::read(&sealed.tree, excerpt::FILE).unwrap_or_default();
        Ok(Self { result, evidence: Some(sealed.path), excerpts, root: None })
    }

    pub(crate) fn located(self, task: &TaskPath) -> Self {
        Self { root: Some(task.root.clone()), ..self }
    }
}

pub struct Verifier {
    pub(crate) host: Arc<Host>,
    pub(crate) settings: Settings,
}

/// A task that is hashed and whose checks are chosen. Nothing is written yet.
pub(crate) struct Prepared<'a> {
    /// The task, or the reason why it could not be hashed.
    pub(crate) task: Result<Task>,
    pub(crate) run: Run,
    pub(crate) manifest: Manifest,
    pub(crate) sources: Sources,
    checks: Vec<Check<'a>>,
    pub(crate) external: External,
}

impl Verifier {
    pub fn new(host: Arc<Host>, settings: Settings) -> Self {
        Self { host, settings }
    }

    /// Verifies one task. The folder `evidence` must not exist. By default, evidence goes under the task.
    ///
    /// This blocks, so call it outside an async task. A faulty task still gives `Ok`; an error means that there is no
    /// result.
    pub fn verify(&self, task: &TaskPath, evidence: Option<&Path>) -> Result<Verified> {
        let folder = evidence_folder(task, evidence)?;
        let prepared = self.prepare(task)?;
        let evidence = match evidence {
            Some(_) => Evidence::create(&folder)?,
            None => Evidence::create(&folder).context("name a place for the evidence with --evidence")?,
        };
        let kind = prepared.run.task.kind;
        self.complete(prepared, &evidence).or_else(|error| self.not_run(&task.name, kind, &format!("{error:#}")))
    }

    pub(crate) fn prepare(&self, path: &TaskPath) -> Result<Prepared<'_>> {
        let refusal = self.settings.refusals.get(&path.name);
        let task = match refusal.map_or_else(|| Task::open(path.clone()), |why| Err(anyhow::anyhow!("{why}"))) {
            Ok(task) => task,
            Err(error) => return self.plan(&path.name, Err(error), External::default(), Traits::peek(&path.root)),
        };
        let (external, traits) = External::of(&self.settings, path, task.tree())?;
        self.plan(&path.name, Ok(task), external, traits)
    }

    fn plan(&self, name: &str, task: Result<Task>, external: External, traits: Traits) -> Result<Prepared<'_>> {
        let settings = &self.settings;
        let mut run = Run::new(name, &traits, settings.level, &settings.policy, &settings.options)?;
        run.options.outside_solution = external.solution.as_ref().map(|files| files.digest().to_string());
        let checks = self.host.registry.checks_for(run.task.kind, &run.switches());
        let needs = checks.iter().flat_map(|check| &check.declared.needs);
        run.unknown_needs = needs.filter(|need| Need::parse(need, &self.host.registry).is_none()).cloned().collect();
        run.settings = checks
            .iter()
            .filter_map(|check| Some((check.component.digest, check.component.settings.clone()?)))
            .collect();
        run.values = values::fingerprint(settings)?;
        let components = checks.iter().map(Check::named_digest).collect();
        let sources = Sources::new(crate::VERSION, crate::BUILD, components, json::digest(&settings.policy)?, traits);
        let manifest = Manifest::of(task.as_ref().map_or(&Tree::empty(), Task::tree), run.format)?;
        Ok(Prepared { task, run, manifest, sources, checks, external })
    }

    pub(crate) fn complete(&self, mut prepared: Prepared, evidence: &Evidence) -> Result<Verified> {
        if self.settings.fail_fast {
            prepared.run.failed_early = self.early_failures(&prepared);
        }
        let Prepared { task, run, checks, .. } = &prepared;
        let policy = run.policy()?;
        evidence.write_json(run::FILE, run)?;
        checks.iter().for_each(|check| check.component.retain());

        let mut errors = Vec::new();
        let leave_all_unverified = |reason: String, errors: &mut Vec<String>| {
            let unverified =
                |check: &Check| judge::unverified(*check, run.skips(check.declared).unwrap_or(reason.clone()));
            let results: Vec<CheckResult> = checks.iter().map(unverified).collect();
            errors.push(reason);
            (results, Excerpts::default())
        };
        let (results, excerpts) = match task {
            Err(error) => leave_all_unverified(format!("{error:#}"), &mut errors),
            Ok(task) => {
                errors.extend(task.unhashed());
                let mut reads = BTreeMap::new();
                let collected = self.collect(&prepared, task, &policy, evidence, &mut reads);
                errors.extend(collected.err().map(|error| format!("evidence is incomplete: {error:#}")));
                let judged = self.judge(&prepared, task, evidence, reads, &mut errors)?;
                task.change().map_or(judged, |change| leave_all_unverified(change, &mut errors))
            }
        };

        let mut result = self.result(&prepared, results, errors);
        if self.host.cancel.is_cancelled() && result.requested_checks().any(|check| check.status == Status::Unverified)
        {
            result.errors.push("the run was interrupted".into());
        }
        result.hashes.evidence = evidence.digests();
        seal::seal(evidence, &prepared.manifest, &result, self.settings.signing_key.as_ref())?;
        Ok(Verified { result, evidence: Some(evidence.path().to_owned()), excerpts, root: None })
    }

    /// The result of a task for which nothing could be run or written.
    pub(crate) fn not_run(&self, name: &str, kind: Kind, reason: &str) -> Result<Verified> {
        let prepared = self.plan(name, Err(anyhow::anyhow!("{reason}")), External::default(), Traits::of_kind(kind))?;
        let results = prepared.checks.iter().map(|check| judge::unverified(*check, reason.into())).collect();
        let result = self.result(&prepared, results, vec![reason.into()]);
        Ok(Verified { result, evidence: None, excerpts: Excerpts::default(), root: None })
    }

    /// Collects the evidence, and sets `reads` to the files that the planners read.
    fn collect(
        &self,
        prepared: &Prepared,
        task: &Task,
        policy: &Policy,
        evidence: &Evidence,
        reads: &mut BTreeMap<String, Reads>,
    ) -> Result<()> {
        let host = &self.host;
        let settings = &self.settings;
        let run = &prepared.run;
        evidence.withhold(settings.secrets()?);
        prepared.external.keep(evidence)?;
        let running: Vec<Check> =
            prepared.checks.iter().copied().filter(|check| run.skips(check.declared).is_none()).collect();
        if !running.iter().any(|check| verdict::needs_collecting(check.declared)) {
            return Ok(());
        }
        let collection = Collection::new(host, settings, task, run, policy, evidence, &prepared.external)?;
        let ended;
        (*reads, ended) = std::thread::scope(|scope| {
            // Components compile while the containers run.
            scope.spawn(|| running.iter().for_each(|check| drop(host.registry.guest(check.component))));
            host.block_on(collection.collect(&running))
        });
        ended
    }

    fn judge(
        &self,
        prepared: &Prepared,
        task: &Task,
        evidence: &Evidence,
        mut reads: BTreeMap<String, Reads>,
        errors: &mut Vec<String>,
    ) -> Result<(Vec<CheckResult>, Excerpts)> {
        let (judged, evidence) = masking::settle(task.tree(), evidence, &reads, |evidence| {
            let trees = subject::live_trees(task.tree(), evidence);
            let judge = Judge { registry: &self.host.registry, run: &prepared.run, trees: &trees };
            judge.all(&prepared.checks, self.settings.threads)
        })?;
        let trees = subject::live_trees(task.tree(), &evidence);
        let mut results = Vec::new();
        for judged in judged {
            if !judged.reads.is_empty() {
                reads.insert(judged.result.id.clone(), judged.reads);
            }
            results.push(judged.result);
        }
        // Planners saw every value masked. If the evidence ends up masked in another way, an audit could plan other trials.
        let masking_changed_a_plan = || {
            let replanner = Replanner {
                registry: &self.host.registry,
                run: &prepared.run,
                evidence: &evidence.tree(),
                trees: &trees,
            };
            !replanner.mismatches(&prepared.checks).is_empty()
        };
        let may_differ = errors.is_empty() && !self.settings.secrets()?.is_empty();
        if results.iter().any(|result| result.reason == masking::CHANGED) || (may_differ && masking_changed_a_plan()) {
            errors.push(masking::CHANGED.into());
        }
        reads::keep(&reads, &trees, &evidence)?;
        let excerpts = Excerpts::of(&results, &trees, self.settings.secrets()?);
        if !excerpts.is_empty() {
            evidence.write_json(excerpt::FILE, &excerpts)?;
        }
        Ok((results, excerpts))
    }

    fn result(&self, prepared: &Prepared, checks: Vec<CheckResult>, errors: Vec<String>) -> TaskResult {
        let Prepared { run, manifest, sources, .. } = prepared;
        TaskResult::new(run, manifest, sources, &Check::declarations(&prepared.checks), checks, errors)
    }
}
