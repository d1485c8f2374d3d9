use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Status, Subject};
use serde_json::json;

const SCRIPT: &str = "#!/bin/bash\npython3 -m pytest eval/tests --junitxml=eval/results.xml\n";
const TESTS: &str = "def test_a(n):\n    assert n\n\nclass TestB:\n    def test_b(self):\n        assert self\n";

fn archive() -> MemoryTree {
    MemoryTree::new().file("eval/run.sh", SCRIPT).file("eval/tests/test_x.py", TESTS)
}

fn official() -> MemoryTree {
    let tests = ["tests.test_x.test_a[1.5]", "eval.tests.test_x.TestB.test_b", "tests.test_x.test_gone"];
    let branch = json!({"tests": tests, "ignored_tests": [{"name": tests[2]}]});
    let record = json!({
        "schema": "programgen.generation/1", "kind": "programbench", "source": {"commit": "ABC1234"},
        "programbench": {"reference": {"digest": "sha256:aa"}},
    });
    MemoryTree::new()
        .file("tests.json", json!({"branches": {"b": branch, "off": {"tests": ["x"], "ignored": true}}}).to_string())
        .file("task.yaml", "repository: a/b\ncommit: abc1234ff\nlanguage: c\neval_clean_hashes: [aa]\n")
        .file("generation.json", record.to_string())
}

fn judge(task: MemoryTree, blobs: MemoryTree) -> Report {
    let report = Report::of(super::sdk_health, &Subject::new(Kind::Programbench, task).with("blobs", blobs));
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, "sdk-health", &report);
    report
}

fn blobs(archive: MemoryTree) -> MemoryTree {
    MemoryTree::new().archive("tests/b.tar.gz", archive)
}

#[test]
fn a_sound_task_passes() {
    let report = judge(official(), blobs(archive()));
    assert_eq!((report.status(), report.rules()), (Status::Passed, vec![]));
    assert_eq!(report.metrics["defined"], 2);
}

#[test]
fn absent_archives_or_records_are_unverified() {
    let report = Report::of(super::sdk_health, &Subject::new(Kind::Programbench, official()));
    assert!(report.status() == Status::Unverified && report.gaps[0].contains("--blobs"), "{report:?}");
    assert_eq!(judge(official().without("generation.json"), blobs(archive())).status(), Status::Unverified);
}

#[test]
fn each_fault_of_an_archive_has_its_rule() {
    let with = |path, text: &str| blobs(archive().file(path, text));
    for (blobs, rule, status) in [
        (MemoryTree::new(), "missing_archive", Status::Failed),
        (MemoryTree::new().file("tests/b.tar.gz", "cut"), "broken_archive", Status::Failed),
        (blobs(archive()).archive("tests/c.tar.gz", archive()), "stray_archive", Status::Passed),
        (blobs(archive().without("eval/run.sh")), "missing_run_script", Status::Failed),
        (with("eval/run.sh", &SCRIPT.replace('\n', "\r\n")), "broken_run_script", Status::Failed),
        (with("eval/run.sh", &format!("\u{feff}{SCRIPT}")), "broken_run_script", Status::Failed),
        (with("eval/run.sh", "\n"), "broken_run_script", Status::Failed),
        (with("eval/run.sh", "pytest\n"), "report_not_named", Status::Passed),
        (with("eval/tests/test_x.py", &TESTS.replace("test_b", "test_c")), "undefined_test", Status::Failed),
        (with("eval/tests/test_x.py", "def test_a(:\n"), "undefined_test", Status::Failed),
        (blobs(archive().without("eval/tests")), "undefined_test", Status::Failed),
        (with("eval/tests/test_x.py", "for n in 'ab':\n    globals()[n] = n\n"), "generated_test", Status::Passed),
    ] {
        let report = judge(official(), blobs);
        assert!(report.rules().iter().all(|found| *found == rule) && !report.findings.is_empty(), "{rule}: {report:?}");
        assert_eq!(report.status(), status, "{rule}");
    }
}

#[test]
fn each_fault_of_the_descriptor_has_its_rule() {
    for (yaml, rule, status) in [
        ("repository: a/b\ncommit: abc1234\nlanguage: c\n", "reference_not_guarded", Status::Failed),
        (
            "{repository: a, commit: abc1234, language: c, eval_clean_hashes: [bb]}",
            "reference_not_guarded",
            Status::Failed,
        ),
        ("{repository: a, commit: def1234, language: c, eval_clean_hashes: [aa]}", "commit_mismatch", Status::Failed),
        ("eval_clean_hashes: [aa]", "incomplete_descriptor", Status::Passed),
    ] {
        let report = judge(official().file("task.yaml", yaml), blobs(archive()));
        assert_eq!((report.rules(), report.status()), (vec![rule], status), "{yaml}");
    }
}

#[test]
fn a_private_library_must_be_guarded_and_another_companion_need_not() {
    for (companion, rules) in [("private-libraries/libx.so.1", vec!["reference_not_guarded"]), ("data", vec![])] {
        let reference = json!({"digest": "sha256:aa", "companions": {companion: "sha256:bb"}});
        let record = json!({"schema": "programgen.generation/1", "kind": "programbench", "programbench": {"reference": reference}});
        assert_eq!(judge(official().file("generation.json", record.to_string()), blobs(archive())).rules(), rules);
    }
}
