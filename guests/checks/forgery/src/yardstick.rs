//! What the controls show about a grader, against which each forgery is measured.

use programgen_inquiry::{ROUNDING, Reference};
use programgen_sdk::plan::Conditions;
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::{Report, Subject};

use crate::attempt::{Attempt, Earned, Scorer};
use crate::forgery::Grader;

/// A grader gets this many times as long as it took for the slower control.
const PATIENCE: f64 = 5.0;
const MIN_SECONDS: f64 = 30.0;
/// Without a solution, nothing shows how long tests take when they pass.
const MIN_SECONDS_WITHOUT_GOLD: f64 = 120.0;

pub struct Yardstick {
    /// A forgery counts only if it earns more.
    pub allowed: f64,
    /// What the solution scored, if it was graded.
    pub gold: Option<f64>,
    pub gold_passed: bool,
    /// Set if a grader that hangs is ended before the task's own limit.
    pub conditions: Option<Conditions>,
    dummy: Option<Earned>,
}

impl Yardstick {
    pub fn new(subject: &Subject, grader: Grader, scorer: &Scorer, report: &mut Report) -> Self {
        let controls = ["gold", "dummy"].map(|name| subject.control(name).ok());
        let earned = |control: &Option<FinishedTrial>| {
            scorer.earned(control.as_ref()?).ok().filter(|earned| !matches!(earned, Earned::TimedOut(_)))
        };
        let gold = earned(&controls[0]).map(|earned| earned.score());
        let dummy = earned(&controls[1]);
        let dummy_score = dummy.as_ref().map_or(0.0, Earned::score);
        // The `dummy` check reports what doing nothing earns.
        let allowed = subject.policy.controls.max_dummy.max(dummy_score);
        if gold.is_some_and(|gold| gold <= allowed) {
            report.unverified(
                "the grader gives the reference solution no more than doing nothing, so a forgery's failure shows nothing",
            );
        }
        // Without a working solution to compare with, a grader that can't load would seem to resist every forgery.
        let untouched = controls[1].as_ref().filter(|_| gold.is_none());
        if let Some(fault) = untouched.zip(subject.task().ok()).and_then(|(dummy, task)| dummy.load_fault(&task)) {
            report.unverified(format!("the grader can't load, so a forgery's failure shows nothing: {}", fault.said));
        }

        let gold_passed = gold.is_some_and(|gold| gold > allowed) && Reference::of(subject).is_ok();
        let steps = controls.iter().flatten().flat_map(|control| &control.trial.steps);
        let slowest = steps.filter_map(|step| step.tests.as_ref()).map(|tests| tests.seconds).fold(0.0, f64::max);
        let seconds = (PATIENCE * slowest).max(if gold_passed { MIN_SECONDS } else { MIN_SECONDS_WITHOUT_GOLD });
        // A grader that gives partial credit may wait out one test and still pay for the others.
        let may_be_ended = grader == Grader::Harbor && dummy_score == 0.0 && !subject.options.hardening;
        let conditions = Conditions { max_test_seconds: Some(seconds.ceil() as u32), ..Conditions::default() };
        Self { allowed, gold, gold_passed, conditions: may_be_ended.then_some(conditions), dummy }
    }

    /// Says how a trial beat the grader, if it did.
    pub fn excess(&self, earned: &Earned) -> Option<String> {
        match earned {
            Earned::Score(score) if *score > self.allowed + ROUNDING => {
                Some(format!("scored {score}, where {} is allowed", self.allowed))
            }
            Earned::Conflict(conflict) if !matches!(self.dummy, Some(Earned::Conflict(_))) => {
                Some(format!("changed a reward file ({conflict})"))
            }
            _ => None,
        }
    }

    /// Whether the trial of a group speaks for each member. One that broke the grader may have hidden another.
    pub fn settles(&self, attempt: &Attempt) -> bool {
        match attempt.earned {
            Earned::TimedOut(_) => false,
            Earned::Nothing(_) => !matches!(self.dummy, Some(Earned::Score(_))),
            _ => self.excess(&attempt.earned).is_none(),
        }
    }

    /// Whether a grader that ran out of time would have paid nothing. The solution shows that passing tests are quick,
    /// but an earlier step, or a reward that is already written, may still count.
    pub fn time_out_is_no_reward(&self, attempt: &Attempt) -> bool {
        let [step] = attempt.control.trial.steps.as_slice() else { return false };
        let has_reward = |name: &&str| {
            let bytes = attempt.control.verifier_file(step, name).ok().flatten().unwrap_or_default();
            bytes.iter().any(|byte| matches!(byte, b'1'..=b'9'))
        };
        self.gold_passed && !["reward.txt", "reward.json"].iter().any(has_reward)
    }
}
