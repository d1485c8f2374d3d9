//! `PATH = "${HOME}/bin"` reaches the container as written: Harbor expands only a value that is one template.

use programgen_harbor::template::Template;
use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A variable's value has a template inside other text.
    ///
    /// Harbor expands only a value that is a single `${NAME}` or `${NAME:-default}`. Any other value reaches the
    /// container as it is written.
    ///
    /// ### Example
    /// ```toml
    /// [environment.env]
    /// DATA = "${ROOT}/data"
    /// ```
    ///
    /// ### Fix
    /// Put the value together in the script or in the Dockerfile.
    #[rule(id = "template_not_expanded")]
    const TEMPLATE_NOT_EXPANDED: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for (field, value) in task.variables() {
        if (value.contains("${") || value.contains("$PATH")) && Template::parse(value).is_none() {
            let message = format!(
                "`{field}` is passed on as written; only a whole value of `${{NAME}}` or `${{NAME:-default}}` is expanded"
            );
            report.add(task.at_field(Severity::Warning, TEMPLATE_NOT_EXPANDED, &field, message));
        }
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "template_not_expanded",
        &crate::testing::sound(),
        "task.toml",
        &[
            ("[environment.env]\nA = '${HOME}/bin'\nPATH = '/x:$PATH'", "warning:2, warning:3"),
            ("environment.env = {A = '${A:-a}', B = '5$'}", ""),
        ],
    );
}
