//! Paths that the instruction presents as existing, and that the agent doesn't have.

use std::collections::BTreeSet;

use programgen_inquiry::paths_named_in;
use programgen_sdk::{FileError, Outcome, Report, paths, text};

use crate::Case;
use crate::given_files::extension;
use crate::places::resolve;
use crate::unstated_paths::{HARNESS_FOLDERS, Made};
use crate::words::{self, has_any, has_word};

const MAX_PATHS: usize = 200;
const MAX_FINDINGS: usize = 20;
/// How many words before a path can say what it is.
const REACH: usize = 8;

/// Right after a path, these say that it exists.
const HOLDING: &[&str] =
    &["contains", "defines", "describes", "documents", "explains", "gives", "has", "holds", "lists", "specifies"];
/// Before a path, these say that it exists.
const FINDING: &[&str] = &[
    "available",
    "consult",
    "described",
    "documented",
    "existing",
    "find",
    "follow",
    "found",
    "given",
    "have",
    "input",
    "inputs",
    "load",
    "located",
    "provided",
    "read",
    "see",
    "there",
];
/// Before a path, these say that the agent makes it.
const MAKING: &[&str] = &[
    "add",
    "build",
    "clone",
    "compile",
    "copy",
    "create",
    "created",
    "download",
    "export",
    "generate",
    "generated",
    "implement",
    "install",
    "into",
    "make",
    "move",
    "output",
    "outputs",
    "place",
    "produce",
    "put",
    "save",
    "saved",
    "store",
    "write",
    "writes",
    "written",
];
/// In a sentence with one of these, a path is an example, a condition, an aim or an address.
const HEDGES: &[&str] = &[
    "after", "deleted", "e.g", "endpoint", "ensure", "example", "get", "grader", "http", "if", "lost", "may",
    "missing", "must", "no", "not", "once", "post", "remote", "removed", "should", "such as", "sure", "tests",
    "unless", "url", "verifier", "verify", "when", "will",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Exists,
    IsMade,
}

pub fn judge(case: &Case, solution_passes: bool, report: &mut Report) -> Outcome<()> {
    let (given, task) = (case.given, case.subject.task()?);
    if given.image.start_stopped.is_some() {
        return Ok(());
    }
    let mut promised = Vec::new();
    let mut to_be_made = BTreeSet::new();
    // The agent's files are known only as they are before the first step.
    let known =
        given.plan.steps.iter().enumerate().take_while(|(index, step)| *index == 0 || step.workdir_upload.is_none());
    for (_, step) in known {
        let instruction = task.text(&step.instruction)?;
        for (spelled, offset, role) in mentions(&instruction) {
            match role {
                Role::Exists => promised.push((spelled, &step.instruction, text::line_at(&instruction, offset))),
                Role::IsMade => drop(to_be_made.insert(spelled.trim_end_matches('/').to_owned())),
            }
        }
    }
    let mut seen = BTreeSet::new();
    promised.retain(|(spelled, ..)| {
        let is_made = to_be_made
            .iter()
            .any(|made| paths::below(made, spelled.trim_end_matches('/')).is_some() && !is_given(case, made));
        seen.insert(spelled.clone())
            && !is_made
            && !is_given(case, spelled)
            && !may_appear(case, spelled, solution_passes)
    });
    if promised.is_empty() {
        return Ok(());
    }
    let made = Made::by(case, None);
    promised.retain(|(spelled, ..)| resolve(given, spelled).is_some_and(|path| !made.has(&path)));
    for (spelled, instruction, line) in promised.into_iter().take(MAX_FINDINGS) {
        let message =
            format!("the instruction presents {spelled} as existing, but the agent's container doesn't have it");
        report.add(PROMISED_PATH_ABSENT.warning(message).in_file(instruction).at_line(line));
    }
    Ok(())
}

/// Each mention of an absolute path whose sentence says what it is, with its offset.
fn mentions(instruction: &str) -> Vec<(String, usize, Role)> {
    let mut mentions = Vec::new();
    let mut heading = String::new();
    for (start, sentence) in words::sentences(instruction) {
        // An item of a list goes on from the sentence that leads into the list.
        let is_heading =
            sentence.trim_end().trim_end_matches('*').ends_with(':') || sentence.trim_start().starts_with('#');
        let lead = if words::is_item(sentence.trim_start()) && !is_heading { heading.as_str() } else { "" };
        let named = paths_named_in(sentence).into_iter().filter(|it| it.is_absolute() && !it.is_pattern());
        for spelled in named.map(|it| it.spelled).take(MAX_PATHS.saturating_sub(mentions.len())) {
            let Some((before, after)) = sentence.split_once(&spelled) else { continue };
            let offset = start + before.len();
            let role = role(&prose(&format!("{lead} {before}")), &prose(after));
            mentions.extend(role.map(|role| (spelled, offset, role)));
        }
        if is_heading {
            heading = sentence.into();
        } else if !words::is_item(sentence.trim_start()) {
            heading.clear();
        }
    }
    mentions
}

/// In lower case and without paths, whose names would pass for words.
fn prose(text: &str) -> String {
    text.to_lowercase().split_whitespace().filter(|word| !word.contains('/')).collect::<Vec<_>>().join(" ")
}

fn role(before: &str, after: &str) -> Option<Role> {
    let cue = words::split(before).rev().take(REACH).find(|word| FINDING.contains(word) || MAKING.contains(word));
    let holds = words::split(after).next().is_some_and(|next| HOLDING.contains(&next));
    let is_target = has_any(before, MAKING) && words::split(before).rev().take(3).any(|word| word == "to");
    if !holds && (is_target || cue.is_some_and(|cue| MAKING.contains(&cue))) {
        return Some(Role::IsMade);
    }
    let is_hedged = has_any(before, HEDGES) || (!holds && has_any(after, HEDGES));
    ((holds || cue.is_some()) && !is_hedged).then_some(Role::Exists)
}

fn is_given(case: &Case, spelled: &str) -> bool {
    let path = case.given.locate(spelled);
    !path.is_some_and(|path| matches!(case.given.files.stat(&path), Err(FileError::NotFound(_))))
}

/// Whether something that the index of the agent's files can't show may supply the path, or it stands for others.
fn may_appear(case: &Case, spelled: &str, solution_passes: bool) -> bool {
    let (given, path) = (case.given, spelled.trim_matches('/'));
    let (top, name) = (path.split('/').next().unwrap_or_default(), paths::file_name(path));
    let is_placeholder = |part: &str| {
        matches!(part, "i" | "n" | "path") || (!part.is_empty() && part.chars().all(|letter| "DMNXY".contains(letter)))
    };
    let is_on_disk = given.files.is_dir(top) || !extension(path).is_empty() || spelled.ends_with('/');
    let made_at_start = || case.told.files().read.iter().any(|file| has_word(&file.text, &name.to_lowercase()));
    !is_on_disk
        || HARNESS_FOLDERS.contains(&top)
        || name.starts_with("output")
        || path.split(['/', '_', '-', '.']).any(is_placeholder)
        || case.grader.may_supply(spelled)
        || (solution_passes && has_word(&case.solution, name))
        || (given.image.started && made_at_start())
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The instruction presents a path as existing, but the agent doesn't have it.
    ///
    /// The solution may pass without the file, since its author knew what it says. An agent has to guess.
    ///
    /// ### Example
    /// The instruction says "follow the rules in `/app/STYLE.md`", and `.dockerignore` has the line `*.md`.
    ///
    /// ### Fix
    /// Put the file in the image, or correct the path in the instruction.
    #[rule(id = "promised_path_absent")]
    const PROMISED_PATH_ABSENT: Rule;
}
