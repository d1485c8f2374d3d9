mod closed_book;
mod git;
mod grader;
mod harbor;
mod kinds;

use programgen_generation::testing::with_record;
use programgen_patch::adding;
use programgen_record::Record;
use programgen_record::nl2repo::{HIDDEN_PATCH, Measured, SOLUTION_PATCH};
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Status, Subject};
use programgen_trial::image::{HIDDEN_TREE, IMAGE_FILE, TREE};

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
        .file("task.toml", "")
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
