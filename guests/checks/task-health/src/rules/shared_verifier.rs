//! The tests run in the same container as the agent, which may have tampered with it.

use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The tests run in the agent's container.
    ///
    /// The agent may have replaced the interpreter or the test runner, or left a process running.
    ///
    /// ### Example
    /// `task.toml` says nothing of the verifier's environment, so Harbor runs the tests where the agent worked.
    ///
    /// ### Fix
    /// Set `environment_mode = "separate"` under `[verifier]`, and list the files that the tests need under
    /// `artifacts`.
    #[rule(id = "shared_verifier")]
    const SHARED_VERIFIER: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    if task.plan.steps.iter().any(|step| step.verifier.separate.is_none()) {
        let message = "the tests run in the agent's container, where it can have changed the tools that they use";
        report.add(task.at_field(Severity::Note, SHARED_VERIFIER, "verifier.environment_mode", message));
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "shared_verifier",
        &crate::testing::sound(),
        "task.toml",
        &[
            ("", "note"),
            ("verifier.environment = {}\n[[steps]]\nname = 'a'\nverifier.environment_mode = 'shared'", "note:1"),
            ("verifier.environment = {}", ""),
        ],
    );
}
