//! `import harbor-job`: reference solutions, from the trials that earned a reward in Harbor's jobs.
//!
//! Nothing here shows that a reference works. `verify --solutions` does, by running it as gold.

mod action;
mod artifacts;
mod draft;
mod keys;
mod naming;
mod script;
mod secrets;
mod tools;
mod trajectory;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use programgen_evidence::{files, json};
use programgen_model::text::{count, some_of};
use programgen_tree::Digest;
use rayon::prelude::*;
use serde::Serialize;

use self::draft::Draft;
pub use self::draft::Source;
use crate::jobs::{Jobs, Trial, lowest_reward};

const ORIGIN_FILE: &str = "origin.json";
const REASONS_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Import {
    /// A folder that `harbor run` wrote, a folder of such jobs, or one trial
    #[arg(value_name = "JOB", required = true)]
    jobs: Vec<PathBuf>,

    /// A new folder for the references, which `verify --solutions` takes
    #[arg(long, value_name = "NEW_DIR")]
    pub out: PathBuf,

    /// Use only trials with at least this score
    #[arg(long, value_name = "SCORE", default_value_t = 1.0, allow_negative_numbers = true)]
    min_reward: f64,

    /// Take the score from this key of the rewards [default: `reward`, or else every key]
    #[arg(long, value_name = "KEY")]
    reward_key: Vec<String>,

    /// Use only this part of a trial [default: whichever is more complete]
    #[arg(long, value_enum)]
    from: Option<Source>,

    /// Keep what only looks like a key or a login, as a task about keys needs
    #[arg(long)]
    allow_keys: bool,
}

pub struct Imported {
    /// In order of name.
    pub tasks: Vec<Outcome>,
    pub unreadable_trials: Vec<String>,
}

#[derive(Serialize)]
pub struct Outcome {
    pub task: String,
    /// Absent if no reference was made.
    pub reference: Option<Origin>,
    /// Why no reference was made.
    pub reason: Option<String>,
}

/// Where a reference came from. It has no path of this machine.
#[derive(Serialize)]
pub struct Origin {
    pub job: String,
    pub trial: String,
    pub agent: String,
    model: Option<String>,
    reward: f64,
    /// Harbor's digest of the task that the trial ran.
    task_digest: Option<Digest>,
    pub from: Source,
    /// Why the reference may fail, or may pass without solving the task.
    pub cautions: Vec<String>,
}

impl Import {
    /// Writes no folder if no task gets a reference.
    pub fn run(&self) -> Result<Imported> {
        ensure!(self.min_reward.is_finite(), "--min-reward must be a finite number");
        files::refuse_existing(&self.out)?;
        let jobs = Jobs::read(&self.jobs)?;
        let tasks: Vec<Outcome> = files::create_folder_with(&self.out, |out| {
            let named = naming::by_task(&jobs.trials).into_par_iter();
            named.map(|(name, trials)| self.import_task(name, &trials, out)).collect()
        })?;
        if tasks.iter().all(|task| task.reference.is_none()) {
            std::fs::remove_dir(&self.out)?;
        }
        Ok(Imported { tasks, unreadable_trials: jobs.unreadable })
    }

    fn import_task(&self, task: String, trials: &[&Trial], out: &Path) -> Result<Outcome> {
        match self.choose(trials) {
            Err(reason) => Ok(Outcome { task, reference: None, reason: Some(format!("{reason:#}")) }),
            Ok((draft, origin)) => {
                let folder = out.join(&task);
                draft
                    .write(&folder)
                    .and_then(|()| files::write(&folder.join(ORIGIN_FILE), &json::pretty(&origin)?, 0o644, false))
                    .with_context(|| format!("can't write the reference of {task}"))?;
                Ok(Outcome { task, reference: Some(origin), reason: None })
            }
        }
    }

    /// Prefers the task's newest version, then the best score, then the draft that is likeliest to be a true solution.
    fn choose(&self, trials: &[&Trial]) -> Result<(Draft, Origin)> {
        let versioned = trials.iter().filter(|trial| !trial.version.is_empty());
        let newest = versioned.max_by_key(|trial| &trial.started_at).map(|trial| &trial.version);
        let mut reasons = BTreeSet::new();
        let mut best: Option<(_, Draft, &Trial, f64)> = None;
        for (trial, reward) in self.rewarded(trials)? {
            let is_outdated = newest.is_some_and(|newest| *newest != trial.version);
            for source in Source::ALL.into_iter().filter(|source| self.from.is_none_or(|only| only == *source)) {
                match Draft::of(trial, source, self.allow_keys) {
                    Err(reason) => _ = reasons.insert(format!("{reason:#}")),
                    Ok(mut draft) => {
                        let rank = (is_outdated, Reverse(reward), draft.doubt, trial.error.is_some(), draft.size);
                        draft.cautions.extend(is_outdated.then(|| "a later trial ran a changed task".into()));
                        if best.as_ref().is_none_or(|(best_rank, ..)| rank < *best_rank) {
                            best = Some((rank, draft, trial, reward));
                        }
                    }
                }
            }
        }
        let unusable = || anyhow!("no rewarded trial can be used: {}", some_of(&reasons, REASONS_SHOWN));
        let (_, draft, trial, reward) = best.ok_or_else(unusable)?;
        let origin = Origin {
            job: trial.folder.parent_name(),
            trial: trial.folder.name(),
            agent: trial.agent.clone(),
            model: trial.model.clone(),
            reward,
            task_digest: trial.digest,
            from: draft.source,
            cautions: draft.cautions.clone(),
        };
        Ok((draft, origin))
    }

    fn rewarded<'a>(&self, trials: &[&'a Trial]) -> Result<Vec<(&'a Trial, f64)>> {
        let score = |trial: &Trial| lowest_reward(&trial.rewards, &self.reward_key);
        let scored = trials.iter().filter_map(|trial| Some((*trial, score(trial)?)));
        let rewarded: Vec<_> = scored.filter(|(_, reward)| *reward >= self.min_reward).collect();
        if !rewarded.is_empty() {
            return Ok(rewarded);
        }
        let valid = trials.iter().filter(|trial| trial.error.is_none());
        let errors: Vec<_> = trials.iter().filter_map(|trial| trial.error.as_ref()).collect();
        let mut facts = Vec::new();
        match valid.filter_map(|trial| score(trial)).reduce(f64::max) {
            Some(best) => facts.push(format!("the best score is {best}")),
            None if errors.len() < trials.len() => facts.push("the rewards lack a key of --reward-key".into()),
            None => {}
        }
        if !errors.is_empty() {
            let kinds = some_of(errors.iter().collect::<BTreeSet<_>>(), REASONS_SHOWN);
            facts.push(format!("{} had an error ({kinds})", errors.len()));
        }
        Err(anyhow!("of {}, none scored {}: {}", count(trials.len(), "trial"), self.min_reward, facts.join("; ")))
    }
}
