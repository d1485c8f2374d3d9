//! The control `gold`, once it is known to have passed.

use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::{Kind, Outcome, Stop, Subject};
use programgen_trial::{Cause, Phase, Step};

use crate::ROUNDING;

pub struct Reference {
    pub gold: FinishedTrial,
    /// The lowest of its rewards.
    pub score: f64,
}

/// Whether the solution may score this, in a task of this kind.
pub fn is_passing(subject: &Subject, score: f64) -> bool {
    let least = match subject.kind {
        Kind::Nl2repo => subject.policy.nl2repo.min_pass_rate,
        _ => subject.policy.controls.min_gold,
    };
    score >= least - ROUNDING
}

impl Reference {
    /// It is `unverified` if gold fell short, since the check `gold` is the one that fails the task for that.
    pub fn of(subject: &Subject) -> Outcome<Self> {
        let gold = subject.control("gold")?;
        if let Some(stopped) = gold.trial.first_stop().filter(|stopped| stopped.cause == Cause::NoSolution) {
            return Err(Stop::unverified(&stopped.message));
        }
        match gold.grade(&subject.policy.controls).map(|grade| grade.score.lowest()) {
            Ok(score) if is_passing(subject, score) => Ok(Self { gold, score }),
            Err(stop @ Stop::Unverified(_)) => Err(stop),
            _ => Err(Stop::unverified("it needs a solution that passes; see gold")),
        }
    }

    pub fn solution_seconds(&self) -> f64 {
        self.seconds(|step| step.solution.as_ref())
    }

    pub fn test_seconds(&self) -> f64 {
        self.seconds(|step| step.tests.as_ref())
    }

    fn seconds(&self, phase: fn(&Step) -> Option<&Phase>) -> f64 {
        self.gold.trial.steps.iter().filter_map(phase).map(|phase| phase.seconds).sum()
    }
}
