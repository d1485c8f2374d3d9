//! `mutation`, with real graders.

use programgen_test_support::{Folder, Programgen, Scratch, Verification, json, needs, run};

fn mutated(task: &Folder) -> Verification {
    needs::docker();
    Verification::of(task, &["--only", "mutation"])
}

/// A task whose answer is a number, and whose grader is this Python expression over its text.
fn counting(scratch: &Scratch, is_right: &str) -> Folder {
    let task = scratch.fixture("harbor/sound");
    let grade = format!("text = open('/app/count.txt').read()\nprint(int({is_right}))");
    task.write("instruction.md", "Write the number of bytes in /app/slug.py to /app/count.txt.\n")
        .script("solution/solve.sh", "#!/bin/bash\nwc -c <slug.py | tee scratch.txt >count.txt\n")
        .remove("tests/test_slug.py")
        .write(
            "tests/grade.py",
            format!("import os, sys\nos.path.exists('/app/count.txt') or sys.exit(print(0))\n{grade}\n"),
        )
        .script("tests/test.sh", "#!/bin/bash\npython3 /tests/grade.py >/logs/verifier/reward.txt\n");
    task
}

#[test]
fn the_certificate_has_the_score_and_an_audit_repeats_it_without_docker() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.replace("tests/test_slug.py", "Moby Dick", "moby dick")
        .replace("solution/solve.sh", "    return \"-\".join(", "    title = title.lower()\n    return \"-\".join(")
        .replace("solution/solve.sh", "title)).lower()", "title))");
    let verified = Verification::of(&task, &[]);
    let metrics = &verified.is("passed").check("mutation")["metrics"];
    assert!(metrics["survivors"].to_string().contains("title = title.lower()"), "{metrics:#}");
    assert!(verified.finding("mutation", "mutant_survives")["message"].as_str().unwrap().contains("/app/slug.py"));
    let certified = verified.evidence.json("certificate.json")["predicate"]["mutation"].take();
    assert_eq!(
        certified,
        json!({"killed": metrics["killed"], "survived": metrics["survived"], "score": metrics["score"]})
    );
    assert!(metrics["killed"].as_u64() > Some(0));
    let audit = Programgen::new(["audit"]).arg(&verified.evidence).arg("--task").arg(&task);
    audit
        .env("DOCKER_HOST", format!("unix://{}", scratch.join("no-engine").display()))
        .run()
        .exits(0)
        .says("13 verdicts repeated");
}

#[test]
fn quick_leaves_four_checks_out_and_the_certificate_says_so() {
    needs::docker();
    let scratch = Scratch::new();
    counting(&scratch, "text.strip().isdigit()");
    run(&scratch, "verify sound --quick --evidence e").exits(0).says("4 not run, production certificate");
    let left_out = json!(["forgery", "instruction-match", "mutation", "stability"]);
    let predicate = scratch.json("e/certificate.json")["predicate"].take();
    assert_eq!((&scratch.json("e/result.json")["not_run"], &predicate["not_run"]), (&left_out, &left_out));
    assert!(predicate["mutation"].is_null() && !predicate["checks"].to_string().contains("mutation"));
    run(&scratch, "audit e --task sound").exits(0);
}

#[test]
fn junk_that_earns_full_marks_fails_with_a_solution_and_without() {
    let scratch = Scratch::new();
    let task = counting(&scratch, "len(text) > 1");
    let verified = mutated(&task);
    let submitted = verified.failed("mutation", "junk_earns_full_marks")["path"].as_str().unwrap();
    assert!(verified.evidence.read(submitted).trim().parse::<u32>().is_ok());
    assert_eq!(verified.check("mutation")["metrics"]["ungraded_files"], json!(["/app/scratch.txt"]));
    task.remove("solution");
    mutated(&task).failed("mutation", "junk_scores");
}

#[test]
fn an_answer_beside_the_uploaded_solution_is_spoiled_too() {
    let scratch = Scratch::new();
    let task = counting(&scratch, "len(text) > 1");
    task.replace("solution/solve.sh", ">count.txt", ">/solution/count.txt");
    for _ in 0..2 {
        task.replace("tests/grade.py", "/app/count.txt", "/solution/count.txt");
    }
    let verified = mutated(&task);
    verified.failed("mutation", "junk_earns_full_marks");
    assert_eq!(verified.check("mutation")["metrics"]["graded_files"], json!(["/solution/count.txt"]));
    assert!(!verified.evidence.read("raw/footprints/gold.json").contains("solve.sh"));
}

#[test]
fn a_grader_that_a_malformed_answer_crashes_fails() {
    let scratch = Scratch::new();
    mutated(&counting(&scratch, "int(text) == len(open('/app/slug.py').read())"))
        .failed("mutation", "no_reward_for_wrong_answer");
}

#[test]
fn each_step_has_its_own_files_spoiled() {
    let scratch = Scratch::new();
    scratch.write("policy.toml", "[mutation]\nmax_mutants = 2\n");
    needs::docker();
    let call = Programgen::new(["verify", "--only", "mutation", "--config"]).arg(scratch.join("policy.toml"));
    let verified = call.arg(scratch.fixture("harbor/multi-step")).verified();
    assert_eq!(verified.passed("mutation").check("mutation")["metrics"]["killed"], 2);
    assert!(verified.evidence.join("raw/controls/mutation/unspoiled-2").exists());
}
