mod answers;
mod closed_book;
mod compiled;
mod git;
mod grader;
mod harbor;
mod kinds;
mod network;

use programgen_generation::testing::with_record;
use programgen_patch::adding;
use programgen_record::Record;
use programgen_record::nl2repo::{HIDDEN_PATCH, Measured, SOLUTION_PATCH};
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::trials::testing::{trial, with_control};
use programgen_sdk::{Kind, Report, Status, Subject, Tree};
use programgen_trial::footprint;
use programgen_trial::image::{HIDDEN_TREE, IMAGE_FILE, TREE};

const OFFLINE: &str = "environment.network_mode = 'no-network'";
const SOLVE: &str = "#!/bin/bash\nset -e\ncp /solution/*.py /app/\n";
const CODE: &str = "def total(rows):\n    return sum(row.amount for row in rows)\n";
const TEST: &str = "def test_total():\n    assert total([Row(1), Row(2)]) == 3\n";

fn harbor_task() -> MemoryTree {
    MemoryTree::new()
        .file("task.toml", "")
        .file("environment/Dockerfile", "FROM base")
        .file("solution/solve.sh", SOLVE)
        .file("solution/tally.py", CODE)
        .file("tests/test_tally.py", TEST)
}

fn nl2repo_task(language: &str, package: &str, solution: &[(&str, &str)]) -> MemoryTree {
    let task = MemoryTree::new()
        .file("task.toml", OFFLINE)
        .file("environment/Dockerfile", "FROM base")
        .file(SOLUTION_PATCH, adding(solution))
        .file(HIDDEN_PATCH, adding(&[("tests/test_tally.py", TEST)]));
    let nl2repo = Some(Measured { language: language.into(), packages: vec![package.into()], ..Measured::default() });
    with_record(task, Record { nl2repo, ..Record::new(Kind::Nl2repo, None) })
}

fn image() -> MemoryTree {
    MemoryTree::image()
        .file("etc/passwd", "root:x:0:0::/root:/bin/sh\nagent:x:1000:1000::/home/agent:/bin/sh\n")
        .file("etc/group", "staff:x:50:other,agent\n")
}

fn subject_as(user: &str, kind: Kind, task: MemoryTree, image: MemoryTree) -> Subject {
    let described = serde_json::json!({"id": "sha256:0", "users": [user], "workdir": "/app"});
    let evidence = MemoryTree::new().file(IMAGE_FILE, described.to_string());
    Subject::new(kind, task).with("evidence", evidence).with(TREE, image).with(HIDDEN_TREE, MemoryTree::image())
}

fn isolation(kind: Kind, task: MemoryTree, image: MemoryTree) -> Report {
    Report::of(crate::isolation::check, &subject_as("", kind, task, image))
}

/// A Harbor task whose gold wrote these files, and earned this reward.
fn solved_as(user: &str, reward: &str, task: MemoryTree, image: MemoryTree, written: MemoryTree) -> Subject {
    let before = Tree::from(image.clone());
    let entries = Tree::from(written.clone()).walk("").unwrap();
    let changes = entries.iter().filter(|it| it.is_file() || it.target.is_some()).map(|it| {
        let kind = if it.is_file() { "file" } else { "link" };
        let now = serde_json::json!(
            {"kind": kind, "mode": it.mode, "uid": 0, "gid": 0, "size": it.size, "digest": it.digest, "target": it.target}
        );
        serde_json::json!({"path": it.path, "change": if before.is_file(&it.path) { "changed" } else { "added" }, "now": now})
    });
    let listed = serde_json::json!({"changes": changes.collect::<Vec<_>>()});
    let described = serde_json::json!({"id": "sha256:0", "users": [user], "workdir": "/app"});
    let mut evidence =
        MemoryTree::new().file(IMAGE_FILE, described.to_string()).file(&footprint::file("gold"), listed.to_string());
    if let Ok(script) = Tree::from(task.clone()).read("outside.sh") {
        evidence = evidence.file("raw/solution/solve.sh", script);
    }
    let mut gold = trial("a");
    gold.steps[0].footprint = Some("gold".into());
    let evidence = with_control(evidence, "gold", &gold, &[("verifier/reward.txt", reward)]);
    subject_as(user, Kind::Harbor, task, image).with("evidence", evidence).with(&footprint::tree("gold"), written)
}

fn solved(task: MemoryTree, image: MemoryTree, written: MemoryTree) -> Report {
    Report::of(crate::isolation::check, &solved_as("", "1", task, image, written))
}

#[track_caller]
fn assert_clean(report: &Report) {
    assert!(report.status() == Status::Passed && report.findings.is_empty(), "{report:#?}");
}

#[track_caller]
fn assert_finds(report: &Report, status: Status, rule: &str, path: &str) {
    let found: Vec<_> = report.findings.iter().map(|finding| (finding.rule.as_str(), finding.path.as_str())).collect();
    assert_eq!((report.status(), found), (status, vec![(rule, path)]), "{report:#?}");
    assert!(crate::RULES_BY_CHECK.iter().any(|(_, rules)| rules.page(rule).is_some()));
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}
