//! `set -e` ends the grader when a test fails, before it writes the reward.

use programgen_fixes::errexit::{self, EarlyEnd, early_ends};
use programgen_fixes::{Case, Fix};
use programgen_sdk::{Outcome, Report};
use programgen_shell::Grader;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// `set -e` ends the grader when a test fails, before it writes the reward.
    ///
    /// Harbor counts a trial without a reward as an error, not as a score of 0, so failed attempts drop out of the
    /// average. At level `full`, the check `dummy` shows the same fault as the error `reward_missing`.
    ///
    /// ### Example
    /// ```bash
    /// set -e
    /// pytest /tests
    /// if [ $? -eq 0 ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Branch on the tests themselves:
    ///
    /// ```bash
    /// if pytest /tests; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Automatic fix
    /// `programgen fix` adds `&& true` to a command whose status the script reads next. Any other test command gets a
    /// branch that writes a reward of 0.
    #[rule(id = "reward_lost")]
    pub const REWARD_LOST: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for (step, trace) in task.plan.steps.iter().zip(&task.graders).filter(|(_, trace)| !trace.early_ends.is_empty()) {
        let Ok(Some(grader)) = Grader::of(&task.tree, step) else { continue };
        for end in early_ends(&task.tree, &grader, trace).unwrap_or_default().iter().filter(|it| it.loses_the_reward())
        {
            let message = "if this command fails, `set -e` ends the grader before it writes a reward";
            report.add(REWARD_LOST.warning(message).in_file(&end.script).at_line(end.statement.line));
        }
    }
}

pub fn fix(case: &Case) -> Outcome<Fix> {
    errexit::fix(&case.task, &case.plan()?, EarlyEnd::loses_the_reward)
}

#[test]
fn cases() {
    let pay = "if [ $? = 0 ]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt";
    let one = "echo 1 >/logs/verifier/reward.txt";
    crate::testing::cases(
        "reward_lost",
        &crate::testing::sound(),
        "tests/test.sh",
        &[
            (&format!("set -eu\npip install a\n/app/run\n{pay}"), "warning:3"),
            (&format!("#!/bin/bash -e\r\ncd /app && uv run \\\r\n pytest\r\n{one}"), "warning:2"),
            (&format!("set -eo pipefail\nmain() {{\n  go test | tee log\n  {one}\n}}\nmain"), "warning:3"),
            (&format!("set -e\npytest | tee log\n{pay}"), ""),
            (&format!("set -e\nset +e\npytest\n{pay}"), ""),
            (&format!("(set -e; pytest)\n{pay}"), ""),
            (&format!("set -e\necho 0 >/logs/verifier/reward.txt\npytest\n{one}"), ""),
            (&format!("set -e\ntrap zero ERR\npytest\n{one}"), ""),
            ("set -e\npython /tests/grade.py", ""),
        ],
    );
}

#[test]
fn fixes() {
    let fixed = |script: &str| crate::testing::fixed("reward_lost", "tests/test.sh", script);
    let one = "echo 1 >/logs/verifier/reward.txt";
    assert_eq!(
        fixed(&format!("set -e\npip install a\npytest >log  # all\n{one}")),
        format!(
            "set -e\npip install a\npytest >log || {{ echo 0 > /logs/verifier/reward.txt; exit 1; }}  # all\n{one}"
        )
    );
    let kept = fixed(&format!("set -e\npython - <<E\nassert 0\nE\ncode=$?\n[ $code = 0 ] && {one}"));
    assert!(kept.contains("script.\npython - <<E && true\nassert 0\nE\ncode=$?\n"), "{kept}");
}
