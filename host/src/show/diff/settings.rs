//! How two runs were set up differently. Such a difference may explain a change, rather than the task.

use std::collections::{BTreeMap, BTreeSet};

use programgen_evidence::difference::compare_json;
use programgen_evidence::result::TaskResult;
use programgen_model::RunOptions;
use programgen_model::text::some_of;
use serde_json::{Value, json};

const NAMED: usize = 6;

/// By setting: the parts of it that differ.
#[derive(Default)]
pub struct Differences(BTreeMap<&'static str, BTreeSet<String>>);

impl Differences {
    pub fn between(old: &TaskResult, new: &TaskResult) -> Self {
        let mut found = BTreeMap::new();
        let keys = |old: &Value, new: &Value| {
            compare_json("", old, new).into_iter().map(|it| it.name).collect::<BTreeSet<_>>()
        };
        if old.level != new.level {
            found.insert("level", BTreeSet::from([format!("{}, then {}", old.level, new.level)]));
        }
        let (before, after) = (&old.hashes.sources, &new.hashes.sources);
        if before.policy != after.policy {
            found.insert("policy", keys(&old.policy, &new.policy));
        }
        let mut components = keys(&json!(before.components), &json!(after.components));
        // A task of another kind has other components in any run.
        components.retain(|_| old.task.kind == new.task.kind);
        // Each task has a reference of its own.
        let flags = |result: &TaskResult| json!(RunOptions { outside_solution: None, ..result.options.clone() });
        let others = [("components", components), ("flags", keys(&flags(old), &flags(new)))];
        found.extend(others.into_iter().filter(|(_, parts)| !parts.is_empty()));
        Self(found)
    }

    pub fn settings(&self) -> Vec<&'static str> {
        self.0.keys().copied().collect()
    }

    pub fn extend(&mut self, other: Self) {
        for (setting, parts) in other.0 {
            self.0.entry(setting).or_default().extend(parts);
        }
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(setting, parts)| match parts.is_empty() {
            true => format!("the runs differ in {setting}"),
            false => format!("the runs differ in {setting}: {}", some_of(parts, NAMED)),
        })
    }
}
