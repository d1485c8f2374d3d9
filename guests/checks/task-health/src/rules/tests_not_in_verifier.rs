//! Harbor uploads no tests to a verifier that has its own Dockerfile, so that Dockerfile must copy them.

use programgen_harbor::ImageSource;
use programgen_sdk::Report;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A verifier's Dockerfile doesn't copy `test.sh`.
    ///
    /// Harbor uploads no tests to a verifier that has its own image, so the image must contain `/tests/test.sh`.
    ///
    /// ### Example
    /// `tests/Dockerfile` installs pytest and has no `COPY`.
    ///
    /// ### Fix
    /// Add `COPY . /tests`, unless the base image already contains the tests.
    #[rule(id = "tests_not_in_verifier")]
    const TESTS_NOT_IN_VERIFIER: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for verifier in task.plan.steps.iter().map(|step| &step.verifier).filter(|verifier| verifier.bundled_tests) {
        let (Some(container), Some(script)) = (&verifier.separate, &verifier.script) else { continue };
        let ImageSource::Dockerfile(path) = &container.image else { continue };
        let Some(build) = task.builds.iter().find(|build| build.path == *path && build.file.fault.is_none()) else {
            continue;
        };
        let mut copies = build.file.copies.iter();
        if !copies.any(|copy| {
            copy.source.contains('$') || build.copied(copy, &task.entries).any(|entry| entry.path == *script)
        }) {
            let message =
                format!("{path} never copies {script}, and Harbor uploads no tests to a verifier with its own image");
            report.add(TESTS_NOT_IN_VERIFIER.warning(message).in_file(path));
        }
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "tests_not_in_verifier",
        &crate::testing::sound(),
        "tests/Dockerfile",
        &[("FROM a\n", "warning"), ("FROM a\nCOPY . /tests\n", ""), ("FROM a\nCOPY *.sh /tests/\n", "")],
    );
}
