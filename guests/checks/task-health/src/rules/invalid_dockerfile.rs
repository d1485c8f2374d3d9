//! A Dockerfile that doesn't parse.

use programgen_sdk::Report;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A Dockerfile doesn't parse.
    ///
    /// The build fails. Docker reads no UTF-16, and sees a here-document only if `<<EOF` is a word of its own in `RUN`,
    /// `COPY` or `ADD`. This is a warning if `docker_image` takes the file's place, or if `# syntax=` names another
    /// language.
    ///
    /// ### Example
    /// The usual cause is a missing backslash at the end of the line before:
    ///
    /// ```dockerfile
    /// RUN apt-get update
    ///     && apt-get install -y jq
    /// ```
    ///
    /// ### Fix
    /// Correct the line that the finding gives, or the one before it.
    #[rule(id = "invalid_dockerfile")]
    const INVALID_DOCKERFILE: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for build in &task.builds {
        if let Some((line, cause)) = &build.file.fault {
            let message = format!("{} can't be built: {cause}", build.path);
            report.add(
                INVALID_DOCKERFILE.finding(build.severity_of_failure(), message).in_file(&build.path).at_line(*line),
            );
        }
    }
}

#[test]
fn cases() {
    use crate::testing::{DOCKERFILE, cases, found, sound};
    cases(
        "invalid_dockerfile",
        &sound(),
        DOCKERFILE,
        &[
            ("FROM a\nRUN true\n  && false\n", "error:3"),
            ("RUN true\nFROM a\n", "error:1"),
            ("# nothing\n", "error:1"),
            ("FROM a\nRUN cat > f <<'EOF'\nkey: x\nEOF\nRUN python - <<\"PY\" && \\\n  true\nimport a\nPY\n", ""),
            ("FROM a\r\nRUN cat <<A 3<<-B\r\nB\r\nA\r\n\tx \\\r\n\tB\r\nCOPY <<A <<B /\r\nA\r\nB\r\n", ""),
            ("FROM a\nRUN cat << E\nx\nE\nONBUILD RUN sh <<E\nx\nE\n", ""),
            ("FROM a\nRUN echo $((1 << 2)) '<<E' \"a <<E\" <<<E\nENV A <<E\n", ""),
            ("FROM a\nENTRYPOINT []\nCMD\n\u{a0}USER a\n", ""),
            ("# escape=`\nFROM a\nRUN a `\n  b\nWORKDIR C:\\\nUSER a\n", ""),
            ("FROM a\nRUN cat <<E\nx\nE\nmore\n", "error:5"),
            ("FROM a\nRUN cat <<E\nx\n  E\n", "error:2"),
            ("FROM a\nRUN cat<<E\nx\nE\n", "error:3"),
            ("FROM a\nCMD cat <<E\nx\nE\n", "error:3"),
            ("FROM a\nCOPY a\n", "error:2"),
            ("# syntax=example.org/other\nbuild: all\n", "warning:2"),
            ("\u{feff}from a as b\r\n\r\nrun --mount=type=cache,target=/c true\r\nFROM a AS b\r\n", ""),
        ],
    );
    cases(
        "invalid_dockerfile",
        &sound().file("task.toml", "environment.docker_image = 'a'"),
        DOCKERFILE,
        &[("?", "warning:1")],
    );
    let saved = |bytes: &[u8]| found("invalid_dockerfile", sound().file(DOCKERFILE, bytes));
    assert_eq!(saved(b"\xff\xfeF\0R\0O\0M\0 \0a\0"), "error environment/Dockerfile:1");
    assert_eq!(saved(format!("FROM a\n#{}", "x".repeat(70_000)).as_bytes()), "error environment/Dockerfile:2");
    assert_eq!(saved(b"# caf\xe9\nFROM a\n"), "");
}

#[test]
fn what_follows_a_here_document_is_read_and_its_data_is_not() {
    use crate::testing::{DOCKERFILE, cases, sound};
    let data = "FROM a\nRUN cat > f <<E\nCOPY data /\npip install data\nE\nCOPY gone /\n";
    cases("copy_source_missing", &sound(), DOCKERFILE, &[(data, "error:6")]);
    cases(
        "unpinned_package",
        &sound(),
        DOCKERFILE,
        &[
            (data, ""),
            ("FROM a\nRUN <<E\ntrue\npip install a\nE\n", "warning:4"),
            ("FROM a\n  RUN true && \\\n# why\n bash <<E\npip install a\nE\n", "warning:5"),
        ],
    );
}
