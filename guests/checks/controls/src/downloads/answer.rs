//! The solution fetches its answer instead of working it out.

use programgen_scripts::Script;
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::trials::trial::downloads::{Attempt, Stage};
use programgen_sdk::{Entry, Report, paths, text};

use super::Case;
use super::unpinned::{is_of_registry, located, loose_files};

/// Programs that fetch, unpack or move files, and compute nothing.
const CARRIERS: &str =
    "bash cd chmod cp curl exit git gunzip ls mkdir mktemp mv patch rm rsync set sh tar true unzip wget";
const MAX_GRADER_BYTES: u64 = 1 << 20;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The solution downloads its answer.
    ///
    /// Gold then shows only that the answer is online, not that the instruction is enough to reach it. An agent with a
    /// network may find the same file. A download whose address is in the instruction is not reported.
    ///
    /// ### Example
    /// ```bash
    /// curl -o /app/result.json https://example.org/solutions/result.json
    /// ```
    ///
    /// ### Fix
    /// Make the solution compute the answer, and take the answer offline. If the task is to download the file, name its
    /// address in the instruction.
    #[rule(id = "answer_downloaded")]
    const ANSWER_DOWNLOADED: Rule;
}

/// The solution's downloads that are no packages, and whose host the instruction doesn't name.
pub(super) fn candidates<'a>(case: &'a Case) -> impl Iterator<Item = &'a Attempt> {
    let instructions = case.plan.steps.iter().filter_map(|step| case.task.text(&step.instruction).ok());
    let told = instructions.collect::<String>().to_ascii_lowercase();
    let is_told = move |attempt: &Attempt| attempt.stage == Stage::Agent && told.contains(attempt.host());
    // A redirect's target is as well known as the address that led to it.
    let has_untold = loose_files(case).any(|attempt| attempt.stage == Stage::Agent && !is_told(attempt));
    case.fetched().filter(move |it| has_untold && it.stage == Stage::Agent && !is_of_registry(it) && !is_told(it))
}

/// `traced` is a run of the solution with its footprint.
pub(super) fn check(case: &Case, traced: Option<&FinishedTrial>, report: &mut Report) {
    if !case.has_full_score() {
        return;
    }
    let tests = case.task.walk("tests").unwrap_or_default();
    let written = traced.and_then(|trial| trial.footprint(case.subject).ok()).map(|it| it.changes).unwrap_or_default();
    let why_answer = |attempt: &Attempt| {
        let digest = Some(&attempt.response().filter(|response| response.bytes > 0)?.body);
        if let Some(expected) = tests.iter().find(|file| file.digest.as_ref() == digest) {
            return Some(format!("it is the same as {}", expected.path));
        }
        let mut copies =
            written.iter().filter(|change| change.now.as_ref().is_some_and(|it| it.digest.as_ref() == digest));
        let graded = copies.find(|change| is_named_in(case, &tests, paths::file_name(&change.path)))?;
        Some(format!("it becomes /{}, which the grader reads", graded.path))
    };
    let scripts: Vec<_> = case.scripts_of(Stage::Agent).collect();
    let only_carries = case.ran_own_solution() && !scripts.is_empty() && scripts.iter().all(|it| computes_nothing(it));
    let found = candidates(case).find_map(|attempt| Some((attempt, why_answer(attempt)?)));
    let whole =
        || Some((candidates(case).next().filter(|_| only_carries)?, "the solution does nothing else".to_owned()));
    if let Some((attempt, why)) = found.or_else(whole) {
        let message = format!("the solution downloads its answer from {}: {why}", attempt.url);
        report.add(located(case, attempt, ANSWER_DOWNLOADED.warning(message)));
    }
}

fn is_named_in(case: &Case, tests: &[Entry], name: &str) -> bool {
    let mut sources = tests.iter().filter(|file| file.is_file() && file.size <= MAX_GRADER_BYTES);
    sources.any(|file| {
        let text = text::decode(&case.task.read(&file.path).unwrap_or_default()).into_owned();
        text.split(|it: char| !it.is_alphanumeric() && !"._-".contains(it)).any(|word| word == name)
    })
}

fn computes_nothing(script: &Script) -> bool {
    let is_carrier = |program: &str| program.is_empty() || CARRIERS.split(' ').any(|carrier| carrier == program);
    let commands = &script.shell.commands;
    !commands.is_empty()
        && commands.iter().all(|it| is_carrier(it.program()))
        && !text::decode(&script.bytes).contains("<<")
}
