//! A key of `task.toml` that Harbor ignores, such as `timeout` for `timeout_sec`. The default silently applies instead.

use programgen_layout::HarborTask;
use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// `task.toml` has a key that Harbor ignores.
    ///
    /// A misspelt key does nothing, and the default applies without any message.
    ///
    /// ### Example
    /// The key should be `timeout_sec`:
    ///
    /// ```toml
    /// [verifier]
    /// timeout_secs = 1800
    /// ```
    ///
    /// ### Fix
    /// Correct the key, or move it under `[metadata]`, where any key is allowed.
    #[rule(id = "unknown_key")]
    const UNKNOWN_KEY: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for problem in &task.reading.unknown {
        report.add(HarborTask::finding(Severity::Warning, UNKNOWN_KEY, problem));
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "unknown_key",
        &crate::testing::sound(),
        "task.toml",
        &[
            ("[agent]\ntimeout = 1\n[[steps]]\nname = 'a'\nusr = 1", "warning:2, warning:5"),
            ("environment.memory = 2048", "warning:1"),
            ("metadata.anything = 1\ntests.semantic_review = true\nversion = '1.0'", ""),
        ],
    );
}
