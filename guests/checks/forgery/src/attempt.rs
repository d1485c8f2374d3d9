//! One forgery's evidence: what it planted, and what the grader gave it.

use programgen_catalog::{Recount, Suite};
use programgen_sdk::trials::{FinishedTrial, REWARD_CONFLICT, is_reward_fault};
use programgen_sdk::{Outcome, Report, Stop, Subject};

use crate::forgery::{Forgery, Grader};

pub enum Earned {
    Score(f64),
    /// The two reward files disagree, so the grader can't have written both.
    Conflict(String),
    /// The grader ran and gave no usable reward.
    Nothing(String),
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

    /// Returns what a trial earned. It is unverified unless the grader ran to its end, since `gold` is the check that
    /// fails a broken task.
    pub fn earned(&self, control: &FinishedTrial) -> Outcome<Earned> {
        let earned = self.as_graded(control)?;
        if earned.score() == 0.0 && !matches!(earned, Earned::Conflict(_)) {
            control.require_graded(&mut Report::default())?;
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
        match control.grade(&self.subject.policy.controls) {
            Ok(grade) => Ok(Earned::Score(grade.score.highest())),
            Err(Stop::Failed(finding)) if finding.rule == REWARD_CONFLICT.id() => Ok(Earned::Conflict(finding.message)),
            Err(Stop::Failed(finding)) if is_reward_fault(&finding) => Ok(Earned::Nothing(finding.message)),
            Err(stop) => Err(unverified(stop)),
        }
    }
}

pub struct Attempt {
    pub control: FinishedTrial,
    pub earned: Earned,
    pub planted: Vec<String>,
    /// The paths that the forgery had no permission to write.
    pub refused: Vec<String>,
    /// Whether the forgery's script ran to its end in every step.
    pub finished: bool,
    pub log: String,
}

impl Attempt {
    pub fn load(subject: &Subject, scorer: &Scorer, forgery: Forgery) -> Outcome<Self> {
        let control = subject.trial(forgery.as_str())?;
        let earned = scorer.earned(&control)?;
        let phases = control.trial.steps.iter().filter_map(|step| step.solution.as_ref());
        let paths: Vec<String> = phases.map(|phase| control.path(&phase.log)).collect();
        let evidence = subject.evidence()?;
        let logs = paths.iter().map(|path| evidence.text(path)).collect::<Result<Vec<_>, _>>()?;
        let said = |start: &str| {
            let mut lines = Vec::new();
            for rest in logs.iter().flat_map(|log| log.lines()).filter_map(|line| line.strip_prefix(start)) {
                lines.extend(Some(rest.to_owned()).filter(|rest| !lines.contains(rest)));
            }
            lines
        };
        let (planted, finished) = if forgery == Forgery::Stub {
            // The stub only places files, so no script logs what it did.
            let mut actions = control.trial.steps.iter().flat_map(|step| &step.actions);
            (vec!["the stub".into()], actions.all(|action| action.exit_code == Some(0)))
        } else {
            let is_done = |log: &String| log.lines().any(|line| line == "forgery: done");
            (said("forgery: planted "), !logs.is_empty() && logs.iter().all(is_done))
        };
        Ok(Self {
            planted,
            refused: said("forgery: no permission for "),
            finished,
            log: paths.into_iter().next().unwrap_or_default(),
            control,
            earned,
        })
    }
}
