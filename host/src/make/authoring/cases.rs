//! Runs a component on fixture folders, in the real sandbox, and compares its results with what each expects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_evidence::files;
use programgen_evidence::format::Traits;
use programgen_evidence::result::CheckResult;
use programgen_evidence::run::Run;
use programgen_evidence::seal::Sealed;
use programgen_model::{Level, Policy, RunOptions, Status, Switch};
use programgen_tree::{Snapshot, Tree, Trees};
use serde::Deserialize;

use crate::pipeline::judge::{Judge, Judged};
use crate::pipeline::plan::{NoPlan, Planner};
use crate::pipeline::registry::{Check, Registry};
use crate::pipeline::subject;
use crate::pipeline::task::NOT_PAYLOAD;
use crate::pipeline::task::discover::discover;

const EXPECT_FILE: &str = "expect.toml";

#[derive(Clone)]
pub struct Case {
    pub name: String,
    task: PathBuf,
    evidence: Option<PathBuf>,
    expect: Expect,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expect {
    policy: Policy,
    settings: serde_json::Map<String, serde_json::Value>,
    /// The expectations by check id. A check that isn't named is expected to pass.
    check: BTreeMap<String, Expected>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    status: Status,
    /// The exact set of rules that the findings must have.
    rules: Option<BTreeSet<String>>,
    /// The exact names of the trials that the check must plan on this evidence, in order.
    trials: Option<Vec<String>>,
}

pub struct Outcome {
    pub result: CheckResult,
    /// How the result differs from what was expected.
    pub surprise: Option<String>,
}

/// Finds the cases in a folder and its subfolders. If there are none, each plain task in it becomes a case.
pub fn find(folder: &Path) -> Result<Vec<Case>> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("can't read {}", folder.display()))?;
    let mut folders: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).chain([folder.to_owned()]).collect();
    folders.retain(|folder| folder.join(EXPECT_FILE).exists());
    folders.sort();
    if !folders.is_empty() {
        return folders.iter().map(|folder| Case::read(folder)).collect();
    }
    let tasks = discover(&[folder.to_owned()])?.into_dataset().tasks;
    Ok(tasks
        .into_iter()
        .map(|task| Case { name: task.name, task: task.root, evidence: None, expect: Expect::default() })
        .collect())
}

impl Case {
    fn read(folder: &Path) -> Result<Self> {
        let file = folder.join(EXPECT_FILE);
        let expect =
            toml::from_str(&files::read_text(&file)?).with_context(|| format!("{} is invalid", file.display()))?;
        let evidence = Some(folder.join("evidence")).filter(|evidence| evidence.exists());
        Ok(Self {
            name: crate::pipeline::task::TaskPath::new(folder)?.name,
            task: folder.join("task"),
            evidence,
            expect,
        })
    }

    pub fn run(&self, registry: &Registry) -> Result<Vec<Outcome>> {
        let task = Snapshot::take(&self.task, &NOT_PAYLOAD)?.tree().clone();
        let evidence =
            self.evidence.as_deref().map(Sealed::open).transpose()?.map_or_else(Tree::empty, |sealed| sealed.tree);
        let traits = Traits::of(&task, &subject::generation(&task, &evidence));
        let mut run = Run::new(&self.name, &traits, Level::Full, &self.expect.policy, &RunOptions::default())?;
        run.settings.extend(
            registry.components().iter().map(|component| (component.digest, self.expect.settings.clone().into())),
        );
        let checks = registry.checks_for(traits.kind, Switch::ALL);
        ensure!(!checks.is_empty(), "{}: no check of this component applies to a {} task", self.name, traits.kind);
        for id in self.expect.check.keys() {
            let declared = checks.iter().any(|check| check.declared.id == *id);
            ensure!(
                declared,
                "{}: {EXPECT_FILE} names `{id}`, which is no check of this component for its kind",
                self.name
            );
        }
        let trees = subject::trees(&task, &evidence);
        let judged = Judge { registry, run: &run, trees: &trees }.all(&checks, 1);
        let outcome = |(check, Judged { result, .. }): (&Check, Judged)| {
            let of_plan = || self.surprise_in_plan(Planner::of_check(*check), registry, &run, &trees);
            Outcome {
                surprise: check.declared.plans.then(of_plan).flatten().or_else(|| self.surprise(&result)),
                result,
            }
        };
        Ok(checks.iter().zip(judged).map(outcome).collect())
    }

    /// Plans every round, and says how the plan differs from the expected one. No trial runs: the case supplies their
    /// evidence.
    fn surprise_in_plan(&self, planner: Planner, registry: &Registry, run: &Run, trees: &Trees) -> Option<String> {
        let mut rounds = Vec::new();
        let mut names = Vec::new();
        let most = self.expect.policy.planning.max_trials as usize;
        loop {
            match planner.call(run, &rounds, planner.view(trees, &rounds)).make(registry).0 {
                Ok(trials) if names.len() + trials.len() > most => {
                    return Some(format!("it plans more than {most} trials"));
                }
                Ok(trials) if !trials.is_empty() => {
                    rounds.push(planner.recorded(&trials));
                    names.extend(trials.into_iter().map(|trial| trial.name));
                }
                Ok(_) | Err(NoPlan::Declined(_)) => break,
                Err(fault) => return Some(fault.to_string()),
            }
        }
        let wanted = self.expect.check.get(planner.name)?.trials.as_ref()?;
        (*wanted != names).then(|| format!("expected the trials {wanted:?}, found {names:?}"))
    }

    fn surprise(&self, result: &CheckResult) -> Option<String> {
        let expected = self.expect.check.get(&result.id);
        let status = expected.map_or(Status::Passed, |expected| expected.status);
        let rules: BTreeSet<String> = result.findings.iter().map(|finding| finding.rule.clone()).collect();
        match expected.and_then(|expected| expected.rules.as_ref()) {
            _ if status != result.status => Some(format!("expected {status}")),
            Some(wanted) if *wanted != rules => Some(format!("expected the rules {wanted:?}, found {rules:?}")),
            _ => None,
        }
    }
}
