//! The task takes a value from the environment of whoever runs it, and has no default.

use programgen_harbor::template::Template;
use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A variable comes from the runner's environment and has no default.
    ///
    /// Harbor stops if the variable is unset, and no hash of the task covers its value.
    ///
    /// ### Example
    /// ```toml
    /// [verifier.env]
    /// MODEL = "${MODEL}"
    /// ```
    ///
    /// ### Fix
    /// Write `${NAME:-default}`, or pass `--env NAME` to `programgen verify`.
    #[rule(id = "host_variable")]
    const HOST_VARIABLE: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for (field, value) in task.variables() {
        if let Some(Template { name, default: None }) = Template::parse(value) {
            let message =
                format!("`{field}` needs {name} from the host; pass `--env {name}`, or write `${{{name}:-default}}`");
            report.add(task.at_field(Severity::Warning, HOST_VARIABLE, &field, message));
        }
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "host_variable",
        &crate::testing::sound(),
        "task.toml",
        &[("[verifier.env]\nA = 'a'\nB = '${KEY}'", "warning:3"), ("solution.env = {A = '${A:-}', B = '$B'}", "")],
    );
}
