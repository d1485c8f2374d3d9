//! `downloads`: what the task fetches at trial time, and whether it may and should.

mod answer;
mod forbidden;
mod listing;
mod outage;
pub mod pins;
mod unpinned;

use programgen_harbor::Plan;
use programgen_inquiry::harbor_plan;
use programgen_scripts::{Phase, Script, downloads, trial_scripts};
use programgen_sdk::plan::{PlannedTrial, Privilege};
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::trials::trial::Cause;
use programgen_sdk::trials::trial::downloads::{Attempt, Stage};
use programgen_sdk::{Outcome, Report, Rules, Stop, Subject, Tree};
use programgen_tools::Open;

pub use self::unpinned::UNPINNED_DOWNLOAD;
use crate::load;
use crate::offline::blame_network;

pub const RULES: Rules = Rules::All(&[listing::RULES, forbidden::RULES, unpinned::RULES, answer::RULES, outage::RULES]);

/// The trial in which the grader's downloads fail. Its footprint also shows where the solution's downloads end up.
const OUTAGE_TRIAL: &str = "outage";

/// The task's scripts, and the control that shows the most: gold, or the dummy if there is no solution.
struct Case<'a> {
    subject: &'a Subject,
    task: Tree,
    plan: Plan,
    scripts: Vec<Script>,
    control: FinishedTrial,
    has_solution: bool,
}

impl<'a> Case<'a> {
    fn of(subject: &'a Subject) -> Outcome<Self> {
        let gold = load(subject, "gold")?;
        let has_solution = gold.trial.stopped.as_ref().is_none_or(|stopped| stopped.cause != Cause::NoSolution);
        let control = if has_solution { gold } else { load(subject, "dummy")? };
        if let Some(stopped) = control.trial.stopped.as_ref().filter(|_| control.downloads().is_empty()) {
            return Err(Stop::unverified(&stopped.message));
        }
        let task = subject.task()?;
        let (plan, mut scripts) = read_scripts(&task)?;
        scripts.retain(|script| script.phase != Phase::Solution || subject.options.solution.is_none());
        Ok(Self { subject, task, plan, scripts, control, has_solution })
    }

    fn has_full_score(&self) -> bool {
        let policy = &self.subject.policy.controls;
        self.has_solution && self.control.grade(policy).is_ok_and(|grade| grade.score.lowest() >= policy.min_gold)
    }

    fn ran_own_solution(&self) -> bool {
        let options = &self.subject.options;
        self.has_solution && options.solution.is_none() && options.outside_solution.is_none()
    }

    /// The requests that got a body or a redirect.
    fn fetched(&self) -> impl Iterator<Item = &Attempt> {
        self.control.downloads().iter().filter(|it| it.response().is_some_and(|response| response.status < 400))
    }

    fn scripts_of(&self, stage: Stage) -> impl Iterator<Item = &Script> {
        self.scripts.iter().filter(move |script| stage_of(script.phase) == stage)
    }

    fn needs_outage_trial(&self) -> bool {
        let shows_something = if self.has_solution { self.has_full_score() } else { tests_ran(&self.control) };
        shows_something
            && (self.fetched().any(|it| it.stage == Stage::Verifier) || answer::candidates(self).next().is_some())
    }
}

pub fn plan(subject: &Subject, round: u32) -> Outcome<Vec<PlannedTrial>> {
    let Some(case) = (round == 0).then(|| Case::of(subject).ok()).flatten().filter(Case::needs_outage_trial) else {
        return Ok(Vec::new());
    };
    let mut trial = PlannedTrial::new(OUTAGE_TRIAL).fresh().with_privilege(Privilege::GraderOffline);
    trial.footprint = answer::candidates(&case).next().is_some();
    Ok(vec![if case.has_solution { trial.solution() } else { trial }])
}

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let case = Case::of(subject)?;
    let summary = listing::list(&case, report);
    forbidden::check(&case, report);
    unpinned::check(&case, report);
    let outage = case.needs_outage_trial().then(|| subject.trial(OUTAGE_TRIAL)).transpose()?;
    answer::check(&case, outage.as_ref(), report);
    if let Some(outage) = &outage {
        outage::check(&case, outage, report)?;
    }
    // `gold` and `dummy` report the lines that show a failed download.
    if !case.has_full_score() && (case.has_solution || !tests_ran(&case.control)) {
        blame_network(subject, &case.control, &mut Report::default()).map_or(Ok(()), Err)?;
    }
    Ok(summary)
}

/// A tool that lists the stages in which the task's scripts are seen to download.
pub fn stages(open: Open, _: ()) -> Outcome<Vec<Stage>> {
    let (_, scripts) = read_scripts(&open("task")?)?;
    // A download behind a test such as `command -v` may well never run.
    let downloads = scripts.iter().flat_map(downloads::in_script).filter(|download| download.probe.is_none());
    Ok(downloads.map(|download| stage_of(download.phase)).collect())
}

fn read_scripts(task: &Tree) -> Outcome<(Plan, Vec<Script>)> {
    let plan = harbor_plan(task)?;
    let scripts = trial_scripts(task, &plan)?;
    Ok((plan, scripts))
}

fn stage_of(phase: Phase) -> Stage {
    match phase {
        Phase::Setup => Stage::Environment,
        Phase::Solution => Stage::Agent,
        Phase::Verifier => Stage::Verifier,
    }
}

fn tests_ran(trial: &FinishedTrial) -> bool {
    trial.tests(&trial.trial.steps).unwrap_or_default().iter().any(|tests| tests.ran() > 0)
}
