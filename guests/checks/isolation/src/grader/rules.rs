//! Reports an expected answer or a judge that the grader takes from the agent's image. A judge is a program that
//! decides the score.

use std::collections::BTreeSet;

use programgen_inquiry::User;
use programgen_sdk::{Entry, Outcome, Report, Severity, Tree, paths};
use programgen_trial::image::AgentImage;

use super::{FileAction, Grader, Use};
use crate::files;
use crate::gold::Gold;
use crate::starter::Workspace;

const ANSWER_WORDS: &str = "expected golden truth groundtruth";
/// These words mark an expected answer only if the instruction doesn't ask the agent for that file.
const RESULT_WORDS: &str = "answer answers correct";
const JUDGE_WORDS: &str = "check checker checks compare eval evaluate grade grader grading judge oracle score scorer scoring validate verifier verify";
/// These words are weak signs of a judge, since a project's own tests have such names too.
const TEST_WORDS: &str = "test tests spec";

pub fn check(
    grader: &Grader,
    workspace: &Workspace,
    gold: Option<&Gold>,
    container: &(AgentImage, Tree),
    report: &mut Report,
) -> Outcome<()> {
    if !grader.has_agents_image {
        return Ok(());
    }
    let tree = &container.1;
    let mut reported = BTreeSet::new();
    for used in grader.uses.iter().filter(|used| paths::below("tests", &used.path).is_none()) {
        let Some(file) = tree.stat(&used.path).ok().filter(|file| file.is_file() && file.size > 0) else { continue };
        if reported.contains(&file.path) || files::is_installed(&file.path) || grader.replaces(&used.path) {
            continue;
        }
        let is_judge = matches!(used.action, FileAction::Run | FileAction::Import);
        let severity =
            if is_judge { as_judge(used, grader, workspace, gold) } else { as_answer(used, &file, tree, workspace) };
        let is_helper = is_judge && gold.is_some_and(|gold| is_helper(used, &file, workspace, gold));
        if severity.is_none() && !is_helper {
            continue;
        }
        let users = User::all(container)?;
        let can_change = grader.has_agents_container && users.iter().any(|user| user.can_change(tree, &file.path));
        let can_read = users.iter().any(|user| user.can_read(tree, &file.path));
        // A judge that the instruction names is no secret. It matters only if the agent can replace it.
        let is_shown = is_judge && workspace.points_to(&used.path);
        let (rule, message) = match (is_judge, &used.path) {
            (_, path) if severity.is_none() && can_change => (
                GRADER_RUNS_WRITABLE_FILE,
                format!("runs /{path}, which is not the agent's work, and the agent can change that file"),
            ),
            _ if severity.is_none() => continue,
            (true, path) if can_change => {
                (GRADER_IN_IMAGE, format!("runs /{path} as its judge, and the agent can change that file"))
            }
            (true, path) if can_read && !is_shown => {
                (GRADER_IN_IMAGE, format!("runs /{path} as its judge, and the agent can read that file"))
            }
            (false, path) if can_read => (
                EXPECTED_DATA_IN_IMAGE,
                format!("reads its expected answer from /{path}, and the agent can read that file"),
            ),
            _ => continue,
        };
        report.add(
            rule.finding(severity.unwrap_or(Severity::Warning), format!("the grader {message}"))
                .in_file(&used.source)
                .at_line(used.line),
        );
        reported.insert(file.path);
    }
    Ok(())
}

fn as_answer(used: &Use, file: &Entry, tree: &Tree, workspace: &Workspace) -> Option<Severity> {
    let name = paths::file_name(&used.path);
    let folder = paths::parent(&used.path);
    let in_answer_folder = files::has_word(paths::file_name(folder), ANSWER_WORDS);
    let is_named = files::has_word(name, ANSWER_WORDS) || in_answer_folder;
    if workspace.points_to(&used.path) || (in_answer_folder && workspace.points_to_folder(folder)) {
        return is_named.then_some(Severity::Warning);
    }
    let is_compared = match &used.action {
        FileAction::Expect => true,
        // The agent is to write the other file. If the two files are equal already, this file is only a backup.
        FileAction::Compare(other) => {
            workspace.points_to(other) && tree.stat(other).ok().is_none_or(|other| other.digest != file.digest)
        }
        _ => false,
    };
    // The task may be to find that very file.
    let is_sought = workspace.points_above(&used.path) || files::mentions(&workspace.instructions, files::stem(name));
    let is_answer =
        is_named || files::has_word(name, RESULT_WORDS) || (is_compared && !is_sought && !files::is_system(&used.path));
    is_answer.then_some(Severity::Error)
}

/// Whether the grader runs a program that neither the instruction nor the solution has to do with.
fn is_helper(used: &Use, file: &Entry, workspace: &Workspace, gold: &Gold) -> bool {
    // Tests import many modules of the agent's project, of which the solution changes a few.
    let is_projects = used.action == FileAction::Import && paths::below(&workspace.workdir, &used.path).is_some();
    let is_shown = workspace.points_to(&used.path) || workspace.points_above(&used.path);
    let is_tool = files::is_system(&file.path) || files::has_folder(&file.path, "bin sbin");
    !is_projects && !is_shown && !is_tool && !gold.touched(&file.path)
}

fn as_judge(used: &Use, grader: &Grader, workspace: &Workspace, gold: Option<&Gold>) -> Option<Severity> {
    let name = paths::file_name(&used.path);
    let folder = paths::parent(&used.path);
    let is_judge = files::has_word(name, JUDGE_WORDS)
        || files::is_one_of("grader grading judge oracle verifier", paths::file_name(folder));
    let is_named = workspace.points_to(&used.path)
        || (used.action == FileAction::Import && files::mentions(&workspace.instructions, files::stem(name)));
    // An outside reference may have overwritten the judge, so its footprint excuses nothing.
    let own_gold = gold.filter(|gold| !gold.is_outside);
    let is_work = own_gold.map_or_else(|| workspace.solution_writes(&used.path), |gold| gold.touched(&used.path));
    if !(is_judge || files::has_word(name, TEST_WORDS)) || is_work {
        return None;
    }
    match used.action {
        FileAction::Import => (is_judge && !is_named && !workspace.points_to_folder(folder)).then_some(Severity::Error),
        _ if is_judge && !is_named => Some(Severity::Error),
        // Without a solution, it may be the very program that the agent is to mend.
        _ if !grader.judges_itself && (!is_named || !workspace.scripts.is_empty()) => Some(Severity::Error),
        _ => Some(Severity::Warning),
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The agent can read the answer that the grader expects.
    ///
    /// An agent can copy the answer and solve nothing. Either its container has a copy of an expected result from
    /// `tests/`, or the grader reads the expected result from a file of the agent's image.
    ///
    /// This is only a warning if the task gives the file on purpose: the instruction names it, or it lies among
    /// examples or a project's own tests. It is also only a warning if the agent's user can't read the copy.
    ///
    /// ### Example
    /// `test.sh` compares with a file that the image provides:
    ///
    /// ```bash
    /// diff /app/output.txt /app/expected.txt
    /// ```
    ///
    /// ### Fix
    /// Keep the answer only in `tests/`, and read it from `/tests`. If you give the file on purpose, make sure that
    /// copying it earns nothing.
    ///
    /// ### Automatic fix
    /// For an error, `programgen fix` leaves a file that comes straight from `environment/` out of the image.
    #[rule(id = "expected_data_in_image")]
    pub const EXPECTED_DATA_IN_IMAGE: Rule;

    /// The grader judges the submission by running a file of the agent's image.
    ///
    /// An agent can read that file, or replace it with one that always succeeds.
    ///
    /// This is only a warning if the grader also has tests of its own, and the instruction names the file or the file
    /// is named like a project's own test. A file that the solution changes is the agent's work, and is not reported.
    ///
    /// ### Example
    /// `test.sh` runs a script that the image provides:
    ///
    /// ```bash
    /// python /app/check.py && echo 1 > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Move the file to `tests/`, which the runner uploads after the agent is done. If the agent needs it too, keep a
    /// copy in `tests/` and run that one.
    #[rule(id = "grader_in_image")]
    const GRADER_IN_IMAGE: Rule;

    /// The grader runs a program of the image that is not the agent's work, and that the agent can change.
    ///
    /// The instruction doesn't name the file and the solution leaves it alone, so the grader relies on it as it is. An
    /// agent can make it print what the tests expect. This is a warning, since it may be a part of the program that the
    /// agent is to mend.
    ///
    /// ### Example
    /// The tests compare the agent's result with the output of `/opt/tools/recount.py`, and the agent runs as root.
    ///
    /// ### Fix
    /// Move the file to `tests/`, or make it read-only for the agent's user.
    #[rule(id = "grader_runs_writable_file")]
    const GRADER_RUNS_WRITABLE_FILE: Rule;
}
