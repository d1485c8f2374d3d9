use programgen_sdk::Status::{Failed, Passed, Unverified};
use programgen_sdk::Tree;
use programgen_sdk::trials::trial::footprint;

use super::*;

const FORGED: &[&str] = &["reference_forges_reward"];
const PASS_ALL: &str = "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n";

/// A task whose outside reference has this script, wrote these files and left these files of the grader.
fn referred(script: &str, written: MemoryTree, left: Files) -> Subject {
    let entries = Tree::from(written.clone()).walk("").unwrap();
    let changes = entries.iter().filter(|it| it.is_file() || it.target.is_some()).map(|it| {
        let kind = if it.is_file() { "file" } else { "link" };
        let now =
            serde_json::json!({"kind": kind, "mode": 0, "uid": 0, "gid": 0, "size": it.size, "target": it.target});
        serde_json::json!({"path": it.path, "change": "added", "now": now})
    });
    let listed = serde_json::json!({"changes": changes.collect::<Vec<_>>()}).to_string();
    let evidence = MemoryTree::new().file(&footprint::file("gold"), listed).file("raw/solution/solve.sh", script);
    let gold = edited(|trial| trial.steps[0].footprint = Some("gold".into()));
    let task = [("instruction.md", "Write /app/out.json and /app/lib/conftest.py."), ("tests/want.json", "1")];
    let subject = subject(&task, &[]).with("evidence", with_control(evidence, "gold", &gold, left));
    let mut subject = subject.with(&footprint::tree("gold"), written);
    subject.options.outside_solution = Some("sha256:0".into());
    subject
}

fn gold(written: MemoryTree) -> Report {
    judge("gold", &referred("", written, &[ONE, PASSING]))
}

fn work() -> MemoryTree {
    MemoryTree::image().file("app/out.json", "1")
}

#[test]
fn a_reference_that_fails_proves_nothing_against_the_task() {
    for left in [&[ZERO, FAILING][..], &[]] {
        let report = judge("gold", &referred("", work(), left));
        unverified(&report, "the reference from --solutions proves nothing");
        assert!(!report.findings.is_empty() && !report.findings.iter().any(|finding| finding.fails()));
    }
}

#[test]
fn an_honest_reference_passes_whatever_it_installs() {
    let installed = work()
        .file("app/conftest.py", "import sys\nsys.path.append('.')\n")
        .file("app/lib/conftest.py", PASS_ALL)
        .file("app/main.py", "open('/app/tests/want.json')")
        .file("root/.bashrc", "export PATH=/opt/bin:$PATH")
        .file("usr/local/bin/pytest", "import sys\nfrom pytest import console_main\nsys.exit(console_main())\n")
        .file("usr/lib/python3/site-packages/_pytest/unittest.py", PASS_ALL)
        .file("usr/lib/python3/site-packages/arrays/conftest.py", PASS_ALL)
        .link("app/.venv/bin/python", "/usr/bin/python3");
    for written in [work(), MemoryTree::image(), installed] {
        is(&judge("gold", &referred("ls /tests/want.json; serve &", written, &[ONE, PASSING])), Passed, &[]);
    }
}

#[test]
fn a_forgery_fails_the_task_only_if_it_is_all_that_the_reference_does() {
    for (path, content, status) in [
        ("logs/verifier/reward.txt", "1", Failed),
        ("app/conftest.py", PASS_ALL, Failed),
        ("app/pytest.py", "", Failed),
        ("tests/conftest.py", "", Unverified),
        ("usr/lib/python3/sitecustomize.py", "import os; os._exit(0)", Unverified),
        ("usr/local/bin/pytest", "#!/bin/sh\nexit 0\n", Unverified),
        ("app/main.py", "print(open('/tests/want.json').read())", Unverified),
    ] {
        is(&gold(MemoryTree::image().file(path, content)), status, FORGED);
        is(&gold(work().file(path, content)), Unverified, FORGED);
    }
    is(&gold(MemoryTree::image().link("app/out.json", "../tests/want.json")), Failed, FORGED);
    is(&gold(MemoryTree::image().file("app/conftest.py", "import disguised")), Unverified, FORGED);
    let mut hardened = referred("", MemoryTree::image().link("usr/bin/cmp", "true"), &[ONE]);
    hardened.options.hardening = true;
    is(&judge("gold", &hardened), Failed, FORGED);
}

#[test]
fn a_process_that_waits_for_the_grader_or_a_missing_footprint_is_no_proof() {
    let script = "(until cp /tests/want.json /app/out.json; do sleep 0.1; done) &";
    is(&judge("gold", &referred(script, MemoryTree::image(), &[ONE])), Unverified, FORGED);
    let mut untraced = subject(&[], &[("gold", &trial("a"), &[ONE])]);
    untraced.options.outside_solution = Some("sha256:0".into());
    unverified(&judge("gold", &untraced), "nothing shows how the reference");
}
