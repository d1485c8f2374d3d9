//! The tests never write a reward, so every trial ends in an error instead of a score.

use programgen_scripts::{Phase, Shebang};
use programgen_sdk::{Report, paths, text};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The tests don't appear to write a reward.
    ///
    /// Harbor counts a trial without `/logs/verifier/reward.txt` or `reward.json` as an error, not as a score of 0. A
    /// `test.sh` with no command is an error. If no file of the tests mentions a reward, or the script always
    /// exits before it writes one, this is a warning, since a tool in the image may write it.
    ///
    /// ### Example
    /// `test.sh` runs `pytest /tests` and nothing else.
    ///
    /// ### Fix
    /// Write the reward whatever the tests do:
    ///
    /// ```bash
    /// if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    /// ```
    #[rule(id = "no_reward")]
    const NO_REWARD: Rule;
}

/// A larger file is data, and is not searched.
const MAX_SOURCE_BYTES: u64 = 1 << 20;

pub fn check(task: &Task, report: &mut Report) {
    for script in task.scripts.iter().filter(|script| script.is_entry && script.phase == Phase::Verifier) {
        let source = text::decode(&script.bytes);
        let is_idle = source.lines().all(|line| line.trim().is_empty() || line.trim_start().starts_with('#'));
        let is_bundled = task.plan.steps.get(script.step).is_some_and(|step| step.verifier.bundled_tests);
        let finding = if is_idle && !is_bundled && Shebang::parse(&source).is_none_or(Shebang::is_shell) {
            NO_REWARD.error(format!("{} holds no command, so it writes no reward", script.path))
        } else if !source.contains("reward") && !tests_mention_reward(task, paths::parent(&script.path)) {
            NO_REWARD.warning("no file of the tests mentions /logs/verifier/reward.txt or reward.json")
        } else if skips_its_write(task, script.step, &source) {
            NO_REWARD.warning("every way through the script ends before the command that writes the reward")
        } else {
            continue;
        };
        report.add(finding.in_file(&script.path));
    }
}

fn skips_its_write(task: &Task, step: usize, source: &str) -> bool {
    let writes = |line: &str| line.trim_start().starts_with("echo ") && line.contains("/logs/verifier/reward.");
    task.graders.get(step).is_some_and(|trace| trace.ends_without_reward) && source.lines().any(writes)
}

fn tests_mention_reward(task: &Task, own_folder: &str) -> bool {
    let is_test = |path: &str| [own_folder, "tests"].iter().any(|folder| paths::below(folder, path).is_some());
    let mut sources: Vec<_> = task
        .entries
        .iter()
        .filter(|entry| entry.is_file() && entry.size <= MAX_SOURCE_BYTES && is_test(&entry.path))
        .collect();
    // Search shallow files first, since a grader usually sits beside test.sh and not among the fixtures.
    sources.sort_by_key(|entry| entry.path.matches('/').count());
    sources.iter().any(|entry| task.tree.text(&entry.path).is_ok_and(|source| source.contains("reward")))
}

#[test]
fn cases() {
    use crate::testing::{cases, sound};
    cases(
        "no_reward",
        &sound(),
        "tests/test.sh",
        &[
            ("#!/bin/bash\n# write the reward\n", "error"),
            ("pytest /tests", "warning"),
            ("pytest\nexit $?\necho 1 >/logs/verifier/reward.txt", "warning"),
        ],
    );
    cases(
        "no_reward",
        &sound().file("tests/grade.py", "open('reward.txt')"),
        "tests/test.sh",
        &[("python /tests/grade.py", "")],
    );
}
