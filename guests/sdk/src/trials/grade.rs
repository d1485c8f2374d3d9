//! From reward files to a score.

use programgen_trial::{Cause, Step, Strategy};

use crate::policy::Controls;
use crate::trials::FinishedTrial;
use crate::trials::reward::{self, REWARD_CONFLICT, REWARD_MISSING, Rewards};
use crate::{Finding, Outcome, Report, Stop, Subject, text};

const MAIN_KEY: &str = "reward";
/// `reward.txt` and `reward.json` may round the same score differently.
const ROUNDING: f64 = 1e-6;

/// The rewards that are judged: one, unless the policy or the grader names several. Never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Score(Rewards);

impl Score {
    pub fn lowest(&self) -> f64 {
        self.0.values().copied().fold(f64::INFINITY, f64::min)
    }

    pub fn highest(&self) -> f64 {
        self.0.values().copied().fold(f64::NEG_INFINITY, f64::max)
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0.len() {
            1 => write!(f, "{}", self.lowest()),
            _ => f.write_str(&text::some_of(self.0.iter().map(|(key, value)| format!("{key} = {value}")), 6)),
        }
    }
}

/// What the task's own grader made of a trial.
#[derive(Clone, Debug)]
pub struct Grade<'a> {
    pub score: Score,
    /// Every reward key, as Harbor would report it.
    pub rewards: Rewards,
    /// The steps that Harbor would have graded.
    pub steps: &'a [Step],
    /// The steps with the lowest and the highest score, whose logs say the most.
    pub weakest: &'a Step,
    pub strongest: &'a Step,
    /// Why Harbor would not have graded the remaining steps.
    pub ended_early: Option<String>,
}

impl Grade<'_> {
    pub fn add_metrics(&self, report: &mut Report) {
        match self.score.0.len() {
            1 => report.metric("score", self.score.lowest()),
            _ => report.metric("score", &self.score.0),
        }
        report.metric("rewards", &self.rewards);
    }
}

/// One step's reward files.
struct Written {
    /// The rewards from `reward.json`, or else from `reward.txt`.
    rewards: Rewards,
    text: Option<f64>,
}

impl FinishedTrial {
    /// Fails if the environment did not come up or the grader gave no usable reward. See [`FinishedTrial::explain`].
    pub fn grade(&self, policy: &Controls) -> Outcome<Grade<'_>> {
        if let Some(stopped) = &self.trial.stopped {
            return Err(self.verdict_on(stopped));
        }
        let mut all: Vec<Written> = Vec::new();
        let mut ended_early = None;
        for (index, step) in self.trial.steps.iter().enumerate() {
            let name = step.name.as_deref().unwrap_or_default();
            if let Some(stopped) = &step.stopped {
                // A later step may fail to start because earlier work wasn't done. Harbor then averages the earlier
                // steps.
                let unready = matches!(stopped.cause, Cause::SetupFailed | Cause::Unhealthy);
                if !unready || index == 0 || self.trial.strategy == Strategy::Final {
                    return Err(self.verdict_on(stopped));
                }
                ended_early = Some(format!("the step {name} could not start: {stopped}"));
                break;
            }
            let written = self.written(step, policy)?;
            let short =
                step.min_reward.iter().find(|(key, least)| written.rewards.get(*key).is_none_or(|got| got < least));
            all.push(written);
            if let Some((key, least)) = short.filter(|_| index + 1 < self.trial.steps.len()) {
                ended_early = Some(format!("the step {name} did not reach its min_reward of {least} for `{key}`"));
                break;
            }
        }
        let steps = self.trial.steps.get(..all.len()).unwrap_or_default();
        let own_score = |written: &Written| written.score(policy).map_or(0.0, |score| score.lowest());
        let mut ranked: Vec<_> = all.iter().map(own_score).zip(steps).collect();
        ranked.sort_by(|one, other| one.0.total_cmp(&other.0));
        let (Some(&(_, weakest)), Some(&(_, strongest))) = (ranked.first(), ranked.last()) else {
            return Err(Stop::unverified("the trial has no step"));
        };
        if self.trial.strategy == Strategy::Final {
            all.drain(..all.len().saturating_sub(1));
        }
        let whole = mean(&all);
        let place =
            steps.last().map(|step| self.verifier_path(step, "reward.json")).filter(|path| self.tree.is_file(path));
        let score = whole.score(policy).map_err(|why| REWARD_MISSING.error(why).in_file(place.unwrap_or_default()))?;
        Ok(Grade { score, rewards: whole.rewards, steps, weakest, strongest, ended_early })
    }

    /// What a submission that is meant to fail has earned: its highest score, or 0 if the grader gave no usable reward.
    ///
    /// It is `unverified`, and never a failure, if the trial didn't end. A score of 0 is `unverified` too if a file
    /// could not be placed or removed, or if the machine or a missing download kept the grader from running.
    pub fn earned(&self, subject: &Subject) -> Outcome<f64> {
        let score = match self.grade(&subject.policy.controls) {
            Ok(grade) => grade.score.highest(),
            Err(Stop::Failed(finding)) if reward::is_reward_fault(&finding) => 0.0,
            Err(stop) => return Err(Stop::unverified(stop.to_string())),
        };
        if score <= 0.0 {
            if self.trial.steps.iter().flat_map(|step| &step.actions).any(|action| action.incomplete) {
                return Err(Stop::unverified("a file of the submission could not be placed or removed"));
            }
            self.require_graded(&mut Report::default())?;
            self.require_answered(subject)?;
        }
        Ok(score)
    }

    fn written(&self, step: &Step, policy: &Controls) -> Outcome<Written> {
        let tests = step.tests.as_ref().ok_or_else(|| Stop::unverified("the grader did not run"))?;
        let place = |name: &'static str| move |finding: Box<Finding>| finding.in_file(self.verifier_path(step, name));
        let json = self.verifier_file(step, "reward.json")?.map(|bytes| reward::from_json(&bytes));
        let text = match self.verifier_file(step, "reward.txt") {
            // Harbor ignores reward.txt if there is a reward.json, so then it counts only if it is a number.
            file if json.is_some() => file.ok().flatten().map(|bytes| reward::from_text(&bytes)).filter(Result::is_ok),
            file => file?.map(|bytes| reward::from_text(&bytes)),
        };
        let json = json.transpose().map_err(place("reward.json"))?;
        let text = text.transpose().map_err(place("reward.txt"))?;
        let Some(rewards) = json.or_else(|| text.map(|value| Rewards::from([(MAIN_KEY.into(), value)]))) else {
            let how = match tests.exit_code {
                _ if tests.out_of_memory => "ran out of memory".to_owned(),
                code => format!("exited with status {}", code.unwrap_or_default()),
            };
            let message =
                format!("{} {how} and wrote neither reward.txt nor reward.json in /logs/verifier", tests.script);
            return Err(REWARD_MISSING.error(message).in_file(self.path(&tests.log)).into());
        };
        let written = Written { rewards, text };
        let comparable = policy.reward_keys.is_empty() || policy.reward_keys.iter().any(|key| key == MAIN_KEY);
        if let (Some(json), Some(text), true) = (written.single(), text, comparable)
            && (json - text).abs() > ROUNDING
        {
            let message = format!(
                "reward.json says {json} and reward.txt says {text}; Harbor reads the first, but other runners the second"
            );
            return Err(REWARD_CONFLICT.error(message).in_file(self.verifier_path(step, "reward.txt")).into());
        }
        Ok(written)
    }
}

impl Written {
    /// The key `reward`, or else the only key.
    fn single(&self) -> Option<f64> {
        self.rewards.get(MAIN_KEY).or_else(|| self.rewards.values().next().filter(|_| self.rewards.len() == 1)).copied()
    }

    fn score(&self, policy: &Controls) -> Result<Score, String> {
        let chosen = |key: &String| match self.rewards.get(key) {
            Some(value) => Ok((key.clone(), *value)),
            None => Err(format!("the rewards have no `{key}`, which the policy's reward_keys names")),
        };
        match self.single().or(self.text) {
            _ if !policy.reward_keys.is_empty() => policy.reward_keys.iter().map(chosen).collect(),
            Some(value) => Ok(Rewards::from([(MAIN_KEY.into(), value)])),
            None if self.rewards.is_empty() => Err("reward.json has no key".into()),
            None => Ok(self.rewards.clone()),
        }
        .map(Score)
    }
}

/// The mean of each key over the steps. A step that lacks a key counts as 0.
fn mean(steps: &[Written]) -> Written {
    let count = steps.len() as f64;
    let mut rewards = Rewards::new();
    for (key, value) in steps.iter().flat_map(|step| &step.rewards) {
        *rewards.entry(key.clone()).or_default() += value;
    }
    rewards.values_mut().for_each(|sum| *sum /= count);
    Written { rewards, text: steps.iter().map(|step| step.text).sum::<Option<f64>>().map(|sum| sum / count) }
}
