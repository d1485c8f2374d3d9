//! A value that Harbor loads, and with which no trial can finish.

use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// `task.toml` has a value with which no trial can finish.
    ///
    /// Harbor loads the task, and the trial then fails. Such values include a time-out of 0, a negative number of CPUs,
    /// too little memory and a relative `workdir`.
    ///
    /// ### Example
    /// ```toml
    /// [environment]
    /// memory_mb = 2
    /// ```
    ///
    /// ### Fix
    /// Correct the value, or remove the key to get the default.
    #[rule(id = "impossible_value")]
    const IMPOSSIBLE_VALUE: Rule;
}

/// Docker refuses a lower limit.
const MIN_MEMORY_MB: i64 = 6;

pub fn check(task: &Task, report: &mut Report) {
    let config = task.config();
    let mut refuse = |field: String, why: &str| {
        report.add(task.at_field(Severity::Error, IMPOSSIBLE_VALUE, &field, format!("`{field}` {why}")));
    };
    let mut timeouts = vec![("agent.timeout_sec".to_owned(), config.agent.timeout_sec)];
    timeouts.extend(
        config
            .steps
            .iter()
            .enumerate()
            .map(|(at, step)| (format!("steps[{at}].agent.timeout_sec"), step.agent.timeout_sec)),
    );
    timeouts.extend(
        config.verifiers().into_iter().map(|(table, verifier)| (table + ".timeout_sec", Some(verifier.timeout_sec))),
    );
    for (table, environment) in config.environments() {
        timeouts.push((format!("{table}.build_timeout_sec"), Some(environment.build_timeout_sec)));
        if environment.cpus.is_some_and(|cpus| cpus < 0.0) {
            refuse(format!("{table}.cpus"), "is negative");
        }
        if environment.memory_mb.is_some_and(|size| size != 0 && size < MIN_MEMORY_MB) {
            refuse(
                format!("{table}.memory_mb"),
                &format!("is in megabytes, and Docker starts nothing with less than {MIN_MEMORY_MB}"),
            );
        }
        let is_relative = |path: &String| !path.is_empty() && !path.starts_with('/');
        if environment.os() == programgen_harbor::Os::Linux && environment.workdir.as_ref().is_some_and(is_relative) {
            refuse(format!("{table}.workdir"), "must be an absolute path, or Docker runs no command");
        }
    }
    for (field, _) in
        timeouts.into_iter().filter(|(_, seconds)| seconds.is_some_and(|seconds| seconds <= 0.0 || seconds.is_nan()))
    {
        refuse(field, "must be above 0, or the phase times out at once");
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "impossible_value",
        &crate::testing::sound(),
        "task.toml",
        &[
            ("agent.timeout_sec = 0\nverifier.timeout_sec = nan", "error:1, error:2"),
            ("[environment]\ncpus = -1\nmemory_mb = 2\nworkdir = 'app'", "error:2, error:3, error:4"),
            ("[environment]\ncpus = 0.5\nmemory_mb = 6\nworkdir = '/app'", ""),
        ],
    );
}
