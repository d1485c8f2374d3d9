//! The agent is told nothing.

use programgen_sdk::Report;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The instruction is empty.
    ///
    /// The agent is told nothing. Harbor first drops the canary lines, the comments that mark a file as benchmark data,
    /// so they don't count.
    ///
    /// ### Example
    /// `instruction.md` contains only a canary comment.
    ///
    /// ### Fix
    /// Describe the task in the instruction.
    #[rule(id = "empty_instruction")]
    const EMPTY_INSTRUCTION: Rule;
}

/// An instruction of this size is taken to have more than canary lines.
const ENOUGH_BYTES: usize = 8192;

pub fn check(task: &Task, report: &mut Report) {
    for path in task.plan.steps.iter().map(|step| &step.instruction) {
        let Ok(start) = task.tree.read_at(path, 0, ENOUGH_BYTES) else { continue };
        let is_dropped =
            |line: &str| line.is_empty() || (line.starts_with(['#', '<']) && line.to_lowercase().contains("canary"));
        if start.len() < ENOUGH_BYTES && programgen_sdk::text::decode(&start).lines().map(str::trim).all(is_dropped) {
            report.add(EMPTY_INSTRUCTION.error(format!("{path} tells the agent nothing")).in_file(path));
        }
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "empty_instruction",
        &crate::testing::sound(),
        "instruction.md",
        &[("\u{feff}\r\n", "error"), ("<!-- CANARY 1234 -->\n\n", "error"), ("# canary\nFeed the bird.", "")],
    );
}
