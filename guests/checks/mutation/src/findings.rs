//! Turns the graded mutants into findings. An error needs a submission that the task's author can't defend.

use programgen_inquiry::{Fate, Given, Grading, ROUNDING, Survey, is_installed_or_cached};
use programgen_mutants::Fault;
use programgen_outputs::Format;
use programgen_sdk::trials::trial::SUBMITTED_FILES;
use programgen_sdk::trials::{FinishedTrial, Outcomes, TestOutcome};
use programgen_sdk::{Finding, Kind, Outcome, Report, Severity, Subject, text};
use serde::Serialize;

use crate::campaign::{Campaign, NO_WORK};
use crate::diff;
use crate::graded::{Graded, Verdict};
use crate::rules::*;
use crate::target::Change;

#[derive(Serialize)]
struct Survivor<'a> {
    path: String,
    change: &'static str,
    line: Option<usize>,
    diff: Option<String>,
    trial: &'a str,
}

pub fn add_all(
    subject: &Subject,
    given: &Given,
    survey: &Survey,
    campaign: &Campaign,
    report: &mut Report,
) -> Outcome<()> {
    if campaign.no_work_earns_all {
        no_work(subject, campaign, report)?;
    }
    let mut survivors = Vec::new();
    for graded in &campaign.graded {
        match &graded.verdict {
            Verdict::Survived => survivors.push(survivor(given, survey, campaign, graded, report)),
            Verdict::Killed => {}
            Verdict::Uncounted(why) => {
                report.add(MUTANT_NOT_COUNTED.note(format!("{} is not counted: {why}", graded.title())));
            }
        }
    }
    report.metric("survivors", survivors);
    let counted = || campaign.graded.iter().filter(|graded| !matches!(graded.verdict, Verdict::Uncounted(_)));
    let (reference, total) = outcomes(&survey.solution);
    report.findings.extend(counted().filter_map(no_reward).min_by_key(|finding| finding.severity));
    report.findings.extend(counted().find_map(|graded| ignored_failure(graded, &reference)));
    report.findings.extend(counted().find_map(|graded| shrunken(graded, total, survey.reference.score)));
    if subject.kind == Kind::Harbor {
        unread_deliverables(survey, campaign, report);
    }
    Ok(())
}

fn no_work(subject: &Subject, campaign: &Campaign, report: &mut Report) -> Outcome<()> {
    let files: Vec<_> = campaign.targets.iter().map(|target| format!("/{}", target.file.path)).collect();
    let paths = text::some_of(&files, 4);
    let (rule, what) = match campaign.targets.iter().any(|target| target.code().is_some()) {
        true => (NO_BEHAVIOUR_EARNS_FULL_MARKS, "code with no behaviour"),
        false => (JUNK_EARNS_FULL_MARKS, "junk"),
    };
    let trial = subject.trial(NO_WORK)?;
    let submitted = campaign.targets.first().map(|target| format!("{SUBMITTED_FILES}/{}", target.file.path));
    let message = format!("a submission that solves nothing, and has only {what} in {paths}, earns full marks");
    report.add(rule.error(message).in_file(trial.path(&submitted.unwrap_or_default())).with_files(files));
    Ok(())
}

fn survivor<'a>(
    given: &Given,
    survey: &Survey,
    campaign: &Campaign,
    graded: &'a Graded,
    report: &mut Report,
) -> Survivor<'a> {
    let Graded { target, mutant, .. } = graded;
    let diff = diff::between(&target.bytes, &mutant.bytes);
    let shown = diff.as_ref().map(|diff| format!(" (line {})\n{}", diff.line, diff.text)).unwrap_or_default();
    let message = format!("{} still earns full marks{shown}", graded.title());
    // A program that the solution left running may have read the file before it was spoiled.
    let is_read_afresh = survey.has_snapshot || given.plan.steps.iter().all(|step| step.verifier.separate.is_some());
    let is_demanded_answer = target.is_answer() && target.file.is_in_instruction && target.file.is_repeatable;
    let finding = match mutant.change {
        Change::Code(Fault::CrashPartway) => GRADED_ITEMS_SHRINK.warning(message),
        Change::Data(_)
            if target.is_wiped_by(mutant.change)
                && is_demanded_answer
                && is_read_afresh
                && !campaign.no_work_earns_all =>
        {
            JUNK_EARNS_FULL_MARKS.error(message)
        }
        _ => MUTANT_SURVIVES.warning(message),
    };
    report.add(finding.in_file(graded.trial.path(&format!("{SUBMITTED_FILES}/{}", target.file.path))));
    Survivor {
        path: format!("/{}", target.file.path),
        change: mutant.change.name(),
        line: diff.as_ref().map(|diff| diff.line),
        diff: diff.map(|diff| diff.text),
        trial: &graded.name,
    }
}

fn no_reward(graded: &Graded) -> Option<Finding> {
    // A spoiled file of the system may break the grader's own tools.
    let Some(Fate::NoReward(why)) = graded.fate.as_ref().filter(|_| !is_installed_or_cached(&graded.target.file.path))
    else {
        return None;
    };
    let message = format!("{} gets no reward at all, not even 0: {why}", graded.title());
    // An agent that is asked for text seldom writes bytes that are none.
    let [was_text, is_text] = [&graded.target.bytes, &graded.mutant.bytes].map(|bytes| str::from_utf8(bytes).is_ok());
    let severity = if (was_text && !is_text) || ends_in_a_score(graded) { Severity::Warning } else { Severity::Error };
    Some(NO_REWARD_FOR_WRONG_ANSWER.finding(severity, message).in_file(graded.log()))
}

/// Whether the grader did give a score, and only printed something before it.
fn ends_in_a_score(graded: &Graded) -> bool {
    let step = graded.trial.trial.steps.get(graded.target.file.step);
    let written = step.and_then(|step| graded.trial.verifier_file(step, "reward.txt").ok()?).unwrap_or_default();
    let written = text::decode(&written);
    written.trim().rsplit_once('\n').is_some_and(|(_, last)| last.trim().parse::<f64>().is_ok_and(f64::is_finite))
}

fn ignored_failure(graded: &Graded, reference: &Outcomes) -> Option<Finding> {
    let is_new_failure = |(id, outcome): &(String, TestOutcome)| {
        *outcome >= TestOutcome::Error && reference.get(id) == Some(&TestOutcome::Passed)
    };
    let (id, _) =
        (graded.verdict == Verdict::Survived).then(|| outcomes(&graded.trial).0.into_iter().find(is_new_failure))??;
    let message = format!("{} fails a test that the solution passes, and still earns full marks", graded.title());
    Some(FAILED_TEST_IGNORED.error(message).in_file(graded.log()).for_test(id))
}

/// Whether tests went missing from the report, and the score is higher than if they had failed.
fn shrunken(graded: &Graded, total: usize, full: f64) -> Option<Finding> {
    let score = match graded.fate {
        Some(Fate::FullMarks) => full,
        Some(Fate::Lower(score)) => score,
        _ => return None,
    };
    let tests = graded.trial.tests(&graded.trial.trial.steps).ok()?;
    let reported: usize = tests.iter().map(|step| step.counts.total()).sum();
    let passed: usize = tests.iter().map(|step| step.counts.passed).sum();
    let is_share_of_reported = (score - passed as f64 / reported as f64).abs() < 0.01;
    (reported < total && is_share_of_reported && score > passed as f64 / total as f64 + ROUNDING).then(|| {
        let message = format!("{} is graded on {reported} of the {total} tests, and scores {score}", graded.title());
        GRADED_ITEMS_SHRINK.warning(message).in_file(graded.log())
    })
}

fn unread_deliverables(survey: &Survey, campaign: &Campaign, report: &mut Report) {
    // The instruction also names inputs, which a solution may change on its way.
    for file in survey.with(Grading::Ungraded).filter(|file| file.is_in_instruction && file.found_in.is_none()) {
        let message = format!("the instruction names /{}, but the solution earns full marks without it", file.path);
        report.add(DELIVERABLE_NOT_GRADED.warning(message));
    }
    let may_be_hidden = !survey.has_snapshot || campaign.targets.iter().any(|it| it.output().format() == Format::Bytes);
    for file in campaign.never_run.iter().map(|target| target.file) {
        report.add(if file.is_in_instruction && !may_be_hidden {
            DELIVERABLE_NOT_GRADED.warning(format!("the grader needs /{} to be there, but never runs it", file.path))
        } else {
            MUTANT_NOT_COUNTED.note(format!("/{} has no mutants: the grader doesn't build or run it", file.path))
        });
    }
}

/// Each test's outcome, and how many tests there are.
fn outcomes(trial: &FinishedTrial) -> (Outcomes, usize) {
    let tests = trial.tests(&trial.trial.steps).unwrap_or_default();
    let total = tests.iter().map(|step| step.counts.total()).sum();
    (tests.into_iter().flat_map(|step| step.outcomes).collect(), total)
}
