//! Runs a component on fixture folders, in the real sandbox, and holds it to what each expects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_model::{Level, Policy, RunOptions, Status, Switch};
use programgen_tree::{Snapshot, Tree};
use serde::Deserialize;

use crate::judge::Judge;
use crate::registry::Registry;
use crate::run::Run;
use crate::seal::Sealed;
use crate::task::discover::discover;
use crate::task::{NOT_PAYLOAD, Traits};
use crate::{CheckResult, files, subject};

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
    /// By id. A check that isn't named is expected to pass.
    check: BTreeMap<String, Expected>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    status: Status,
    /// Exactly the rules of its findings.
    rules: Option<BTreeSet<String>>,
}

pub struct Outcome {
    pub result: CheckResult,
    /// How it differs from what was expected.
    pub surprise: Option<String>,
}

/// The case in a folder, else those in its subfolders, else the plain tasks in it.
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
        Ok(Self { name: crate::TaskPath::new(folder)?.name, task: folder.join("task"), evidence, expect })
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
        let checks = registry.plan(traits.kind, Switch::ALL);
        ensure!(!checks.is_empty(), "{}: no check of this component applies to a {} task", self.name, traits.kind);
        for id in self.expect.check.keys() {
            let declared = checks.iter().any(|check| check.declared.id == *id);
            ensure!(
                declared,
                "{}: {EXPECT_FILE} names `{id}`, which is no check of this component for its kind",
                self.name
            );
        }
        let judge = Judge { registry, run: &run, trees: &subject::trees(&task, &evidence) };
        let outcome = |result: CheckResult| Outcome { surprise: self.surprise(&result), result };
        Ok(judge.all(&checks, 1).into_iter().map(|judged| outcome(judged.result)).collect())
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
