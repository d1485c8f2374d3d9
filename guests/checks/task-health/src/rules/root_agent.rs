//! The agent may run as root.

use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The agent may run as root.
    ///
    /// Root can read and change everything in its container, including the tools that the tests use if they run there
    /// too.
    ///
    /// ### Example
    /// The Dockerfile has no `USER`, and `task.toml` names no user for the agent.
    ///
    /// ### Fix
    /// Add a user to the image, and set `user` under `[agent]` in `task.toml`.
    #[rule(id = "root_agent")]
    const ROOT_AGENT: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for (at, step) in task.plan.steps.iter().enumerate() {
        let own = format!("steps[{at}].agent.user");
        let field = if task.config().sets(&own) { &own } else { "agent.user" };
        let message = match step.agent.user.as_deref().and_then(|user| user.split(':').next()) {
            None => format!("`{field}` is not set, so the agent is root unless the image says otherwise"),
            Some("root" | "0") => format!("`{field}` makes the agent root"),
            Some(_) => continue,
        };
        report.add(task.at_field(Severity::Note, ROOT_AGENT, field, message));
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "root_agent",
        &crate::testing::sound(),
        "task.toml",
        &[
            ("[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'", "note"),
            ("agent.user = 'me'\n[[steps]]\nname = 'a'\nagent.user = '0:0'", "note:4"),
            ("agent.user = 1000", ""),
        ],
    );
}
