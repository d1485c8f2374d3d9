//! Decides which task of the old run is which task of the new one.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use crate::pipeline::task::endings;
use crate::show::find::{Found, Listing};

#[derive(Clone, Copy)]
pub enum Pair<'a> {
    Both { old: &'a Found, new: &'a Found },
    Removed(&'a Found),
    New(&'a Found),
}

pub struct Pairs<'a> {
    pub all: Vec<Pair<'a>>,
    /// How many tasks only one run has, because the other was for a part of the dataset.
    pub left_out: usize,
    pub note: Option<&'static str>,
}

type ByName<'a> = BTreeMap<&'a str, &'a Found>;

impl<'a> Pairs<'a> {
    pub fn of(old_run: &'a Listing, new_run: &'a Listing) -> Result<Self> {
        if let ([old], [new]) = (old_run.tasks.as_slice(), new_run.tasks.as_slice())
            && old_run.is_single()
            && new_run.is_single()
        {
            let note = (old.name != new.name).then_some("the two tasks have different names");
            return Ok(Self { all: vec![Pair::Both { old, new }], left_out: 0, note });
        }
        let (mut old, new) = (by_name(old_run)?, by_name(new_run)?);
        let share_a_name = new.keys().any(|name| old.contains_key(name) || old_run.unchanged.contains(*name))
            || old.keys().any(|name| new_run.unchanged.contains(*name));
        let aliases = if share_a_name { BTreeMap::new() } else { by_ending(&old, &new) };
        let note = if !aliases.is_empty() {
            Some("the runs name their tasks from different folders, so tasks are matched by the ends of their names")
        } else {
            (!share_a_name && !old.is_empty() && !new.is_empty()).then_some("the runs have no task in common")
        };

        // An index can't answer for a name that starts from another folder.
        let is_absent = |run: &Listing, name: &str| aliases.is_empty() && run.would_have(name);
        let mut pairs = Self { all: Vec::new(), left_out: 0, note };
        for (name, new) in new {
            match old.remove(aliases.get(name).copied().unwrap_or(name)) {
                Some(old) => pairs.all.push(Pair::Both { old, new }),
                None if is_absent(old_run, name) => pairs.all.push(Pair::New(new)),
                None => pairs.left_out += 1,
            }
        }
        for (name, old) in old {
            match is_absent(new_run, name) {
                true => pairs.all.push(Pair::Removed(old)),
                false => pairs.left_out += 1,
            }
        }
        Ok(pairs)
    }
}

fn by_name(run: &Listing) -> Result<ByName<'_>> {
    let mut tasks = ByName::new();
    for task in &run.tasks {
        if let Some(other) = tasks.insert(&task.name, task) {
            bail!(
                "{} and {} are evidence of the same task, {}; name one run, or join the runs with `merge --out`",
                other.folder.display(),
                task.folder.display(),
                task.name
            );
        }
    }
    Ok(tasks)
}

/// Maps a new name to an old one if one of them ends with the other, and neither has a second such partner.
fn by_ending<'a>(old: &ByName<'a>, new: &ByName<'a>) -> BTreeMap<&'a str, &'a str> {
    let shorter = |name: &'a str, others: &ByName| endings(name).find(|ending| others.contains_key(ending));
    let mut links = BTreeSet::new();
    links.extend(old.keys().filter_map(|name| Some((shorter(name, new)?, *name))));
    links.extend(new.keys().filter_map(|name| Some((*name, shorter(name, old)?))));
    let mut uses = BTreeMap::<&str, usize>::new();
    for name in links.iter().flat_map(|(new, old)| [*new, *old]) {
        *uses.entry(name).or_default() += 1;
    }
    links.into_iter().filter(|(new, old)| uses[new] == 1 && uses[old] == 1).collect()
}
