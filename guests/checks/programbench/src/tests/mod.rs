//! A task of ten tests in two branches, which each test damages in one way.

mod controls;
mod layout;
mod quality;

use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Status, Subject, Tree};
use serde_json::{Value, json};

const REFERENCE: &str = "the reference build";
const BRANCHES: [&str; 2] = ["a", "b"];

fn digest(bytes: &str) -> String {
    Tree::from(MemoryTree::new().file("file", bytes)).stat("file").unwrap().digest.unwrap()
}

/// Five tests, each in a module of its own.
fn ids(branch: &str) -> Vec<String> {
    (0..5).map(|number| format!("eval.tests.test_{branch}{number}.test_it")).collect()
}

/// A report with one letter for each test: `p`assed, `f`ailed, `s`kipped, or `-` for missing.
fn xml(branch: &str, outcomes: &str) -> String {
    let cases =
        ids(branch).into_iter().zip(outcomes.chars()).filter(|(_, letter)| *letter != '-').map(|(id, letter)| {
            let child = [('f', "<failure/>"), ('s', "<skipped/>")].into_iter().find(|(known, _)| *known == letter);
            let class = id.trim_end_matches(".test_it");
            format!(r#"<testcase classname="{class}" name="test_it">{}</testcase>"#, child.unwrap_or_default().1)
        });
    format!("<testsuite>{}</testsuite>", cases.collect::<String>())
}

fn catalog() -> Value {
    json!({"branches": {"a": {"tests": ids("a")}, "b": {"tests": ids("b")}}})
}

fn descriptor() -> String {
    format!("language: c\neval_clean_hashes:\n- {}\n", digest(REFERENCE).trim_start_matches("sha256:"))
}

fn official() -> MemoryTree {
    MemoryTree::new().file("tests.json", catalog().to_string()).file("task.yaml", descriptor())
}

fn record() -> Value {
    let run =
        |name| json!({"reports": {"a": format!("generation/{name}/a.xml"), "b": format!("generation/{name}/b.xml")}});
    json!({"schema": programgen_record::SCHEMA, "kind": "programbench", "programbench": {
        "reference": {"digest": digest(REFERENCE), "companions": {"data": digest("data")}},
        "archives": {"a": digest("a")},
        "runs": {"gold": run("gold"), "rerun": run("rerun"), "dummy": run("dummy")},
    }})
}

fn harbor() -> MemoryTree {
    let mut task = MemoryTree::new()
        .file("task.toml", "")
        .file("instruction.md", "Rebuild it.")
        .file("environment/Dockerfile", "FROM scratch\n")
        .executable("tests/test.sh", "#!/bin/sh\n")
        .file("tests/tests.json", catalog().to_string())
        .file("tests/task.yaml", descriptor())
        .file("generation.json", record().to_string());
    for branch in BRANCHES {
        task = task.file(&format!("tests/branches/{branch}.tar.gz"), branch);
        for (run, outcomes) in [("gold", "ppppp"), ("rerun", "ppppp"), ("dummy", "fffff")] {
            task = task.file(&format!("generation/{run}/{branch}.xml"), xml(branch, outcomes));
        }
    }
    task
}

fn subject(task: MemoryTree) -> Subject {
    let mut subject = Subject::new(Kind::Programbench, task);
    (subject.policy.tests.min_active, subject.policy.tests.min_categories) = (10, 10);
    subject
}

/// Runs a check, and asserts its status and the set of rules that it reports.
#[track_caller]
fn expect(check: &str, subject: &Subject, status: Status, rules: &[&str]) -> Report {
    let (_, run) = crate::CHECKS.iter().find(|(id, _)| *id == check).unwrap();
    let report = Report::of(*run, subject);
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, check, &report);
    let mut found = report.rules();
    found.dedup();
    assert_eq!((report.status(), found.as_slice()), (status, rules), "{check}: {report:#?}");
    report
}
