//! A task with nothing wrong, and the findings of one rule on a changed copy.

use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Subject};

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

pub const COMPOSE: &str = "environment/docker-compose.yaml";
pub const DOCKERFILE: &str = "environment/Dockerfile";
