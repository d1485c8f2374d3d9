//! `instruction-profile`: the instruction gives every name and signature that the hidden tests rely on.

mod retained;
#[cfg(test)]
mod tests;

use programgen_patch::{Mode, Sources, Workspace};
use programgen_profile::{Difference, Files, Problem, Profile};
use programgen_record::nl2repo::HIDDEN_PATCH;
use programgen_sdk::plan::{File, PlannedTrial};
use programgen_sdk::{Finding, Outcome, Report, Severity, Subject, Tree, text};
use programgen_tools::Open;
use serde::de::IgnoredAny;

const INSTRUCTION: &str = "instruction.md";

/// A task's files, by who gets to see them.
struct Sides {
    /// The solved workspace, so with the starter files that the solution keeps.
    solution: Files,
    tests: Files,
    starter: Files,
}

impl Sides {
    fn of(task: &Tree) -> Outcome<Self> {
        let files = |workspace: &Workspace| -> Files {
            let files = workspace.files.iter().filter(|(_, file)| file.mode != Mode::Link);
            files.map(|(path, file)| (path.clone(), file.bytes.to_vec())).collect()
        };
        let sources = Sources::of(task)?;
        let (mut solution, tests) = (files(&sources.workspace), files(&sources.hidden));
        solution.retain(|path, _| !tests.contains_key(path));
        Ok(Self { solution, tests, starter: files(&sources.starter) })
    }
}

fn instruction_profile(subject: &Subject, report: &mut Report) -> Outcome {
    programgen_generation::require_imported(subject)?;
    let task = subject.task()?;
    let Sides { solution, tests, starter } = Sides::of(&task)?;
    let comparison = programgen_profile::compare(&solution, &tests, &starter, &task.text(INSTRUCTION)?);
    let Profile { components, gaps, .. } = &comparison.profile;

    gaps.iter().for_each(|gap| report.unverified(gap));
    comparison.differences.into_iter().for_each(|difference| report.add(finding(difference)));
    if components.is_empty() && gaps.is_empty() {
        let message = "the hidden tests take no name from the solution, so there is nothing to compare";
        report.add(Finding::warning("profile_empty", message).in_file(HIDDEN_PATCH));
    }
    let certain = components.iter().filter(|component| component.certain).count();
    report.metric("components", components.len());
    report.metric("certain", certain);
    report.metric("signatures", components.iter().filter(|component| component.signature.is_some()).count());
    report.metric("stated_signatures", comparison.stated_signatures);

    retained::compare(subject, &comparison.profile, report)?;
    Ok(format!(
        "the instruction covers the {} that the hidden tests use, and their calls fit its {}",
        text::count(certain, "name"),
        text::count(comparison.stated_signatures, "signature"),
    ))
}

fn finding(difference: Difference) -> Finding {
    let (severity, rule) = match difference.problem {
        Problem::NameMissing => (Severity::Error, "name_not_in_instruction"),
        Problem::SignatureMismatch => (Severity::Error, "signature_mismatch"),
        Problem::UncertainName => (Severity::Warning, "uncertain_name_not_in_instruction"),
        Problem::KeywordMissing => (Severity::Warning, "keyword_not_in_instruction"),
        Problem::ImportPathDiffers => (Severity::Warning, "import_path_differs"),
        Problem::ImportNotInSolution => (Severity::Warning, "import_not_in_solution"),
    };
    let finding = Finding::new(severity, rule, difference.message);
    match difference.test {
        Some(place) => finding.in_file(format!("{HIDDEN_PATCH}!/{}", place.file)).at_line(place.line),
        None => Finding { line: difference.instruction_line, ..finding.in_file(INSTRUCTION) },
    }
}

fn profile(open: Open, _: IgnoredAny) -> Outcome<Profile> {
    let sides = Sides::of(&open("task")?)?;
    Ok(programgen_profile::profile(&sides.solution, &sides.tests))
}

fn stub(subject: &Subject, _round: u32) -> Outcome<Vec<PlannedTrial>> {
    let sides = Sides::of(&subject.task()?)?;
    let files = programgen_profile::stub(&sides.solution, &sides.tests);
    Ok(vec![PlannedTrial::new("stub").place(files.into_iter().map(|(path, text)| File::new(path, text).executable()))])
}

programgen_sdk::export_checks! { "instruction-profile" => instruction_profile }
programgen_sdk::export_plans! { "control:stub" => stub }
programgen_tools::export_tools! { "profile" => profile }
