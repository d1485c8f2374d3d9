//! Nested tests, as TAP and node:test have them. Only leaves count, so that both of node's reports agree.

use crate::{Case, TestOutcome, TestReport};

pub struct Test {
    /// The case's ID is the test's own name, without the names of its parents.
    pub case: Case,
    pub children: Vec<Test>,
    pub is_suite: bool,
}

pub fn flatten(tests: Vec<Test>, report: &mut TestReport) {
    for mut test in tests {
        let crashed = test.case.id.starts_with('/') && test.case.message == "test failed";
        if !crashed && !is_script(&test.case.id) {
            add(test, "", report);
        } else if test.children.is_empty() {
            // node reports a file that crashed as one failure, and a file with no test as one pass.
            test.case.outcome = if is_bad(test.case.outcome) { TestOutcome::Error } else { TestOutcome::Skipped };
            report.collection.push(test.case);
        } else {
            add_group(test, "", report);
        }
    }
}

/// Returns whether the test, or one below it, went wrong.
fn add(mut test: Test, prefix: &str, report: &mut TestReport) -> bool {
    test.case.id.insert_str(0, prefix);
    if test.is_suite || !test.children.is_empty() {
        let prefix = format!("{} > ", test.case.id);
        return add_group(test, &prefix, report);
    }
    let bad = is_bad(test.case.outcome);
    report.cases.push(test.case);
    bad
}

fn add_group(group: Test, prefix: &str, report: &mut TestReport) -> bool {
    let mut explained = false;
    for child in group.children {
        explained |= add(child, prefix, report);
    }
    let bad = is_bad(group.case.outcome);
    if bad && !explained {
        report.collection.push(Case { outcome: TestOutcome::Error, ..group.case });
    }
    bad || explained
}

fn is_bad(outcome: TestOutcome) -> bool {
    outcome >= TestOutcome::Error
}

fn is_script(name: &str) -> bool {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension);
    matches!(extension, Some("js" | "cjs" | "mjs" | "ts" | "cts" | "mts"))
        && (name.starts_with('/') || !name.contains(' '))
}
