//! Steps inherit the agent's time-out from the task, but not the verifier's.

use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A step doesn't get the task's verifier time-out.
    ///
    /// Harbor grades a step within the `timeout_sec` of its own `[steps.verifier]`, or else within 600 seconds. The
    /// task's `[verifier]` time-out has no effect on it.
    ///
    /// ### Example
    /// `[verifier]` has `timeout_sec = 1800` and a step sets none, so the step's tests are stopped after 600 seconds.
    ///
    /// ### Fix
    /// Set `timeout_sec` under `[steps.verifier]` in each step.
    #[rule(id = "step_timeout_not_inherited")]
    const STEP_TIMEOUT_NOT_INHERITED: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    let config = task.config();
    for (at, step) in config.steps.iter().enumerate() {
        let field = format!("steps[{at}].verifier.timeout_sec");
        let own = step.verifier.timeout_sec;
        let shared = config.verifier.timeout_sec;
        if !config.sets(&field) && own != shared {
            let message = format!(
                "step `{}` is graded within {own} s, not the task's {shared} s; set `timeout_sec` in its `[steps.verifier]`",
                step.name
            );
            report.add(task.at_field(Severity::Warning, STEP_TIMEOUT_NOT_INHERITED, &field, message));
        }
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "step_timeout_not_inherited",
        &crate::testing::sound(),
        "task.toml",
        &[
            (
                "verifier.timeout_sec = 900\n[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'\nverifier.timeout_sec = 600",
                "warning:2",
            ),
            ("[[steps]]\nname = 'a'", ""),
        ],
    );
}
