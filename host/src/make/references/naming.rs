//! Sorts trials by task, and names each task as `verify --solutions` looks for it.

use std::collections::BTreeMap;

use crate::jobs::Trial;

/// A task is named after its folder. If different tasks have the same name, each gets as much of its path as differs.
pub fn by_task(trials: &[Trial]) -> BTreeMap<String, Vec<&Trial>> {
    let mut by_name: BTreeMap<&str, Vec<&Trial>> = BTreeMap::new();
    for trial in trials {
        by_name.entry(trial.task_name()).or_default().push(trial);
    }
    let mut named: BTreeMap<String, Vec<&Trial>> = BTreeMap::new();
    for (name, namesakes) in by_name {
        let tasks = tell_apart(&namesakes);
        let shared = shared_start(tasks.keys().copied());
        let is_alone = tasks.len() == 1;
        for (path, trials) in tasks {
            let own =
                if is_alone { name.to_owned() } else { path.split('/').skip(shared).collect::<Vec<_>>().join("/") };
            named.entry(own).or_default().extend(trials);
        }
    }
    named
}

/// Trials ran the same task if it had the same path, or the same contents, as when a job ran on another machine.
fn tell_apart<'a>(namesakes: &[&'a Trial]) -> BTreeMap<&'a str, Vec<&'a Trial>> {
    let mut first_path_of_version: BTreeMap<&str, &str> = BTreeMap::new();
    let mut same_as: BTreeMap<&str, &str> = BTreeMap::new();
    let follow = |same_as: &BTreeMap<&'a str, &'a str>, path: &'a str| {
        std::iter::successors(Some(path), |path| same_as.get(path).copied()).last().unwrap_or(path)
    };
    for trial in namesakes.iter().filter(|trial| !trial.version.is_empty()) {
        let first = follow(&same_as, first_path_of_version.entry(&trial.version).or_insert(&trial.task));
        let own = follow(&same_as, &trial.task);
        if own != first {
            same_as.insert(own, first);
        }
    }
    let mut tasks: BTreeMap<&str, Vec<&Trial>> = BTreeMap::new();
    let (known, unknown): (Vec<&Trial>, Vec<&Trial>) = namesakes.iter().partition(|trial| !trial.version.is_empty());
    for trial in known {
        tasks.entry(follow(&same_as, &trial.task)).or_default().push(trial);
    }
    // A trial that ended before its task was hashed doesn't show that there is a second task.
    for trial in unknown {
        let only = tasks.keys().next().copied().filter(|_| tasks.len() == 1);
        tasks.entry(only.unwrap_or_else(|| follow(&same_as, &trial.task))).or_default().push(trial);
    }
    tasks
}

/// How many folders all the paths start with.
fn shared_start<'a>(paths: impl Iterator<Item = &'a str>) -> usize {
    let folders = paths.map(|path| programgen_tree::paths::parent(path).split_terminator('/').collect::<Vec<_>>());
    let common = folders.reduce(|one, other| {
        one.into_iter().zip(other).take_while(|(one, other)| one == other).map(|(part, _)| part).collect()
    });
    common.map_or(0, |parts| parts.len())
}
