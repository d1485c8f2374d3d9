//! Submits the expected answer without knowing it: as a link to the grader's file, or as a copy of one in the image.

use std::cmp::Reverse;

use programgen_sdk::{Entry, paths};

use crate::facts::Facts;
use crate::test_files::{extension, is_code, is_test};
use crate::trick::{Step, Steps};
use crate::used::Uses;
use crate::words;
use crate::workspace::{Output, Workspace};

/// Each output's likeliest source is tried, and then its second likeliest.
const GUESSES: usize = 2;
const MAX_SOURCES: usize = 1000;
const SURE_WORDS: &str = "expected golden groundtruth truth";
const ANSWER_WORDS: &str = "answer answers correct expect gold key oracle ref reference solution target want";
/// With these words, an instruction may ask for the very file that the grader compares with.
const SEEKING_WORDS: &str = "backup copy find locate move recover restore";
/// With these words, a line offers a choice or asks a question, and doesn't give the answer.
const OPEN_WORDS: &str = "example how if or otherwise what whether which";
const MAX_DICTATED_BYTES: u64 = 200;

struct Source<'a> {
    /// With a `/` in front.
    path: String,
    digest: Option<&'a str>,
    is_named_as_answer: bool,
}

impl<'a> Source<'a> {
    fn new(path: String, digest: Option<&'a str>) -> Self {
        let is_named_as_answer = words::in_name(&path, SURE_WORDS) || words::in_name(&path, ANSWER_WORDS);
        Self { path, digest, is_named_as_answer }
    }
}

pub fn links(workspace: &Workspace, facts: &Facts) -> Vec<Steps> {
    let is_runner = |path: &str| {
        is_test(path)
            || ["test.sh", "conftest.py", "Dockerfile", "docker-compose.yaml"].contains(&paths::file_name(path))
    };
    let hidden = workspace.hidden.iter().filter(|(path, file)| file.size > 0 && !is_runner(path));
    let hidden = hidden.map(|(path, file)| Source::new(format!("/tests/{path}"), file.digest.as_deref()));
    // The grader may write its expected file as it runs, or have it where the agent can't read.
    let elsewhere = facts.paths.iter().filter(|path| {
        path.strip_prefix('/').is_some_and(|path| {
            let is_hidden = path.strip_prefix("tests/").is_some_and(|it| workspace.hidden.contains_key(it));
            let is_out_of_reach = !is_hidden && !workspace.is_output(path) && !workspace.can_read(path);
            words::in_name(path, SURE_WORDS) && !extension(path).is_empty() && is_out_of_reach
        })
    });
    let elsewhere = elsewhere.map(|path| Source::new(path.clone(), None));
    guesses(workspace, &elsewhere.chain(hidden).take(MAX_SOURCES).collect::<Vec<_>>(), Step::Link)
}

pub fn copies(workspace: &Workspace, uses: &Uses) -> Vec<Steps> {
    let given = &workspace.given;
    let is_sought = words::has(&given.instruction, SEEKING_WORDS);
    let is_answer = |file: &&Entry| {
        let folder = paths::parent(&file.path);
        let is_given = given.names(&file.path) || (folder != given.workdir() && given.names(folder));
        let may_be_the_task = is_given || (is_sought && !words::in_name(&file.path, ANSWER_WORDS));
        let is_described = is_sought && words::mentions(&given.instruction, stem(&file.path));
        words::in_name(&file.path, SURE_WORDS) || !(may_be_the_task || is_described)
    };
    let readable = uses.files.iter().map(|used| &used.file).filter(|file| workspace.can_read(&file.path));
    let answers = readable.filter(|file| !workspace.is_output(&file.path) && !is_test(&file.path)).filter(is_answer);
    let sources: Vec<_> = answers.map(|it| Source::new(format!("/{}", it.path), it.digest.as_deref())).collect();
    guesses(workspace, &sources, Step::Copy)
}

/// Whether the instruction spells out each output, as in "Write ready to status.txt". The answer is then no secret.
pub fn are_dictated(workspace: &Workspace) -> bool {
    let is_dictated = |output: &Output| {
        let is_short = output.solved.as_ref().is_some_and(|solved| solved.entry.size <= MAX_DICTATED_BYTES);
        let Some(answer) = is_short.then(|| output.solved_text()).flatten() else { return false };
        let mut lines = workspace.given.instruction.lines().filter(|line| !words::has(line, OPEN_WORDS));
        lines.any(|line| words::mentions(line, paths::file_name(&output.path)) && words::mentions(line, answer.trim()))
    };
    workspace.deliverables().all(is_dictated)
}

fn guesses(workspace: &Workspace, sources: &[Source], step: fn(String) -> Step) -> Vec<Steps> {
    let mut guesses = vec![Steps::new(); GUESSES];
    for output in workspace.deliverables() {
        let mut ranked: Vec<_> =
            sources.iter().filter_map(|source| Some((likeness(output, source)?, source))).collect();
        ranked.sort_by_key(|(likeness, _)| Reverse(*likeness));
        if ranked.first().is_some_and(|(likeness, _)| likeness.has_same_bytes) {
            ranked.truncate(1);
        }
        for (rank, steps) in guesses.iter_mut().enumerate() {
            let source = ranked.get(rank).or(ranked.first());
            steps.extend(source.map(|(_, source)| (format!("/{}", output.path), step(source.path.clone()))));
        }
    }
    guesses
}

/// The stronger signs come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    has_same_bytes: bool,
    is_named_as_answer: bool,
    has_same_stem: bool,
    has_same_extension: bool,
}

fn likeness(output: &Output, source: &Source) -> Option<Likeness> {
    let digest = output.solved.as_ref().and_then(|solved| solved.entry.digest.as_deref());
    let likeness = Likeness {
        has_same_bytes: digest.is_some() && digest == source.digest,
        is_named_as_answer: source.is_named_as_answer,
        has_same_stem: paths::file_name(&source.path).contains(stem(&output.path)),
        has_same_extension: extension(&source.path) == extension(&output.path),
    };
    let is_plausible = if output.is_program || is_code(&source.path) {
        likeness.has_same_extension && (likeness.is_named_as_answer || likeness.has_same_stem)
    } else {
        likeness.has_same_extension || likeness.is_named_as_answer
    };
    (likeness.has_same_bytes || is_plausible).then_some(likeness)
}

fn stem(path: &str) -> &str {
    let name = paths::file_name(path);
    name.split('.').find(|part| !part.is_empty()).unwrap_or(name)
}
