//! Every way through the grader ends with the same reward.

use programgen_fixes::{Case, Fix, Text};
use programgen_scripts::Shebang;
use programgen_sdk::{Outcome, Report, Severity};
use programgen_shell::{Outline, counted_steps};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// No test can change the reward.
    ///
    /// Every way through `test.sh` ends with the same reward, so right and wrong work score alike. Either the script
    /// writes only one value, or it loses the tests' exit status before it reads `$?`: to an `echo`, to `|| true`, or
    /// to a pipe without `pipefail`. In a task with several steps, this is a warning if another step's reward counts
    /// and can change.
    ///
    /// ### Example
    /// ```bash
    /// pytest /tests | tee /logs/verifier/pytest.txt
    /// if [ $? -eq 0 ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Branch on the tests themselves:
    ///
    /// ```bash
    /// set -o pipefail
    /// if pytest /tests | tee /logs/verifier/pytest.txt; then reward=1; else reward=0; fi
    /// echo $reward > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Automatic fix
    /// `programgen fix` sets `pipefail` in a bash script that reads the status of a pipe.
    #[rule(id = "constant_reward")]
    pub const CONSTANT_REWARD: Rule;
}

const MAX_SHOWN_CHARS: usize = 60;

pub fn check(task: &Task, report: &mut Report) {
    let counted = counted_steps(&task.plan);
    let steps = || counted.iter().zip(task.graders.iter().skip(task.plan.steps.len() - counted.len()));
    let is_whole_task = steps().all(|(_, trace)| trace.constant_reward.is_some());
    let is_averaged = task.plan.reward_strategy == programgen_harbor::RewardStrategy::Mean;
    let severity = if is_whole_task { Severity::Error } else { Severity::Warning };
    for (step, trace) in steps().filter(|_| is_whole_task || is_averaged) {
        let (Some(reward), Some(script)) = (&trace.constant_reward, &step.verifier.script) else { continue };
        let reward: String = reward.replace('\n', " ").chars().take(MAX_SHOWN_CHARS).collect();
        let whose = step.name.as_ref().map_or("the reward".into(), |name| format!("the reward of step {name}"));
        let finding = CONSTANT_REWARD.finding(severity, format!("{whose} is `{reward}` whatever the tests do"));
        report.add(match &trace.reward_place {
            Some((path, line)) => finding.in_file(path).at_line(*line),
            None => finding.in_file(script),
        });
    }
}

pub fn fix(case: &Case) -> Outcome<Fix> {
    let mut fix = Fix::new("keep the tests' exit status across a pipe");
    for path in case.paths() {
        let source = Text::read_script(&case.task, path)?;
        let is_bash = Shebang::parse(&source).is_none_or(|shebang| shebang.program() == "bash");
        let mut script = Text::new(&source);
        for pipe in Outline::of(&source).statements.iter().filter(|it| is_bash && it.is_piped && it.is_status_read) {
            let Some(indent) = script.indent_at(pipe.span.start) else { continue };
            script.insert(pipe.span.start, format!("set -o pipefail\n{indent}"));
            // Otherwise `set -e` would now end the script here.
            if source.lines().any(|line| line.trim_start().starts_with("set -") && line.contains('e')) {
                script.insert(pipe.span.end, " && true");
            }
        }
        script.save(&mut fix, &case.task, path);
    }
    fix.or_decline("no pipe hides the tests' status, and only the author knows what should earn the reward")
}

#[test]
fn fixes() {
    let pay = "if [ $? = 0 ]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt";
    let fixed = |start: &str| crate::testing::fixed("constant_reward", "tests/test.sh", format!("{start}\n{pay}"));
    assert_eq!(fixed("pytest | tee log"), format!("set -o pipefail\npytest | tee log\n{pay}"));
    assert_eq!(fixed("set -e\npytest | tee log"), format!("set -e\nset -o pipefail\npytest | tee log && true\n{pay}"));
    assert!(fixed("pytest || true").starts_with("declined"));
}

#[test]
fn cases() {
    crate::testing::cases(
        "constant_reward",
        &crate::testing::sound(),
        "tests/test.sh",
        &[
            ("pytest\necho 1 >/logs/verifier/reward.txt", "error:2"),
            ("pytest || true\nif [ $? = 0 ]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt", "error:2"),
            ("pytest\nif [ $? = 0 ]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt", ""),
            ("set -e\npytest\necho 1 >/logs/verifier/reward.txt", ""),
        ],
    );
}

#[test]
fn a_step_matters_only_if_its_reward_counts() {
    let found = |strategy: &str, free: &str| {
        let config = format!("multi_step_reward_strategy = '{strategy}'\n[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'");
        let task = crate::testing::sound().file("task.toml", config);
        let task = task.file(&format!("steps/{free}/tests/test.sh"), "echo 1 >/logs/verifier/reward.txt");
        crate::testing::found("constant_reward", task)
    };
    assert_eq!(found("final", "a"), "");
    assert_eq!(found("final", "b"), "error steps/b/tests/test.sh:1");
    assert_eq!(found("mean", "a"), "warning steps/a/tests/test.sh:1");
}
