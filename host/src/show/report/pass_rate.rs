//! Matches the trials of Harbor's jobs to the tasks of a report, and counts how often each task was solved.

use std::collections::{BTreeMap, BTreeSet};

use programgen_evidence::result::TaskResult;
use programgen_model::Policy;
use programgen_tree::Digest;
use serde::Serialize;

use crate::jobs::{Trial, lowest_reward};
use crate::pipeline::task::endings;

/// What a trial of a task is compared with.
pub struct Standard {
    digest: Option<Digest>,
    /// The score that gold needs is the one that solves the task.
    min_score: f64,
    reward_keys: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct PassRate {
    #[serde(flatten)]
    all: Tally,
    /// By agent and model.
    agents: BTreeMap<String, Tally>,
    errors: BTreeMap<String, usize>,
}

#[derive(Default, Serialize)]
struct Tally {
    solved: usize,
    /// The trials with a score that counts. One with an error is not among them.
    graded: usize,
    errored: usize,
    /// The trials that ran other files than those that were verified.
    differing: usize,
    /// The trials for which that is not known.
    uncompared: usize,
}

impl Standard {
    pub fn of(result: Option<&TaskResult>) -> Self {
        let controls = result.map(|result| &result.policy["controls"]);
        let min_score = controls.and_then(|controls| controls["min_gold"].as_f64());
        let keys = controls.and_then(|controls| controls["reward_keys"].as_array()).into_iter().flatten();
        Self {
            digest: result.and_then(|result| result.hashes.harbor),
            min_score: min_score.unwrap_or_else(|| Policy::default().controls.min_gold),
            reward_keys: keys.filter_map(|key| key.as_str().map(str::to_owned)).collect(),
        }
    }
}

impl PassRate {
    fn add(&mut self, trial: &Trial, standard: &Standard) {
        let score = lowest_reward(&trial.rewards, &standard.reward_keys).filter(|_| trial.error.is_none());
        if score.is_none() {
            let error = trial.error.as_deref().unwrap_or("its rewards lack a key of `reward_keys`");
            *self.errors.entry(error.to_owned()).or_default() += 1;
        }
        let is_same = trial.digest.zip(standard.digest).map(|(ran, verified)| ran == verified);
        let agent =
            trial.model.as_ref().map_or_else(|| trial.agent.clone(), |model| format!("{} ({model})", trial.agent));
        for tally in [&mut self.all, self.agents.entry(agent).or_default()] {
            tally.solved += usize::from(score.is_some_and(|score| score >= standard.min_score));
            tally.graded += usize::from(score.is_some());
            tally.errored += usize::from(score.is_none());
            tally.differing += usize::from(is_same == Some(false));
            tally.uncompared += usize::from(is_same.is_none());
        }
    }

    /// What is notable about the task, as the page lists it.
    pub fn marks(&self) -> impl Iterator<Item = &'static str> {
        let Tally { solved, graded, errored, differing, .. } = self.all;
        let marks = [
            (graded > 0 && solved == 0, "nobody solves it"),
            (graded > 0 && solved == graded, "everybody solves it"),
            (graded == 0 && errored > 0, "every trial had an error"),
            (graded + errored == 0, "no trial ran it"),
            (differing > 0, "a job ran a different version"),
        ];
        marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark))
    }
}

/// Returns a rate for each task, and the names of the jobs' tasks that are none of them.
pub fn count(tasks: &[(&str, &Standard)], trials: &[Trial]) -> (Vec<PassRate>, BTreeSet<String>) {
    // The tasks by each ending of their name and by their digest. The empty ending and no digest stand for any.
    let mut index: BTreeMap<(&str, Option<Digest>), Vec<usize>> = BTreeMap::new();
    for (at, (name, standard)) in tasks.iter().enumerate() {
        for ending in endings(name).chain([""]) {
            index.entry((ending, None)).or_default().push(at);
            standard.digest.iter().for_each(|digest| index.entry((ending, Some(*digest))).or_default().push(at));
        }
    }
    let only = |ending, digest| match index.get(&(ending, digest))?.as_slice() {
        [at] => Some(*at),
        _ => None,
    };
    let mut rates: Vec<_> = tasks.iter().map(|_| PassRate::default()).collect();
    let mut unmatched = BTreeSet::new();
    for trial in trials {
        let by_name = |digest| endings(&trial.task).find_map(|ending| only(ending, digest));
        let by_both = trial.digest.and_then(|digest| by_name(Some(digest)));
        let renamed = || only("", Some(trial.digest?));
        match by_both.or_else(|| by_name(None)).or_else(renamed) {
            Some(at) => rates[at].add(trial, tasks[at].1),
            None => _ = unmatched.insert(trial.task_name().to_owned()),
        }
    }
    (rates, unmatched)
}
