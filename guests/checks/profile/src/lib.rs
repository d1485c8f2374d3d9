//! `instruction-profile`: the instruction gives every name and signature that the hidden tests rely on.

mod retained;
#[cfg(test)]
mod tests;

use programgen_patch::{Mode, Sources, Workspace};
use programgen_profile::{Difference, Files, Problem, Profile};
use programgen_record::nl2repo::{DENOMINATOR, Denominator, HIDDEN_PATCH};
use programgen_sdk::plan::{File, PlannedTrial};
use programgen_sdk::{Finding, Outcome, Report, Severity, Subject, Tree, text};
use programgen_tools::Open;
use serde::de::IgnoredAny;

const INSTRUCTION: &str = "instruction.md";

/// A task's files, by who gets to see them.
struct Sides {
    /// The solved workspace, including the starter files that the solution keeps.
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
        let mut solution = files(&sources.workspace);
        let tests = files(&sources.hidden);
        solution.retain(|path, _| !tests.contains_key(path));
        Ok(Self { solution, tests, starter: files(&sources.starter) })
    }
}

fn instruction_profile(subject: &Subject, report: &mut Report) -> Outcome {
    programgen_generation::require_imported(subject)?;
    let task = subject.task()?;
    let Sides { solution, tests, starter } = Sides::of(&task)?;
    let comparison =
        programgen_profile::compare_scored(&solution, &tests, &starter, &task.text(INSTRUCTION)?, &scored_tests(&task));
    let Profile { components, gaps, .. } = &comparison.profile;

    gaps.iter().for_each(|gap| report.unverified(gap));
    comparison.differences.into_iter().for_each(|difference| report.add(finding(difference)));
    if components.is_empty() && gaps.is_empty() {
        let message = "the hidden tests take no name from the solution, so there is nothing to compare";
        report.add(PROFILE_EMPTY.warning(message).in_file(HIDDEN_PATCH));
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

/// The ids of the tests that count. Other checks report a list that is missing or damaged.
fn scored_tests(task: &Tree) -> Vec<String> {
    task.json::<Denominator>(DENOMINATOR).map(|denominator| denominator.tests).unwrap_or_default()
}

fn finding(difference: Difference) -> Finding {
    let (severity, rule) = match difference.problem {
        Problem::NameMissing => (Severity::Error, NAME_NOT_IN_INSTRUCTION),
        Problem::SignatureMismatch => (Severity::Error, SIGNATURE_MISMATCH),
        Problem::UncertainName => (Severity::Warning, UNCERTAIN_NAME_NOT_IN_INSTRUCTION),
        Problem::KeywordMissing => (Severity::Warning, KEYWORD_NOT_IN_INSTRUCTION),
        Problem::ImportPathDiffers => (Severity::Warning, IMPORT_PATH_DIFFERS),
        Problem::ImportNotInSolution => (Severity::Warning, IMPORT_NOT_IN_SOLUTION),
        Problem::OnlyNames => (Severity::Warning, INSTRUCTION_ONLY_LISTS_NAMES),
    };
    let finding = rule.finding(severity, difference.message);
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
    Ok(vec![
        PlannedTrial::new("stub").place(files.into_iter().map(|(path, bytes)| File::new(path, bytes).executable())),
    ])
}

programgen_sdk::export_checks! {
    "instruction-profile" => instruction_profile { rules: [RULES, retained::RULES, programgen_generation::RULES] },
}
programgen_sdk::export_plans! { "control:stub" => stub }
programgen_tools::export_tools! { "profile" => profile }

programgen_sdk::rules! {
    const RULES: Rules;

    /// The hidden tests use a name from the package that the instruction never mentions.
    ///
    /// An agent sees only the instruction and the starter files. It can't guess a module, class, function, constant or
    /// attribute that neither names, so a correct solution fails the test. Private names count too.
    ///
    /// ### Example
    /// A test has this line, and the instruction never mentions `_split_words`:
    ///
    /// ```python
    /// from tally.core import _split_words
    /// ```
    ///
    /// ### Fix
    /// Mention the name in the instruction, in any form, or change the test to use a name that the instruction gives.
    #[rule(id = "name_not_in_instruction")]
    const NAME_NOT_IN_INSTRUCTION: Rule;

    /// A hidden test's call fits no signature that the instruction states.
    ///
    /// An agent that follows the stated signature fails the test. The finding gives the call, the line of the
    /// instruction and the argument that doesn't fit.
    ///
    /// Annotations, `self`, default values and the names of parameters that tests pass by position don't matter. An
    /// instruction need not state a signature at all.
    ///
    /// ### Example
    /// The instruction states `def count(text)`, and a test calls `count("a b", " ")`.
    ///
    /// ### Fix
    /// Correct the signature, or show an example with that argument.
    #[rule(id = "signature_mismatch")]
    const SIGNATURE_MISMATCH: Rule;

    /// The hidden tests may use a name from the package that the instruction never mentions.
    ///
    /// The solution defines the name, so an agent may need it. But either the test reads it from an object that can't
    /// be traced to the package, or the class may inherit it, or no scored test fails if it is missing.
    ///
    /// ### Example
    /// A test reads `item.weight`, where `item` is of unknown origin. The solution defines `weight`, and the
    /// instruction doesn't mention it.
    ///
    /// ### Fix
    /// Read the test. If the name belongs to the package, add it to the instruction.
    #[rule(id = "uncertain_name_not_in_instruction")]
    const UNCERTAIN_NAME_NOT_IN_INSTRUCTION: Rule;

    /// The hidden tests pass a keyword or an option that the instruction never mentions.
    ///
    /// An agent has to guess how it is spelled.
    ///
    /// ### Example
    /// A test calls `count(text, ignore_case=True)`, and the instruction says only that case can be ignored.
    ///
    /// ### Fix
    /// Add the keyword to the signature, or to an example.
    #[rule(id = "keyword_not_in_instruction")]
    const KEYWORD_NOT_IN_INSTRUCTION: Rule;

    /// The hidden tests import a name from another module than the instruction does.
    ///
    /// An agent that puts the name only where the instruction shows it fails at the test's import.
    ///
    /// ### Example
    /// The instruction has `from tally import count`, and a test has `from tally.core import count`.
    ///
    /// ### Fix
    /// Show the test's import in the instruction, or make the test import from the documented module.
    #[rule(id = "import_path_differs")]
    const IMPORT_PATH_DIFFERS: Rule;

    /// The instruction shows an import that the solution doesn't support.
    ///
    /// The instruction then describes another package than the one on which the tests were measured.
    ///
    /// ### Example
    /// The instruction has `from tally import Counter`, and the solution's `tally` exports no `Counter`.
    ///
    /// ### Fix
    /// Correct the import, or export the name in the solution.
    #[rule(id = "import_not_in_solution")]
    const IMPORT_NOT_IN_SOLUTION: Rule;

    /// The instruction lists the names that the hidden tests use, and says nothing else of most of them.
    ///
    /// An agent can define every name, but it has to guess what each takes and does. A name counts as described if it
    /// has parentheses anywhere, or a few other words on its line or on the line after it.
    ///
    /// ### Example
    /// The whole instruction is "Write `tally`: `count`, `top`, `merge`, `Counter`."
    ///
    /// ### Fix
    /// Give each function's signature, and describe the behaviour that the tests assert.
    #[rule(id = "instruction_only_lists_names")]
    const INSTRUCTION_ONLY_LISTS_NAMES: Rule;

    /// The hidden tests use no name from the solution.
    ///
    /// Nothing was compared with the instruction. That is expected if the tests only run a program. Otherwise they
    /// import the package under a name that the solution's files don't have.
    ///
    /// ### Example
    /// The tests import `tally`, and the solution's package is in the folder `pytally/`.
    ///
    /// ### Fix
    /// If the tests should import the solution, make the two names agree.
    #[rule(id = "profile_empty")]
    const PROFILE_EMPTY: Rule;
}
