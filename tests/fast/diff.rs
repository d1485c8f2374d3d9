//! `diff`.

use programgen_test_support::{Output, Scratch, Value, json, run, sound_task};

const NO_TESTS: &str = "layout: missing_file";

fn verify(scratch: &Scratch, tasks: &str, evidence: &str) {
    let output = run(scratch, &format!("verify {tasks} --level layout --evidence {evidence}"));
    assert!(output.code < 2, "{output:?}");
}

/// A dataset in `set`, with a task for each way to change. `old` and `new` are its evidence before and after.
fn two_runs() -> Scratch {
    let scratch = Scratch::new();
    for name in ["breaks", "mends", "differs", "goes", "stays", "still-fails"] {
        sound_task(&scratch, &format!("set/{name}"));
    }
    let set = scratch.folder("set");
    let script = set.read("mends/tests/test.sh");
    set.remove("mends/tests/test.sh").remove("differs/tests/test.sh").remove("still-fails/tests/test.sh");
    verify(&scratch, "set", "old");
    set.remove("breaks/tests/test.sh").script("mends/tests/test.sh", &script).remove("goes");
    set.script("differs/tests/test.sh", &script).write("differs/task.toml", "= broken");
    sound_task(&set, "@new|\u{1b}[2J");
    verify(&scratch, "set", "new");
    scratch
}

fn changes(output: &Output) -> Vec<String> {
    let words = |line: &Value| format!("{} {}", line["change"].as_str().unwrap(), line["task"].as_str().unwrap());
    output.json_lines().iter().map(words).collect()
}

#[test]
fn each_sort_of_change_is_listed_in_each_format() {
    let scratch = two_runs();
    let output = run(&scratch, "diff old new --format json");
    assert_eq!(
        changes(output.exits(1)),
        ["regressed breaks", "mended mends", "changed differs", "new @new|\u{1b}[2J", "removed goes"]
    );
    let lines = output.json_lines();
    let fields = |at: usize, names: &[&str]| names.iter().map(|name| lines[at][name].clone()).collect::<Value>();
    assert_eq!(fields(0, &["old", "new", "gained", "files_changed"]), json!(["passed", "failed", [NO_TESTS], true]));
    assert_eq!(fields(1, &["gained", "lost"]), json!([[], [NO_TESTS]]));
    assert_eq!((&lines[2]["lost"], lines[2]["gained"].as_array().unwrap().len()), (&json!([NO_TESTS]), 1));
    assert_eq!(output.stderr, "7 tasks: 1 regressed, 1 mended, 1 changed, 1 new, 1 removed, 2 unchanged\n");

    let human = run(&scratch, "diff old new");
    human.exits(1).says("Regressed\n  breaks  passed → failed\n      + layout: missing_file\n      tests/test.sh");
    human.says(r"@new|\u{1b}[2J  passed");
    let markdown = run(&scratch, "diff old new --format markdown");
    markdown.exits(1).says("### ❌ programgen diff: 1 task regressed\n").says(r"| `@new\|\u{1b}[2J` | passed |");
    markdown.says("| `breaks` | passed → failed | `+ layout: missing_file` | `tests/test.sh");

    assert_eq!(run(&scratch, "diff new new").exits(0).stdout, "6 tasks: 0 regressed, 6 unchanged\n");
}

#[test]
fn only_intact_evidence_counts() {
    let scratch = two_runs();
    let forge = |path: &str| scratch.edit_json(path, |result| result["status"] = json!("passed"));
    scratch.copy(scratch.join("old"), "copy");
    forge("copy/still-fails/result.json");
    let output = run(&scratch, "diff old copy --format json");
    assert_eq!(changes(output.exits(3).says("in the new run, the evidence is damaged")), ["uncompared still-fails"]);
    run(&scratch, "diff copy old").exits(3).says("in the old run, the evidence is damaged");

    scratch.remove("new/breaks").copy(scratch.join("new/mends"), "new/breaks");
    scratch.remove("new/stays/receipt.json");
    let output = run(&scratch, "diff old new --format json");
    assert_eq!(changes(output.exits(1))[..2], ["regressed breaks", "regressed stays"]);
    output.says("the evidence is of another task").says("the run did not finish");
}

#[test]
fn a_run_of_some_tasks_removes_no_others() {
    let scratch = two_runs();
    verify(&scratch, "set/mends set/stays", "two");
    let output = run(&scratch, "diff old two --format json");
    assert_eq!(changes(output.exits(0).says("left out: 4 tasks")), ["mended mends"]);
    assert_eq!(changes(&run(&scratch, "diff two old --format json")), ["regressed mends"]);

    // As `--changed-since` writes it.
    scratch.edit_json("new/batch.json", |index| {
        index["tasks"] = json!({"mends": "harbor"});
        index["unchanged"] = json!(["breaks", "differs", "stays", "still-fails"]);
    });
    assert_eq!(changes(run(&scratch, "diff old new --format json").exits(0)), ["mended mends", "removed goes"]);

    verify(&scratch, "set/breaks", "one");
    for old in ["old", "old/breaks", "old/stays"] {
        assert_eq!(changes(run(&scratch, &format!("diff {old} one --format json")).exits(1)), ["regressed breaks"]);
    }
}

#[test]
fn tasks_are_matched_when_the_runs_started_from_different_folders() {
    let scratch = two_runs();
    scratch.copy(scratch.join("set"), "above/set");
    verify(&scratch, "above", "longer");
    let output = run(&scratch, "diff old longer --format json");
    assert_eq!(changes(output.exits(1).says("by the ends of their names"))[0], "regressed set/breaks");
    assert_eq!(changes(run(&scratch, "diff longer old --format json").exits(1))[0], "regressed mends");
}

#[test]
fn other_settings_are_named_and_a_check_that_was_left_out_mends_nothing() {
    let scratch = Scratch::new();
    sound_task(&scratch, "task").replace("solution/solve.sh", "\n", "\r\n");
    scratch.write("policy.toml", "[controls]\nmin_gold = 0.9");
    run(&scratch, "verify task --level quality --evidence deep").exits(1);
    run(&scratch, "verify task --level layout --config policy.toml --offline --evidence shallow").exits(0);
    let output = run(&scratch, "diff deep shallow --format json");
    assert_eq!(changes(output.exits(0).says("the new run left out task-health")), ["uncompared task"]);
    assert_eq!(output.json_lines()[0]["lost"], json!([]));
    output
        .says("differ in level: quality, then layout")
        .says("differ in policy: controls.min_gold")
        .says("flags: offline");
    run(&scratch, "diff shallow deep").exits(1).says("passed → failed, with the same files");
}

#[test]
fn what_is_not_one_run_is_refused() {
    let scratch = two_runs();
    run(&scratch, "diff old set").exits(2).says("set holds no evidence");
    run(&scratch, "diff absent new").exits(2).says("absent is not a folder");
    run(&scratch, "diff . new").exits(2).says("are evidence of the same task, breaks");
}
