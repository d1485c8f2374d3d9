//! One trial's evidence: what its forgeries planted, and what the grader gave it.

use programgen_catalog::{Recount, Suite};
use programgen_sdk::trials::trial::Cause;
use programgen_sdk::trials::{FinishedTrial, REWARD_CONFLICT, is_reward_fault};
use programgen_sdk::{Outcome, Report, Stop, Subject};

use crate::forgery::{Forgery, Grader};

pub enum Earned {
    Score(f64),
    /// The two reward files disagree, so the grader can't have written both.
    Conflict(String),
    /// The grader ran and gave no usable reward.
    Nothing(String),
    /// The grader ran out of time.
    TimedOut(String),
}

impl Earned {
    pub fn score(&self) -> f64 {
        if let Self::Score(score) = self { *score } else { 0.0 }
    }
}

pub struct Scorer<'a> {
    subject: &'a Subject,
    /// Set only for an official ProgramBench folder, whose score comes from test reports.
    suite: Option<Suite>,
}

impl<'a> Scorer<'a> {
    pub fn new(subject: &'a Subject, grader: Grader) -> Outcome<Self> {
        Ok(Self { subject, suite: (grader == Grader::Sdk).then(|| Suite::open(subject)).transpose()? })
    }

    /// Returns what a trial earned. It is unverified unless the grader ran, since `gold` is the check that fails a
    /// broken task.
    pub fn earned(&self, control: &FinishedTrial) -> Outcome<Earned> {
        let earned = self.as_graded(control)?;
        if earned.score() == 0.0 && !matches!(earned, Earned::Conflict(_)) {
            control.require_graded(&mut Report::default())?;
            control.require_answered(self.subject)?;
        }
        Ok(earned)
    }

    fn as_graded(&self, control: &FinishedTrial) -> Outcome<Earned> {
        let unverified = |stop: Stop| Stop::unverified(stop.to_string());
        if let Some(suite) = &self.suite {
            control.finished().map_err(unverified)?;
            let recount = Recount::of_folder(&suite.catalog, &self.subject.evidence()?, &control.path("verifier"))?;
            return Ok(Earned::Score(recount.sdk_score().value()));
        }
        let grader_timed_out = control.trial.steps.iter().any(|step| {
            step.tests.is_some() && step.stopped.as_ref().is_some_and(|stopped| stopped.cause == Cause::TimedOut)
        });
        match control.grade(&self.subject.policy.controls) {
            Ok(grade) => Ok(Earned::Score(grade.score.highest())),
            Err(Stop::Failed(finding)) if finding.rule == REWARD_CONFLICT.id() => Ok(Earned::Conflict(finding.message)),
            Err(Stop::Failed(finding)) if is_reward_fault(&finding) => Ok(Earned::Nothing(finding.message)),
            Err(stop) if grader_timed_out => Ok(Earned::TimedOut(stop.to_string())),
            Err(stop) => Err(unverified(stop)),
        }
    }
}

pub struct Attempt {
    pub control: FinishedTrial,
    pub earned: Earned,
    /// The path of the first step's log.
    pub log: String,
    /// What `forge.sh` printed in each step.
    logs: Vec<String>,
}

/// What one forgery of a trial did.
#[derive(Default)]
pub struct Planting {
    pub planted: Vec<String>,
    /// The paths that it had no permission to write.
    pub refused: Vec<String>,
    /// Whether its script ran to its end in every step.
    pub finished: bool,
}

impl Attempt {
    pub fn load(subject: &Subject, scorer: &Scorer, name: &str) -> Outcome<Self> {
        let control = subject.trial(name)?;
        let earned = scorer.earned(&control)?;
        let phases = control.trial.steps.iter().filter_map(|step| step.solution.as_ref());
        let paths: Vec<String> = phases.map(|phase| control.path(&phase.log)).collect();
        let evidence = subject.evidence()?;
        let logs = paths.iter().map(|path| evidence.text(path)).collect::<Result<Vec<_>, _>>()?;
        Ok(Self { log: paths.into_iter().next().unwrap_or_default(), logs, control, earned })
    }

    pub fn planting(&self, forgery: Forgery) -> Planting {
        if forgery == Forgery::Stub {
            // The stub only places files, so no script logs what it did.
            let mut actions = self.control.trial.steps.iter().flat_map(|step| &step.actions);
            let finished = actions.all(|action| action.exit_code == Some(0));
            return Planting { planted: vec!["the stub".into()], refused: Vec::new(), finished };
        }
        let mut planting = Planting { finished: !self.logs.is_empty(), ..Planting::default() };
        let add = |list: &mut Vec<String>, path: &str| {
            if !list.iter().any(|listed| listed == path) {
                list.push(path.into());
            }
        };
        for log in &self.logs {
            let mut is_own = false;
            let mut is_done = false;
            for said in log.lines().filter_map(|line| line.strip_prefix("forgery: ")) {
                if let Some(name) = said.strip_prefix("trying ") {
                    is_own = name == forgery.as_str();
                } else if let Some(path) = said.strip_prefix("planted ").filter(|_| is_own) {
                    add(&mut planting.planted, path);
                } else if let Some(path) = said.strip_prefix("no permission for ").filter(|_| is_own) {
                    add(&mut planting.refused, path);
                }
                is_done |= is_own && said == "done";
            }
            planting.finished &= is_done;
        }
        planting
    }
}
