//! A key of `task.toml` that Harbor honours only for old tasks' sake.

use programgen_layout::HarborTask;
use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// `task.toml` uses an old name of a key.
    ///
    /// Harbor still honours `memory`, `storage` and `allow_internet`, but warns about them.
    ///
    /// ### Example
    /// ```toml
    /// [environment]
    /// memory = "2G"
    /// ```
    ///
    /// ### Fix
    /// Use the current spelling, which the finding gives: here, `memory_mb = 2048`.
    #[rule(id = "outdated_key")]
    const OUTDATED_KEY: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for problem in &task.reading.outdated {
        report.add(HarborTask::finding(Severity::Note, OUTDATED_KEY, problem));
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "outdated_key",
        &crate::testing::sound(),
        "task.toml",
        &[
            ("[environment]\nmemory = '2G'\nallow_internet = false", "note:2, note:3"),
            ("environment.memory_mb = 2048", ""),
        ],
    );
}
