//! Finds the parts of a policy that name a task which the run doesn't have.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use programgen_evidence::format::policy::looser;
use programgen_model::Policy;
use programgen_model::policy::names_task;
use programgen_tree::paths;
use serde_json::json;

use crate::pipeline::task::TaskPath;

/// Checks the task names in a policy. A stricter setting for an unknown task is an error, since a misspelt name could
/// let a task pass. Other unknown names get a warning.
pub fn check_task_names(policy: &Policy, tasks: &[TaskPath]) -> Result<()> {
    let waived = policy.waive.iter().filter_map(|waiver| waiver.task.as_ref());
    let keys: BTreeSet<&String> = policy.controls.task.keys().chain(waived).collect();
    let names: BTreeSet<&str> = tasks.iter().map(|task| paths::file_name(&task.name)).collect();
    let matches =
        |key: &str| names.contains(paths::file_name(key)) && tasks.iter().any(|task| names_task(key, &task.name));
    let unmatched: Vec<&String> = keys.into_iter().filter(|key| !matches(key)).collect();
    if unmatched.is_empty() {
        return Ok(());
    }
    let folders = Folders::of(tasks);
    for key in unmatched.into_iter().filter(|key| !folders.has_another_task(key)) {
        let closest = tasks.iter().min_by_key(|task| strsim::levenshtein(key, &task.name)).map(|task| &task.name);
        let hint = closest.map(|name| format!("; the closest name is {name:?}")).unwrap_or_default();
        if is_stricter(policy, key) {
            bail!(
                "the policy's [controls.task.{key:?}] matches no task, so its stricter settings would be ignored{hint}"
            );
        }
        tracing::warn!("the policy names the task {key:?}, which matches none{hint}");
    }
    Ok(())
}

fn is_stricter(policy: &Policy, key: &str) -> bool {
    let general = Policy { controls: policy.for_task("").controls, ..Policy::default() };
    !looser(&json!(general), &json!(Policy { controls: policy.for_task(key).controls, ..Policy::default() })).is_empty()
}

/// The real folders of a run's tasks, and those above them.
struct Folders {
    tasks: BTreeSet<PathBuf>,
    above: BTreeSet<PathBuf>,
}

impl Folders {
    fn of(tasks: &[TaskPath]) -> Self {
        let tasks: BTreeSet<PathBuf> = tasks.iter().filter_map(|task| task.root.canonicalize().ok()).collect();
        let above = tasks.iter().flat_map(|task| task.ancestors().skip(1)).map(Into::into).collect();
        Self { tasks, above }
    }

    /// Whether `key` names a nearby task that is not in this run. One policy may serve a dataset of which only a part
    /// is verified.
    fn has_another_task(&self, key: &str) -> bool {
        let named = self.above.iter().filter_map(|folder| folder.join(key).canonicalize().ok());
        let named: Vec<PathBuf> = named.filter(|folder| folder.is_dir()).collect();
        let is_ours = |folder: &PathBuf| self.tasks.contains(folder) || self.above.contains(folder);
        !named.is_empty() && !named.iter().any(is_ours)
    }
}
