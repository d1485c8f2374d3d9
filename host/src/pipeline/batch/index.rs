//! `batch.json` lists the whole dataset that a folder of evidence belongs to, so that missing tasks can be named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use programgen_evidence::format::Traits;
use programgen_evidence::{files, json};
use programgen_model::text::count;
use programgen_model::{Kind, Level, Policy, RunOptions};
use programgen_tree::{Digest, paths};
use serde::{Deserialize, Serialize};

use super::Shard;
use crate::pipeline::task::TaskPath;
use crate::pipeline::verify::Verifier;

const SCHEMA: &str = "programgen.batch/1";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    schema: String,
    pub level: Level,
    pub policy: Policy,
    pub policy_digest: Digest,
    pub options: RunOptions,
    pub components: BTreeMap<String, Digest>,
    /// The shard of `tasks` that this folder is for. `None` means all tasks.
    pub shard: Option<Shard>,
    pub tasks: BTreeMap<String, Kind>,
    /// The folders of the dataset that were searched for tasks; the whole dataset if there are none.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub parts: BTreeSet<String>,
    /// The commit that `--changed-since` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_since: Option<String>,
    /// The tasks of the dataset that were left out, since they had not changed. They are not in `tasks`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unchanged: BTreeSet<String>,
}

impl Index {
    pub fn new(verifier: &Verifier, tasks: &[TaskPath], shard: Option<Shard>) -> Result<Self> {
        let settings = &verifier.settings;
        let components = verifier.host.registry.components().iter();
        Ok(Self {
            schema: SCHEMA.into(),
            level: settings.level,
            policy: programgen_evidence::portable::policy(&settings.policy),
            policy_digest: json::digest(&settings.policy)?,
            options: settings.options.clone(),
            components: components.map(|component| (component.declaration.name.clone(), component.digest)).collect(),
            shard,
            parts: BTreeSet::new(),
            changed_since: None,
            unchanged: BTreeSet::new(),
            tasks: tasks.iter().map(|task| (task.name.clone(), Traits::peek(&task.root).kind)).collect(),
        })
    }

    /// The newest index in a folder, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let Some(path) = versions(folder).take_while(|path| path.exists()).last() else { return Ok(None) };
        let index: Self = json::read_file(&path)?;
        ensure!(
            index.schema == SCHEMA,
            "{} has the format {}, which needs a later programgen",
            path.display(),
            index.schema
        );
        for name in index.tasks.keys() {
            ensure!(
                !name.is_empty() && paths::normalize(name).as_ref() == Some(name),
                "{} names {name:?}",
                path.display()
            );
        }
        Ok(Some(index))
    }

    /// Adds this index to a folder, unless it is the newest there already.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let is_newest = || anyhow::Ok(Self::read(folder)?.as_ref() == Some(self));
        match versions(folder).find(|path| !path.exists()) {
            Some(path) if !is_newest()? => files::write(&path, &json::pretty(self)?, 0o644, false)
                .or_else(|error| is_newest()?.then_some(()).ok_or(error)),
            _ => Ok(()),
        }
    }

    /// Whether a task of this name belongs in this folder, but is not in the index.
    pub fn lacks(&self, name: &str) -> bool {
        let searched = self.parts.is_empty() || self.parts.iter().any(|part| paths::below(part, name).is_some());
        let is_listed = self.tasks.contains_key(name) || self.unchanged.contains(name);
        searched && !is_listed && self.shard.is_none_or(|shard| shard.contains(name))
    }

    /// Records the tasks that had not changed since a commit, unless they are listed anyway.
    pub fn leave_out(&mut self, unchanged: &[TaskPath], commit: Option<&str>) {
        let names = unchanged.iter().map(|task| task.name.clone());
        self.unchanged = names.filter(|name| !self.tasks.contains_key(name)).collect();
        self.changed_since = commit.map(str::to_owned);
    }

    /// Adds the tasks of another folder of the same dataset. A task stays left out only if neither verified it.
    pub fn absorb(&mut self, other: &Self) {
        self.tasks.extend(other.tasks.clone());
        self.parts.extend(other.parts.clone());
        self.unchanged.extend(other.unchanged.clone());
        self.unchanged.retain(|name| !self.tasks.contains_key(name));
        self.changed_since.take_if(|commit| other.changed_since.as_ref() != Some(commit));
    }

    /// Says that the evidence covers only a part of its dataset, if that is so.
    pub fn partial_note(&self) -> Option<String> {
        left_out_note(self.unchanged.len(), self.changed_since.as_deref())
    }

    /// The tasks that this folder is for.
    pub fn own_tasks(&self) -> impl Iterator<Item = (&String, &Kind)> {
        self.tasks.iter().filter(|(name, _)| self.shard.is_none_or(|shard| shard.contains(name)))
    }
}

pub fn left_out_note(unchanged: usize, commit: Option<&str>) -> Option<String> {
    let since = commit.map(|commit| format!(" since {commit:.12}")).unwrap_or_default();
    (unchanged > 0).then(|| format!("this run left out {} that had not changed{since}", count(unchanged, "task")))
}

/// A resumed run whose settings or tasks differ adds `batch.2.json`, and so on.
fn versions(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (1u32..).map(|number| folder.join(if number == 1 { "batch.json".into() } else { format!("batch.{number}.json") }))
}
