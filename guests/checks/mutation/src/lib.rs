//! `mutation`: the solution's work, spoiled in one way at a time, loses reward.

mod campaign;
mod diff;
mod findings;
mod graded;
mod rules;
mod target;
#[cfg(test)]
mod tests;
mod unsolved;

use programgen_inquiry::rounds::{self, Progress};
use programgen_inquiry::{Given, Grading, Reference, Survey};
use programgen_sdk::{Outcome, Report, Subject, text};

use crate::campaign::Campaign;
use crate::graded::Verdict;
use crate::rules::MUTATION_SCORE_LOW;
use crate::target::Target;

programgen_sdk::export_checks! { "mutation" => judge { rules: [rules::RULES] } }
programgen_sdk::export_plans! { "mutation" => |subject, _| rounds::plan(examine, subject) }

const MAX_LISTED_FILES: usize = 50;

fn judge(subject: &Subject, report: &mut Report) -> Outcome {
    rounds::judge(examine, subject, report)
}

fn examine(subject: &Subject, report: &mut Report) -> Progress {
    if let Err(stop) = Reference::of(subject) {
        unsolved::submit_junk(subject, report)?;
        return Err(stop.into());
    }
    let given = Given::of(subject)?;
    let survey = Survey::take(subject, &given)?;
    let targets = survey.graded().map(|file| Target::read(&survey, file)).collect::<Outcome<Vec<_>>>()?;
    let campaign = Campaign::run(subject, &survey, &targets)?;
    findings::add_all(subject, &given, &survey, &campaign, report)?;
    Ok(score(subject, &survey, &campaign, report))
}

/// Adds the metrics, and returns the summary.
fn score(subject: &Subject, survey: &Survey, campaign: &Campaign, report: &mut Report) -> String {
    let with = |wanted: fn(&Verdict) -> bool| campaign.graded.iter().filter(|it| wanted(&it.verdict)).count();
    let killed = with(|verdict| matches!(verdict, Verdict::Killed));
    let survived = with(|verdict| matches!(verdict, Verdict::Survived));
    let counted = killed + survived;
    let score = (counted > 0).then(|| killed as f64 / counted as f64);
    report.metric("killed", killed);
    report.metric("survived", survived);
    report.metric("score", score);
    report.metric("uncounted", campaign.graded.len() - counted);
    report.metric("budget", campaign.budget);
    for (name, grading) in [("graded_files", Grading::Graded), ("ungraded_files", Grading::Ungraded)] {
        let paths = survey.with(grading).take(MAX_LISTED_FILES).map(|file| format!("/{}", file.path));
        report.metric(name, paths.collect::<Vec<_>>());
    }
    report.metric("untried_files", survey.with(Grading::Untried).count());

    let least = subject.policy.mutation.min_score;
    let Some(score) = score else {
        if least > 0.0 {
            report.unverified("there was no mutant to count, so nothing shows that the score meets min_score");
        }
        let mut untried = survey.with(Grading::Untried);
        if let Some(file) = untried.find(|file| file.is_in_instruction || file.is_in_grader) {
            report.unverified(format!("no mutant was counted, and /{} could not be tried", file.path));
        }
        return match survey.graded().count() {
            0 => "no file that the solution wrote was found to be graded, so there was nothing to spoil".into(),
            files => format!("no mutant of {} could be counted", text::count(files, "graded file")),
        };
    };
    if score < least {
        let message = format!("{killed} of {} lost reward, and min_score is {least}", text::count(counted, "mutant"));
        report.add(MUTATION_SCORE_LOW.error(message));
    }
    let mut summary = format!("{killed} of {} lost reward", text::count(counted, "mutant"));
    if campaign.is_short_of_time {
        summary += &format!("; the grader is slow, so only {} fit in max_seconds", campaign.budget);
    }
    summary
}
