//! `instruction-match`: what the grader demands is stated in the instruction, or is found in what the agent is given.

mod demands;
mod given_files;
mod grader;
mod libraries;
mod names;
mod places;
mod promises;
mod respelling;
#[cfg(test)]
mod tests;
mod told;
mod unstated_paths;
mod words;

use programgen_inquiry::rounds::{self, Halt, Progress};
use programgen_inquiry::{Given, Survey};
use programgen_sdk::{Report, Subject, text};

use crate::grader::Grader;
use crate::told::Told;

programgen_sdk::export_checks! {
    "instruction-match" => check {
        rules: [unstated_paths::RULES, names::RULES, promises::RULES, respelling::RULES, libraries::RULES],
    },
}
programgen_sdk::export_plans! { "instruction-match" => |subject, _| rounds::plan(inquire, subject) }

/// The two sides that are compared, and the solution's scripts.
struct Case<'a> {
    subject: &'a Subject,
    given: &'a Given,
    told: Told<'a>,
    grader: Grader,
    /// The text of the task's own solutions. Empty if it has none.
    solution: String,
}

fn check(subject: &Subject, report: &mut Report) -> programgen_sdk::Outcome {
    rounds::judge(inquire, subject, report)
}

fn inquire(subject: &Subject, report: &mut Report) -> Progress {
    let given = Given::of(subject)?;
    let survey = match Survey::take(subject, &given) {
        Ok(survey) => Ok(survey),
        Err(Halt::Stop(stop)) => Err(stop),
        Err(awaits) => return Err(awaits),
    };
    let solution: Vec<_> = given.solution_texts()?.into_iter().map(|(_, text)| text).collect();
    let case = Case {
        subject,
        given: &given,
        told: Told::new(subject.task()?, &given),
        grader: Grader::read(given.grader_texts()?),
        solution: solution.join("\n"),
    };

    if let Ok(survey) = &survey {
        let parts = [unstated_paths::judge_graded, respelling::judge, libraries::judge];
        let mut awaited = Vec::new();
        for part in parts {
            match part(&case, survey, report) {
                Ok(()) => {}
                Err(Halt::Stop(stop)) => report.stop(stop),
                Err(Halt::Awaits(trials)) => awaited.extend(trials),
            }
        }
        if !awaited.is_empty() {
            return Err(Halt::Awaits(awaited));
        }
    }
    unstated_paths::judge_grader(&case, survey.as_ref().ok(), report);
    names::judge(&case, survey.as_ref().ok(), report)?;
    promises::judge(&case, survey.is_ok(), report)?;

    let graded = survey?.graded().count();
    report.metric("graded_files", graded);
    Ok(format!("the grader and {} were compared with what the agent is told", text::count(graded, "graded file")))
}
