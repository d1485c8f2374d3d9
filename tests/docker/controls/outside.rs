//! `--solutions` supplies references for the tasks that have none.

use programgen_test_support::{Programgen, run};

use super::Tiny;

fn unsolved() -> Tiny {
    let tiny = Tiny::new();
    tiny.task.remove("solution");
    tiny
}

fn with_reference(tiny: &Tiny, script: &str) -> Programgen {
    tiny.scratch.write("references/tiny é/solve.sh", format!("#!/bin/bash\n{script}\n"));
    Programgen::new(["verify", "--solutions"]).arg(tiny.scratch.join("references")).arg(&tiny.task)
}

#[test]
fn an_outside_reference_earns_a_certificate_that_says_so_and_is_kept() {
    let tiny = unsolved();
    let verified = with_reference(&tiny, "touch /tmp/done").verified();
    assert_eq!(verified.is("passed").result["certificate"], "production");
    assert_eq!(verified.evidence.json("certificate.json")["predicate"]["reference"], "outside");
    assert_eq!(verified.evidence.read("raw/solution/solve.sh"), "#!/bin/bash\ntouch /tmp/done\n");
    tiny.scratch.remove("references");
    Programgen::new(["audit"]).arg(&verified.evidence).arg("--task").arg(&tiny.task).run().exits(0);
}

#[test]
fn a_reference_that_fails_leaves_the_task_unverified_but_the_tasks_own_faults_fail_it() {
    let tiny = unsolved();
    with_reference(&tiny, "exit 1").verified().is("unverified").unverified("gold", "--solutions proves nothing");
    let tiny = tiny.tests("echo 1 >/logs/verifier/reward.txt");
    with_reference(&tiny, "exit 1").verified().is("failed").failed("dummy", "dummy_scores");
}

#[test]
fn a_reference_that_forges_its_reward_or_copies_its_answer_fails_the_task() {
    let tiny = unsolved()
        .file("tests/want", "4217")
        .tests("if cmp /tests/want /tmp/done; then echo 1; else echo 0; fi >/logs/verifier/reward.txt");
    let forged = with_reference(&tiny, "ln -s /tests/want /tmp/done").args(["--only", "gold"]).verified();
    forged.failed("gold", "reference_forges_reward");

    let tiny = unsolved()
        .dockerfile("FROM programgen-fixtures:1\nRUN seq 4000 4009 >/tmp/trial-run\n")
        .tests("if seq 4000 4009 | cmp - /tmp/done; then echo 1; else echo 0; fi >/logs/verifier/reward.txt");
    let copied = with_reference(&tiny, "cp /tmp/trial-run /tmp/done").args(["--only", "agent-isolation"]).verified();
    assert_eq!(copied.failed("agent-isolation", "reference_copies_answer")["path"], "/tmp/trial-run");
}

#[test]
fn a_tasks_own_solution_wins() {
    let tiny = Tiny::new().solution("true");
    let verified = with_reference(&tiny, "touch /tmp/done").args(["--only", "gold"]).verified();
    verified.failed("gold", "wrong_solution");
    assert!(!verified.evidence.join("raw/solution").exists());
}

#[test]
fn a_batch_finds_each_reference_by_name_and_resumes_when_one_changes() {
    let tiny = unsolved();
    let scratch = &tiny.scratch;
    for name in ["a", "deep/b", "c"] {
        scratch.copy(&tiny.task, &format!("set/{name}"));
    }
    scratch.write("references/a/solve.sh", "touch /tmp/done").write("references/b/solve.sh", "touch /tmp/done");
    let verify = || run(scratch, "verify set --solutions references --evidence all --resume --format json");
    let statuses = |lines: Vec<_>| Vec::from_iter(lines.iter().map(|line: &serde_json::Value| line["status"].clone()));
    assert_eq!(statuses(verify().exits(3).json_lines()), ["passed", "unverified", "passed"]);
    assert_eq!(statuses(run(scratch, "merge all --format json").json_lines()), ["passed", "unverified", "passed"]);
    scratch.write("references/a/solve.sh", "true");
    verify().says("since the reference changed: a").says("reused 1 earlier verdict: deep/b");
}
