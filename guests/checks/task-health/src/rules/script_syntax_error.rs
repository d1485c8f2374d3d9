//! A shell script of the grader is cut off, or closes something that it never opened.

use programgen_sdk::Report;
use programgen_shell::FaultKind;

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A shell script of the grader doesn't parse.
    ///
    /// The shell stops at the fault, so the commands from there on never run. The rule covers a quote, bracket, `if`,
    /// loop or `case` that is never closed, a keyword that closes nothing, and a here-document whose last line has
    /// spaces around it. Text after the script's last `exit` is not read.
    ///
    /// ### Example
    /// `test.sh` has `if pytest /tests; then` and no `fi`.
    ///
    /// ### Fix
    /// Close what the finding names. `bash -n tests/test.sh` shows such faults.
    #[rule(id = "script_syntax_error")]
    const SCRIPT_SYNTAX_ERROR: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    for (path, fault) in task.graders.iter().flat_map(|trace| &trace.faults) {
        let message = match &fault.kind {
            FaultKind::Unclosed("`") => "the backquote on this line is never closed".to_owned(),
            FaultKind::Unclosed(operator @ ("&&" | "||" | "|")) => format!("no command follows this `{operator}`"),
            FaultKind::Unclosed(opener) => format!("the `{opener}` on this line is never closed"),
            FaultKind::Stray(keyword) => format!("the shell doesn't expect `{keyword}` here"),
            FaultKind::UnendedDocument(delimiter) => {
                format!("`{delimiter}` has spaces around it, so the here-document takes in the rest of the script")
            }
            FaultKind::Unsupported => continue,
        };
        report.add(SCRIPT_SYNTAX_ERROR.error(message).in_file(path).at_line(fault.line));
    }
}

#[test]
fn cases() {
    crate::testing::cases(
        "script_syntax_error",
        &crate::testing::sound(),
        "tests/test.sh",
        &[
            ("#!/bin/bash\nif pytest; then\n  echo 1\n", "error:2"),
            ("#!/bin/bash\necho 'done\n", "error:2"),
            ("#!/bin/bash\npytest\nfi\n", "error:3"),
            ("#!/bin/bash\ncat <<E\nit's\nE\n", ""),
            ("#!/usr/bin/env python3\nif True: print('''\n\"''')\n", ""),
        ],
    );
}
