//! A `.dockerignore` with a pattern that Docker refuses, so the build fails.

use programgen_sdk::{Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// Docker refuses a pattern in a `.dockerignore` file.
    ///
    /// The build stops before its first step. This is a warning if the Dockerfile copies nothing, or is never built.
    ///
    /// ### Example
    /// ```text
    /// data/[0-9.csv
    /// ```
    ///
    /// ### Fix
    /// Close every `[`, write `/` between folders, and put a pattern after each `!`.
    #[rule(id = "invalid_dockerignore")]
    const INVALID_DOCKERIGNORE: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for build in &task.builds {
        let Some((path, rules)) = &build.ignore else { continue };
        let Some(fault) = &rules.fault else { continue };
        // Docker reads the patterns only for a build that takes something from its context.
        let severity = if build.file.copies.is_empty() { Severity::Warning } else { build.severity_of_failure() };
        let message = format!("Docker refuses {path}: {fault}");
        report.add(INVALID_DOCKERIGNORE.finding(severity, message).in_file(path).at_line(fault.line));
    }
}

#[test]
fn cases() {
    use crate::testing::{DOCKERFILE, cases, sound};
    let copies = sound().file(DOCKERFILE, "FROM a\nCOPY . /");
    cases("invalid_dockerignore", &copies, "environment/.dockerignore", &[("a\n[b", "error:2"), ("{a", "")]);
    cases("invalid_dockerignore", &sound(), "environment/.dockerignore", &[("[b", "warning:1")]);
}
