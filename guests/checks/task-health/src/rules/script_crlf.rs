//! Windows line endings in a script: the kernel looks for `bash\r`, and a shell takes `\r` for part of a word.

use programgen_fixes::{Case, Fix, decline};
use programgen_sdk::{Outcome, Report, Severity};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A script has Windows line endings.
    ///
    /// The kernel looks for an interpreter whose name ends in a carriage return, and a shell takes the carriage return
    /// for part of each command. Carriage returns in comments, quotes and here-documents are not reported.
    ///
    /// ### Example
    /// Git converted the line ends of `test.sh` on checkout, so its first line asks for the interpreter `/bin/bash\r`.
    ///
    /// ### Fix
    /// Save the script with LF line ends, and put `*.sh text eol=lf` in `.gitattributes`.
    ///
    /// ### Automatic fix
    /// `programgen fix` converts the script's line ends, unless it has binary data or a here-document that may need them.
    #[rule(id = "script_crlf")]
    pub const SCRIPT_CRLF: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for script in &task.scripts {
        let first_line = script.bytes.split(|byte| *byte == b'\n').next().unwrap_or_default();
        let in_shebang = first_line.starts_with(b"#!") && first_line.contains(&b'\r');
        let Some(line) = in_shebang.then_some(1).or(script.shell.carriage_return) else { continue };
        // A lone carriage return may be intended, and those among binary data belong to an embedded archive.
        let mut lines = script.bytes.split(|byte| *byte == b'\n').take(line as usize);
        let is_line_end = lines.clone().last().is_some_and(|text| text.ends_with(b"\r"));
        if !in_shebang && (!is_line_end || lines.any(|text| text.contains(&0))) {
            continue;
        }
        let effect =
            if in_shebang { "its interpreter isn't found" } else { "the shell takes the CR for part of the command" };
        let severity = if script.is_certain { Severity::Error } else { Severity::Warning };
        let message = format!("{} has CRLF (Windows) line endings, so {effect}; save it with LF", script.path);
        report.add(SCRIPT_CRLF.finding(severity, message).in_file(&script.path).at_line(line));
    }
}

pub fn fix(case: &Case) -> Outcome<Fix> {
    let mut fix = Fix::new("use LF line ends");
    for path in case.paths() {
        let bytes = case.task.read(path)?;
        let lines = || bytes.split_inclusive(|byte| *byte == b'\n');
        // If a here-document starts on a line with no CR, those in its body are meant.
        let opens_document = |line: &[u8]| line.windows(2).any(|pair| pair == b"<<");
        if bytes.contains(&0) || lines().any(|line| opens_document(line) && !line.ends_with(b"\r\n")) {
            return Err(decline(format!("{path} may need some of its carriage returns")));
        }
        let mut converted = Vec::with_capacity(bytes.len());
        for line in lines() {
            let text = line.strip_suffix(b"\n").unwrap_or(line);
            converted.extend(&text[..text.iter().rposition(|byte| *byte != b'\r').map_or(0, |last| last + 1)]);
            converted.extend(&line[text.len()..]);
        }
        fix.write(&case.task, path, converted);
    }
    Ok(fix)
}

#[test]
fn fixes() {
    let fixed = |script: &[u8]| crate::testing::fixed("script_crlf", "solution/solve.sh", script);
    assert_eq!(fixed(b"#!/bin/sh\r\r\ncat <<E\r\n\xe9\rb\r\nE\r\nexit\r"), "#!/bin/sh\ncat <<E\n\u{fffd}\rb\nE\nexit");
    assert!(fixed(b"#!/bin/sh\r\ncat <<E\ndos\r\nE\n").starts_with("declined"));
    assert!(fixed(b"#!/bin/sh\r\nexit\n\0\r\n").starts_with("declined"));
}

#[test]
fn cases() {
    use crate::testing::{cases, found, sound};
    cases(
        "script_crlf",
        &sound(),
        "solution/solve.sh",
        &[
            ("#!/usr/bin/env python3\r\npass\r\n", "error:1"),
            ("#!/bin/bash\nset -e\r\n", "error:2"),
            ("#!/bin/bash\ntr -d \r <a\n", ""),
            ("#!/bin/bash\ntail -n +4 $0 | tar x\nexit\na.txt\0\0\nline\r\n", ""),
            ("#!/bin/bash\ncat > dos.txt <<E\nline\r\nE\n", ""),
        ],
    );
    let helper =
        |call: &str| found("script_crlf", sound().file("tests/test.sh", call).file("tests/lib/a.sh", "true\r\n"));
    assert_eq!(helper("source /tests/lib/a.sh"), "error tests/lib/a.sh:1");
    assert_eq!(helper("bash \"$(dirname \"$0\")/lib/a.sh\""), "warning tests/lib/a.sh:1");
    assert_eq!(helper("cmp /tests/lib/a.sh /app/a.sh"), "");
}
