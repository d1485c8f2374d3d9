//! A finding lists all its files.

use programgen_test_support::{Scratch, Verification, json, run};

#[test]
fn a_finding_lists_all_its_files_and_an_audit_finds_them_again() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.append("environment/Dockerfile", "COPY . /app\n");
    for (original, copy) in [("tests/test_slug.py", "a"), ("tests/test.sh", "b"), ("solution/solve.sh", "c")] {
        task.copy(task.join(original), &format!("environment/{copy}"));
    }
    let verified = Verification::of(&task, &["--level", "quality"]);
    let leak = verified.failed("task-health", "leak_into_environment");
    assert_eq!(leak["files"], json!(["environment/c", "environment/b", "environment/a"]));
    assert_eq!(verified.check("task-health")["metrics"].get("programgen:files"), None);
    run(&scratch, &format!("audit {} --task sound", verified.evidence.display())).exits(0);
    run(&scratch, "verify sound --level quality").says("files: environment/c, environment/b, environment/a");
}
