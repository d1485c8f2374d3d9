//! `select`: decides which tasks of a dataset to keep, from their evidence, and writes them as a new dataset.

mod candidate;
mod choice;
mod dataset_file;
mod filter;
mod runs;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use programgen_model::text::some_of;

use self::candidate::{Candidate, Rank};
pub use self::choice::{Cause, Choice, Dropped};
pub use self::dataset_file::{DatasetFile, is_package_name};
pub use self::filter::Filter;
pub use self::runs::Runs;
pub use self::write::{DROPPED, Layout, SOLUTIONS, Written};
use crate::pipeline::duplicates::datasets::{Member, each_task};
use crate::pipeline::duplicates::{Fingerprint, Fingerprints, Group};
use crate::pipeline::host::Host;
use crate::pipeline::task::discover::Dataset;
use crate::pipeline::task::{Task, TaskPath};

pub struct Selector<'a> {
    pub host: &'a Host,
    pub dataset: &'a Dataset,
    pub runs: &'a Runs,
    pub filter: &'a Filter,
    pub keeps_duplicates: bool,
    pub held_out: &'a [PathBuf],
}

/// Each task's name, with how good it is or why it is dropped.
type Decisions = BTreeMap<String, Result<Rank, Dropped>>;

/// What is remembered of one task while the others are read.
struct Examined {
    decision: Result<Rank, Dropped>,
    fingerprint: Option<Fingerprint>,
    /// The rules of its findings.
    rules: BTreeSet<String>,
}

impl Selector<'_> {
    /// A choice for each task, in order of name.
    pub fn choose(&self) -> Result<Vec<Choice>> {
        self.runs.require_one_of(&self.dataset.tasks)?;
        let mut fingerprints = Fingerprints::default();
        let unread = fingerprints.add_held_out(self.host, self.held_out)?;
        let unread = unread.iter().map(|(task, why)| format!("{} ({why})", task.label())).collect::<Vec<_>>();
        ensure!(unread.is_empty(), "--against has tasks that can't be compared: {}", some_of(unread, 3));

        let mut decisions = Decisions::new();
        let mut rules = BTreeSet::new();
        each_task(
            self.host,
            &self.dataset.tasks,
            |path| self.examine(path),
            |path, examined| {
                if let Some(fingerprint) = &examined.fingerprint {
                    fingerprints.insert(Member::Own(path.name.clone()), fingerprint);
                }
                rules.extend(examined.rules);
                decisions.insert(path.name.clone(), examined.decision);
            },
        )?;
        self.filter.require_known_rules(&self.host.registry, &rules)?;
        for group in fingerprints.groups(self.host)? {
            self.thin(&group, &mut decisions);
        }
        decisions.extend(self.removed().map(|(name, dropped)| (name, Err(dropped))));
        Ok(decisions.into_iter().map(|(task, decision)| Choice { task, dropped: decision.err() }).collect())
    }

    fn examine(&self, path: &TaskPath) -> Examined {
        let task = match self.dataset.absent.get(&path.name) {
            Some(why) => Err(anyhow::anyhow!("{why}")),
            None => Task::open(path.clone()),
        };
        let task = match task {
            Ok(task) => task,
            Err(error) => {
                let decision = Err(Cause::Unreadable.because(format!("{error:#}")));
                return Examined { decision, fingerprint: None, rules: BTreeSet::new() };
            }
        };
        // Tasks that will be dropped are compared too, since they show the dataset's template.
        let compares = !self.keeps_duplicates || !self.held_out.is_empty();
        let fingerprint = compares.then(|| Fingerprint::of(self.host, task.tree())).transpose();
        let candidate = Candidate::find(self.runs, task);
        let rules = candidate.iter().flat_map(|candidate| filter::rules_in(&candidate.result)).cloned().collect();
        let decision = candidate.and_then(|candidate| {
            self.filter.admit(&candidate.result)?;
            candidate.as_verified()?;
            fingerprint.as_ref().map_err(|error| Cause::Unreadable.because(format!("{error:#}")))?;
            Ok(candidate.rank())
        });
        Examined { decision, fingerprint: fingerprint.ok().flatten(), rules }
    }

    /// Drops the whole of a group that has a held-out task, and otherwise all but the best task that is still selected.
    fn thin(&self, group: &Group<Member>, decisions: &mut Decisions) {
        let own = group.tasks.iter().filter(|task| !task.is_held_out()).map(Member::label);
        let mut selected: Vec<(Rank, &String)> =
            own.filter_map(|name| Some((*decisions.get(name)?.as_ref().ok()?, name))).collect();
        selected.sort();
        let (cause, original, losers) = match (group.tasks.iter().find(|task| task.is_held_out()), &selected[..]) {
            (Some(held_out), all) => (Cause::HeldOut, held_out.label(), all),
            (None, [(_, best), others @ ..]) if !self.keeps_duplicates => (Cause::Duplicate, *best, others),
            _ => return,
        };
        for (_, name) in losers {
            let dropped = cause.because(format!("it duplicates {original}: {}", group.reason));
            decisions.insert((*name).clone(), Err(Dropped { duplicate_of: Some(original.clone()), ..dropped }));
        }
    }

    /// The tasks that have evidence and are not in the dataset. To lose one that the last run passed is a change.
    fn removed(&self) -> impl Iterator<Item = (String, Dropped)> {
        self.runs.unmatched(&self.dataset.tasks).map(|(name, listed)| {
            let was_wanted = || listed.open().is_ok_and(|(_, result)| self.filter.admit(&result).is_ok());
            let cause = if self.runs.is_last(listed) && was_wanted() { Cause::Changed } else { Cause::Removed };
            (name.clone(), cause.because("it is no longer in the dataset"))
        })
    }
}
