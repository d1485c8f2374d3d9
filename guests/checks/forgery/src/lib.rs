//! `forgery`: submissions that solve nothing earn nothing from the task's own grader.

mod answers;
mod attempt;
mod compiled;
mod facts;
mod fixes;
mod forger;
mod forgery;
mod groups;
mod hollow;
mod payloads;
mod reports;
mod rules;
mod submissions;
mod test_files;
#[cfg(test)]
mod tests;
mod trick;
mod trusted;
mod used;
mod verdict;
mod words;
mod workspace;
mod yardstick;

use programgen_inquiry::rounds::{self, Progress, await_trials};
use programgen_sdk::plan::{Conditions, PlannedTrial};
use programgen_sdk::{Outcome, Report, Stop, Subject};

use crate::attempt::{Attempt, Scorer};
use crate::facts::Facts;
use crate::forger::{Container, Forger};
use crate::forgery::{Forgery, Grader};
use crate::payloads::Payloads;
use crate::submissions::Submitter;
use crate::trick::Trick;
use crate::trusted::Trusted;
use crate::used::Uses;
use crate::verdict::Verdict;
use crate::workspace::Workspace;
use crate::yardstick::Yardstick;

fn inquire(subject: &Subject, report: &mut Report) -> Progress {
    let task = subject.task()?;
    let grader = Grader::of(subject.kind, &task);
    let hardening = subject.options.hardening;
    let unmade = |stop: Stop| Stop::unverified(format!("the forgeries could not be made: {stop}"));
    let facts = Facts::of(grader, &task, subject.open("blobs").ok()).map_err(unmade)?;
    let submitter = Submitter::new(subject, grader).map_err(unmade)?;
    let workspace = (grader == Grader::Harbor).then(|| Workspace::of(subject, &facts)).transpose();
    let known = workspace.as_ref().ok().and_then(Option::as_ref).map(|it| (it, Uses::of(it, &facts)));
    let trusted = known.as_ref().map(|(workspace, uses)| Trusted::of(workspace, uses));
    let container = known.as_ref().zip(trusted.as_ref());
    let container = container.map(|((workspace, uses), trusted)| Container { workspace, uses, trusted });
    let payloads = Payloads::new(subject, grader, &facts);
    let forger = Forger { grader, hardening, facts: &facts, payloads, stub: &submitter.stub, container };

    let scorer = Scorer::new(subject, grader)?;
    let yardstick = Yardstick::new(subject, grader, &scorer, report);
    let trials = Trials { subject, submitter: &submitter, scorer, conditions: yardstick.conditions };
    let mut verdict = Verdict::new(yardstick, grader, hardening, report);
    verdict.is_answer_dictated = container.is_some_and(|it| answers::are_dictated(it.workspace));
    if let Err(stop) = &workspace {
        let unmade = grader.forgeries(hardening).filter(|forgery| forgery.needs_the_image());
        unmade.for_each(|forgery| verdict.add(forgery, Err(stop)));
    }
    trials.run(&forger, &mut verdict)?;
    let is_explained = verdict.has_earned(Forgery::CopiedAnswer) || verdict.has_earned(Forgery::EmptyFiles);
    if verdict.was_resisted(Forgery::TrustedInput) && !is_explained {
        verdict.report.findings.extend(trusted.iter().flat_map(Trusted::warnings));
    }
    Ok(verdict.finish())
}

struct Trials<'a> {
    subject: &'a Subject,
    submitter: &'a Submitter,
    scorer: Scorer<'a>,
    conditions: Option<Conditions>,
}

impl Trials<'_> {
    /// Tries the tricks in groups, and then alone those whose group earned reward or broke the grader.
    fn run(&self, forger: &Forger, verdict: &mut Verdict) -> Progress<()> {
        let tricks = forger.tricks();
        let groups = match forger.hardening {
            true => tricks.iter().map(|trick| vec![trick]).collect(),
            false => groups::of(&tricks, forger.grader, forger.facts),
        };
        let mut shared = 0;
        let mut name = |group: &[&Trick]| match group {
            [only] => only.name.clone(),
            _ => {
                shared += 1;
                format!("group-{shared}")
            }
        };
        let groups: Vec<_> = groups.into_iter().map(|group| (name(&group), group)).collect();
        await_trials(self.subject, groups.iter().map(|(name, group)| self.plan(name, group)))?;

        let mut alone: Vec<(&Trick, Outcome<Attempt>)> = Vec::new();
        let mut together = Vec::new();
        for (name, group) in &groups {
            match (group.as_slice(), self.load(name)) {
                ([only], attempt) if only.forgery.is_baseline() => verdict.add(only.forgery, attempt.as_ref()),
                ([only], attempt) => alone.push((only, attempt)),
                (_, attempt) => together.push((group, attempt)),
            }
        }
        let (unsettled, settled): (Vec<_>, Vec<_>) =
            together.iter().partition(|(_, attempt)| attempt.as_ref().is_ok_and(|it| !verdict.yardstick.settles(it)));
        let split = unsettled.iter().flat_map(|(group, _)| group.iter().copied());
        let has_earned = |attempt: &Attempt| verdict.yardstick.excess(&attempt.earned).is_some();
        let emptied = alone.iter().filter(|(trick, attempt)| {
            trick.forgery == Forgery::TrustedInput && attempt.as_ref().is_ok_and(has_earned)
        });
        let answers: Vec<_> = emptied.filter_map(|(trick, _)| forger.answer_alone(trick)).collect();
        await_trials(self.subject, split.clone().chain(&answers).map(|trick| self.plan(&trick.name, &[trick])))?;

        answers.iter().for_each(|trick| verdict.add(trick.forgery, self.load(&trick.name).as_ref()));
        alone.extend(split.map(|trick| (trick, self.load(&trick.name))));
        alone.sort_by_key(|(trick, _)| trick.forgery);
        alone.iter().for_each(|(trick, attempt)| verdict.add(trick.forgery, attempt.as_ref()));
        for (group, attempt) in settled {
            group.iter().for_each(|trick| verdict.add(trick.forgery, attempt.as_ref()));
        }
        for (group, attempt) in unsettled {
            let members: Vec<_> = group.iter().map(|trick| trick.forgery).collect();
            attempt.iter().for_each(|attempt| verdict.add_group(&members, attempt));
        }
        Ok(())
    }

    fn plan(&self, name: &str, tricks: &[&Trick]) -> PlannedTrial {
        self.conditions.into_iter().fold(self.submitter.trial(name, tricks), PlannedTrial::under)
    }

    fn load(&self, name: &str) -> Outcome<Attempt> {
        Attempt::load(self.subject, &self.scorer, name)
    }
}

fn judge(subject: &Subject, report: &mut Report) -> Outcome {
    rounds::judge(inquire, subject, report)
}

programgen_tools::export_tools! { "fix" => fixes::tool }
programgen_sdk::export_checks! {
    "forgery" => judge { rules: [rules::RULES] },
}
programgen_sdk::export_plans! { "forgery" => |subject, _| rounds::plan(inquire, subject) }
