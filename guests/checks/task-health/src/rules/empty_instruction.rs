//! The agent is told nothing.

use programgen_sdk::Report;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The instruction is empty, or only a comment.
    ///
    /// The agent is told nothing. Harbor first drops the canary lines, the comments that mark a file as benchmark data,
    /// so they don't count. Nor does an HTML comment, which is what a template leaves in place of the task.
    ///
    /// ### Example
    /// `instruction.md` contains only a canary line and `<!-- Write the task here. -->`.
    ///
    /// ### Fix
    /// Describe the task in the instruction, outside any comment.
    #[rule(id = "empty_instruction")]
    const EMPTY_INSTRUCTION: Rule;
}

/// An instruction of this size is taken to have more than canary lines.
const ENOUGH_BYTES: usize = 8192;

pub fn check(task: &Task, report: &mut Report) {
    for path in task.plan.steps.iter().map(|step| &step.instruction) {
        let Ok(start) = task.tree.read_at(path, 0, ENOUGH_BYTES) else { continue };
        if start.len() == ENOUGH_BYTES {
            continue;
        }
        let text = programgen_sdk::text::decode(&start);
        let message = if has_only_canaries(&text) {
            format!("{path} tells the agent nothing")
        } else if has_only_canaries(&without_comments(&text)) {
            format!("{path} is only a comment, so it states no task")
        } else {
            continue;
        };
        report.add(EMPTY_INSTRUCTION.error(message).in_file(path));
    }
}

fn has_only_canaries(text: &str) -> bool {
    let is_canary = |line: &str| line.starts_with(['#', '<']) && line.to_lowercase().contains("canary");
    text.lines().map(str::trim).all(|line| line.is_empty() || is_canary(line))
}

/// Drops HTML comments, and Markdown's `[//]: # (…)`.
fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("<!--") {
        kept += before;
        text = rest.split_once("-->").map_or("", |(_, after)| after);
    }
    kept += text;
    let is_comment = |line: &&str| ["[//]:", "[comment]:"].iter().any(|start| line.trim_start().starts_with(start));
    kept.lines().filter(|line| !is_comment(line)).collect::<Vec<_>>().join("\n")
}

#[test]
fn cases() {
    crate::testing::cases(
        "empty_instruction",
        &crate::testing::sound(),
        "instruction.md",
        &[
            ("\u{feff}\r\n", "error"),
            ("<!-- CANARY 1234 -->\n\n", "error"),
            ("# canary\nFeed the bird.", ""),
            ("# canary\n<!-- Write the\ntask here. -->\n<!-- And its files. -->", "error"),
            ("[//]: # (later)\n", "error"),
            ("<!-- draft --> Feed the bird. <!-- soon -->", ""),
            ("# Feed the bird", ""),
        ],
    );
}
