//! The first line of `test.sh` or `solve.sh`, which Harbor executes directly.

use programgen_fixes::{Case, Fix};
use programgen_scripts::{Phase, Shebang};
use programgen_sdk::Severity::{Error, Warning};
use programgen_sdk::{Outcome, Report, Severity, paths, text};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The first line of `test.sh` or `solve.sh` doesn't name a usable interpreter.
    ///
    /// Harbor executes the script directly. A relative path, a path on the author's machine, several arguments or
    /// UTF-16 stops the script, and is an error. With no `#!`, or with a byte-order mark before it, bash runs the
    /// script anyway. Those cases and an unusual interpreter are warnings.
    ///
    /// ### Example
    /// ```text
    /// #!bin/bash
    /// ```
    ///
    /// ### Fix
    /// Start the file with `#!/bin/bash`.
    ///
    /// ### Automatic fix
    /// `programgen fix` removes a byte-order mark, and converts UTF-16 to UTF-8.
    #[rule(id = "bad_shebang")]
    pub const BAD_SHEBANG: Rule;
}

const USUAL_FOLDERS: &[&str] = &["/bin", "/usr/bin", "/usr/local/bin"];

/// Interpreter paths that exist only on an author's own machine, and the commonest typing mistakes.
const NEVER_IN_AN_IMAGE: &[&str] =
    &["/opt/homebrew/", "/Users/", "/System/", "/mnt/c/", "/c/", "/user/", "/usr/env", "/bash", "/bin/bash/"];

const USUAL_PROGRAMS: &[&str] = &[
    "python", "node", "perl", "ruby", "uv", "uvx", "bun", "deno", "php", "pwsh", "Rscript", "busybox", "bats", "expect",
];

pub fn check(task: &Task, report: &mut Report) {
    for script in &task.scripts {
        let found = if text::utf8(&script.bytes).is_err_and(|cause| cause.is_utf16) {
            let severity = if script.is_certain { Error } else { Warning };
            Some((severity, "is saved as UTF-16, which no shell runs; save it as UTF-8".into()))
        } else if script.is_entry && script.phase != Phase::Setup {
            fault(&script.bytes)
        } else {
            None
        };
        if let Some((severity, fault)) = found {
            report.add(
                BAD_SHEBANG.finding(severity, format!("{} {fault}", script.path)).in_file(&script.path).at_line(1),
            );
        }
    }
}

fn fault(bytes: &[u8]) -> Option<(Severity, String)> {
    let source = text::decode(bytes);
    let Some(shebang) = Shebang::parse(&source) else {
        let is_silent = source.trim().is_empty() || bytes.starts_with(b"\x7fELF");
        return (!is_silent).then(|| (Warning, "doesn't start with `#!`, so it runs only if a shell starts it".into()));
    };
    let Shebang { interpreter, argument } = shebang;
    let program = shebang.program();
    let is_env = paths::file_name(interpreter) == "env";
    let is_usual = shebang.is_shell()
        || USUAL_PROGRAMS.contains(&program.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.'));
    Some(if bytes.starts_with(b"\xef\xbb\xbf") {
        let severity = if shebang.is_shell() { Warning } else { Error };
        (
            severity,
            "has a byte-order mark before `#!`, so bash runs it and takes that line for a command; save it without one"
                .into(),
        )
    } else if !interpreter.starts_with('/') {
        (Error, format!("names its interpreter as `{interpreter}`; the kernel needs an absolute path"))
    } else if NEVER_IN_AN_IMAGE.iter().any(|start| interpreter.starts_with(start)) {
        (Error, format!("names {interpreter}, which a Linux image doesn't have"))
    } else if program.is_empty() {
        (Error, format!("names no program after {interpreter}"))
    } else if argument.contains([' ', '\t'])
        && (shebang.is_shell() || is_env)
        && !argument.starts_with("-S")
        && program != "busybox"
    {
        (
            Error,
            format!(
                "passes `{argument}` to {interpreter} as one argument, which it refuses; use `set` on the next line"
            ),
        )
    } else if !is_usual || !USUAL_FOLDERS.contains(&paths::parent(interpreter)) {
        (Warning, format!("needs {}, which few images have", if is_env && !is_usual { program } else { interpreter }))
    } else {
        return None;
    })
}

pub fn fix(case: &Case) -> Outcome<Fix> {
    let mut fix = Fix::new("save as UTF-8 with no byte-order mark");
    for path in case.paths() {
        let bytes = case.task.read(path)?;
        if let Some(source) = text::unicode(&bytes).ok().filter(|source| source.as_bytes() != bytes) {
            // A file with a mark comes from Windows, so it would then fail by its line ends.
            fix.write(&case.task, path, source.replace("\r\n", "\n"));
        }
    }
    fix.or_decline("only its author knows which interpreter the script needs")
}

#[test]
fn fixes() {
    let fixed = |script: &[u8]| crate::testing::fixed("bad_shebang", "tests/test.sh", script);
    let wide = "\u{feff}#!/bin/sh\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!([fixed(b"\xef\xbb\xbf#!/bin/sh\n"), fixed(&wide.collect::<Vec<_>>())], ["#!/bin/sh\n"; 2]);
    assert!(fixed(b"#!bin/bash\n").starts_with("declined"));
}

#[test]
fn cases() {
    use crate::testing::{cases, found, sound};
    cases(
        "bad_shebang",
        &sound(),
        "tests/test.sh",
        &[
            ("#!bin/bash\n", "error:1"),
            ("#!/opt/homebrew/bin/bash\n", "error:1"),
            ("#!/usr/bin/env\n", "error:1"),
            ("#!/usr/bin/env bash -e\n", "error:1"),
            ("#!/bin/bash -euo pipefail\n", "error:1"),
            ("\u{feff}#!/usr/bin/python3\n", "error:1"),
            ("\u{feff}#!/bin/bash\n", "warning:1"),
            ("\n#!/bin/bash\n", "warning:1"),
            ("#!/bin/bsh\n", "warning:1"),
            ("#! /bin/bash -e \n", ""),
            ("#!/usr/bin/env -S python3.12 -u\n", ""),
        ],
    );
    assert_eq!(found("bad_shebang", sound().file("tests/test.sh", b"\xff\xfe#\0!\0")), "error tests/test.sh:1");
    let called = sound().file("tests/test.sh", "#!/bin/sh\nsh /tests/a.sh").file("tests/a.sh", b"\xff\xfe:\0");
    assert_eq!(found("bad_shebang", called), "error tests/a.sh:1");
}
