//! A task with nothing wrong, and the findings of one rule on a changed copy.

use programgen_fixes::{Case, Fix};
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Outcome, Report, Subject};

pub const PIN: &str = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

pub fn sound() -> MemoryTree {
    MemoryTree::new()
        .file("task.toml", "agent.user = 'agent'\nverifier.environment_mode = 'separate'\n")
        .file("instruction.md", "Greet.\n")
        .file("environment/Dockerfile", format!("FROM debian{PIN}\n"))
        .file("solution/solve.sh", "#!/bin/bash\necho hello > /logs/artifacts/greeting\n")
        .file("tests/test.sh", "#!/bin/sh\ngrep -c hello /logs/artifacts/greeting > /logs/verifier/reward.txt\n")
}

/// The findings of a rule, as `severity path:line` with `, ` between them. Every finding's rule must be declared.
pub fn found(rule: &str, task: MemoryTree) -> String {
    let report = Report::of(crate::task_health, &Subject::new(Kind::Harbor, task));
    assert_eq!(report.gaps, [""; 0]);
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, "task-health", &report);
    assert!(crate::rules::RULES.page(rule).is_some(), "{rule} is not declared");
    let own = report.findings.iter().filter(|finding| finding.rule == rule);
    let line = |line: Option<u32>| line.map(|line| format!(":{line}")).unwrap_or_default();
    own.map(|f| format!("{} {}{}", f.severity, f.path, line(f.line))).collect::<Vec<_>>().join(", ")
}

/// For each case, replaces one file of a task and compares the rule's findings, written without that file's path.
#[track_caller]
pub fn cases(rule: &str, task: &MemoryTree, path: &str, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(found(rule, task.clone().file(path, *text)).replace(&format!(" {path}"), ""), *expected, "{text}");
    }
}

/// What a rule's fix makes of a task that has the rule's finding.
pub fn fix_of(rule: &str, task: MemoryTree) -> Outcome<Fix> {
    let mut findings = Report::of(crate::task_health, &Subject::new(Kind::Harbor, task.clone())).findings;
    findings.retain(|finding| finding.rule == rule);
    assert!(!findings.is_empty());
    let (_, fixer) = crate::rules::FIXERS.iter().find(|(own, _)| own.id() == rule).unwrap();
    fixer(&Case::new(task, findings))
}

/// One file after a rule's fix. Unless the fix declines, the finding must then be gone.
#[track_caller]
pub fn fixed(rule: &str, path: &str, text: impl Into<Vec<u8>>) -> String {
    let fix = fix_of(rule, sound().file(path, text));
    for (path, bytes) in fix.iter().flat_map(|fix| &fix.files) {
        assert_eq!(found(rule, sound().file(path, bytes.clone().unwrap())), "");
    }
    programgen_fixes::testing::edited(&fix, path)
}

#[test]
fn a_page_says_whether_its_rule_has_a_fix() {
    programgen_fixes::testing::assert_pages_agree(crate::RULES_BY_CHECK, crate::rules::FIXERS);
}

pub const COMPOSE: &str = "environment/docker-compose.yaml";
pub const DOCKERFILE: &str = "environment/Dockerfile";
