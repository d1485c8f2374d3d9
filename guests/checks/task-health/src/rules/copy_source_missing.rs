//! A `COPY` names a file that isn't in the build context, so the build fails.

use programgen_harbor::Os;
use programgen_sdk::{Report, Severity, paths};

use crate::build::Build;
use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A `COPY` or `ADD` names a file that is not in the build context.
    ///
    /// The build fails. The context is the Dockerfile's own folder, without what `.dockerignore` excludes, and `..`
    /// doesn't lead out of it. This is a warning if that stage or Dockerfile is never built.
    ///
    /// ### Example
    /// In `environment/Dockerfile`:
    ///
    /// ```dockerfile
    /// COPY ../data/input.csv /app/
    /// ```
    ///
    /// ### Fix
    /// Move the file into the Dockerfile's folder, and make sure that `.dockerignore` doesn't exclude it.
    #[rule(id = "copy_source_missing")]
    const COPY_SOURCE_MISSING: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for build in task.builds.iter().filter(|build| build.os == Os::Linux) {
        let built = build.file.stages_of(build.target.as_deref(), true);
        // A pattern may match nothing, and a variable's value isn't known.
        for copy in build.file.copies.iter().filter(|copy| !copy.source.contains(['$', '*', '?', '[', '\\'])) {
            let source = Build::source_path(copy);
            let path = paths::join(&build.context, &source);
            let cause = match task.tree.stat_link(&path) {
                Ok(entry)
                    if source.is_empty()
                        || entry.path != path
                        || build.copied(copy, &task.entries).next().is_some() =>
                {
                    continue;
                }
                Ok(_) => "is excluded by .dockerignore".to_owned(),
                Err(_) if copy.source.starts_with("..") => format!("is outside the build context, {}/", build.context),
                Err(_) => format!("is not in the build context, {}/", build.context),
            };
            let severity = if built.contains(&copy.stage) { build.severity_of_failure() } else { Severity::Warning };
            let message = format!("{} {cause}, so it can't be copied", copy.source);
            report.add(COPY_SOURCE_MISSING.finding(severity, message).in_file(&build.path).at_line(copy.line));
        }
    }
}

#[test]
fn cases() {
    let task = crate::testing::sound()
        .file("environment/src/a b", "")
        .file("environment/x.log", "")
        .file("environment/.dockerignore", "*.log");
    crate::testing::cases(
        "copy_source_missing",
        &task,
        crate::testing::DOCKERFILE,
        &[
            ("FROM a\nCOPY src gone /app/\nADD ../tests /t\nCOPY x.log /", "error:2, error:3, error:4"),
            (
                "FROM a AS unused\nCOPY gone /\nFROM a AS used\nCOPY gone /\nFROM a\nCOPY --from=used /gone /",
                "error:4, warning:2",
            ),
            (
                "FROM a\nCOPY . ./src/ /src *.txt $X /app/\nCOPY [\"src/a b\", \"/\"]\nADD https://example.org/a /\nCOPY <<E /e\nx\nE\n",
                "",
            ),
        ],
    );
}
