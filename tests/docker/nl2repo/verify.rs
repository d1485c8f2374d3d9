use programgen_test_support::{Folder, Programgen, Scratch, Verification};

use programgen_test_support::nl2repo::{Fixture, NODE, PYTHON};

const QUALITY: &[&str] = &["--level", "quality"];

fn passes_at_full(fixture: Fixture, tests: u64) {
    let scratch = Scratch::new();
    let task = fixture.task(&scratch);
    let verified = Verification::of(&task, &[]);
    verified.is("passed");
    assert_eq!(verified.result["certificate"], "production");
    assert_eq!(verified.check("gold")["metrics"]["passed"], tests);
    assert!(verified.check("mutation")["metrics"]["killed"].as_u64() > Some(0), "{:#}", verified.check("mutation"));
    let covered = |check| verified.check(check)["metrics"]["covered_lines"].as_u64().unwrap();
    assert_eq!(covered("gold"), covered("coverage"));
    let findings =
        verified.result["checks"].as_array().unwrap().iter().flat_map(|check| check["findings"].as_array().unwrap());
    let serious: Vec<_> =
        findings.filter(|finding| finding["severity"] != "note" && finding["rule"] != "unpinned_image").collect();
    assert!(serious.is_empty(), "{serious:#?}");
}

#[test]
fn the_python_task_passes_at_full() {
    passes_at_full(PYTHON, 9);
}

#[test]
fn the_node_task_passes_at_full() {
    passes_at_full(NODE, 6);
}

#[test]
fn each_edit_fails_the_check_that_guards_against_it() {
    type Edit = fn(&Folder) -> &Folder;
    let edits: [(&str, &str, Edit); 8] = [
        ("generation-record", "task_changed", |task| task.append("tests/test.sh", "echo 1 >$logs/reward.txt\n")),
        ("measurement", "metric_mismatch", |task| task.replace("generation.json", "\"failed\": 0", "\"failed\": 1")),
        ("coverage", "metric_mismatch", |task| {
            task.replace("generation.json", "\"covered_lines\": ", "\"covered_lines\": 1")
        }),
        ("coverage", "retained_file_changed", |task| {
            task.append(task.json("generation.json")["nl2repo"]["roles"]["coverage"].as_str().unwrap(), "\n")
        }),
        ("contract", "count_mismatch", |task| {
            task.replace("task.toml", "[metadata]\n", "[metadata]\nexpected_test_count = 10\n")
        }),
        ("contract", "denominator_mismatch", |task| {
            task.edit_json("tests/expected.json", |list| drop(list["tests"].as_array_mut().unwrap().pop()))
        }),
        ("patches", "patches_collide", |task| task.append("solution/solution.patch", &task.read("tests/hidden.patch"))),
        ("mode-policy", "metric_mismatch", |task| {
            task.replace("generation.json", "\"hard_pool\": false", "\"hard_pool\": true")
        }),
    ];
    for fixture in [PYTHON, NODE] {
        for (check, rule, edit) in edits {
            let scratch = Scratch::new();
            let task = fixture.task(&scratch);
            Verification::of(edit(&task), &["--level", "quality", "--only", check]).is("failed").failed(check, rule);
        }
    }
}

#[test]
fn a_task_that_loses_its_record_is_unverified_until_it_is_given() {
    let scratch = Scratch::new();
    let task = PYTHON.task(&scratch);
    for path in ["generation.json", "generation"] {
        scratch.copy(task.join(path), &format!("kept/{path}"));
        task.remove(path);
    }
    Verification::of(&task, QUALITY).is("unverified").unverified("generation-record", "generation.json is missing");
    Verification::of(&task, &["--level", "quality", "--generation", scratch.join("kept").to_str().unwrap()])
        .is("passed");
    scratch.write("hard.toml", "[nl2repo]\nmode = \"hard\"\n");
    let hard = Programgen::new(["verify", "task", "--generation", "kept", "--config", "hard.toml"]).args(QUALITY);
    hard.current_dir(&scratch).verified().failed("mode-policy", "not_in_hard_pool");
}

#[test]
fn replay_catches_a_test_that_needs_no_solution_and_a_grader_that_miscounts() {
    let scratch = Scratch::new();
    let inputs = PYTHON.inputs(&scratch);
    inputs.write("source/tests/test_free.py", "def test_free():\n    assert len('a') == 1\n");
    let task = PYTHON.make(&inputs, scratch.folder("task"));
    task.replace("tests/grader/score.py", "passes / len(expected)", "passes / (len(expected) + 1)");
    let verified = Verification::of(&task, &["--only", "gold,dummy"]);
    assert!(verified.failed("gold", "reward_miscounted")["message"].as_str().unwrap().contains("10 of 10"));
    verified.failed("dummy", "dummy_rewarded");
    assert_eq!(verified.finding("dummy", "passes_without_solution")["test"], "tests.test_free.test_free");
}

#[test]
fn replay_catches_recorded_coverage_that_the_tests_do_not_reach() {
    let scratch = Scratch::new();
    let inputs = PYTHON.inputs(&scratch);
    inputs.write("source/spans/extra.py", "a = 1\n".repeat(20));
    inputs.write("source/tests/test_extra.py", "import spans\nif 'yes' == 'yes':\n    import spans.extra\n");
    let task = PYTHON.make(&inputs, scratch.folder("task"));
    task.replace("tests/hidden.patch", "'yes' == 'yes'", "'yes' == 'no'");
    let verified = Verification::of(&task, &["--only", "coverage,gold"]);
    assert_eq!(verified.passed("coverage").rules("gold"), ["coverage_differs"]);
    assert_eq!(verified.failed("gold", "coverage_differs")["path"], "raw/controls/coverage/verifier/coverage.json");
}
