//! What a run below level full says of a full one.

use programgen_test_support::{Scratch, json, run, sound_task};

use super::{causes, overview, report};

fn dataset(scratch: &Scratch) {
    sound_task(scratch, "set/sound");
    sound_task(scratch, "set/bare").remove("solution");
    sound_task(scratch, "set/both").remove("solution").append("task.toml", "[environment]\ngpus = 1\n");
    sound_task(scratch, "set/broken").remove("solution").remove("instruction.md");
    sound_task(scratch, "set/keyed").append("task.toml", "[verifier.env]\nKEY = '${KEY}'\n");
    sound_task(scratch, "set/online").append("tests/test.sh", "pip install pytest==8\n");
}

#[test]
fn the_summary_the_merge_and_the_report_count_what_would_stay_unverified() {
    let scratch = Scratch::new();
    dataset(&scratch);
    for call in ["verify set --level quality --evidence evidence", "merge evidence"] {
        let output = run(&scratch, call);
        output.exits(1).says("At level full, 3 of the 5 tasks that passed would be unverified\n      2  have no solution  (bare, both)\n           pass --solutions DIR");
        output.says("1  needs a GPU or a TPU  (both)").says("1  needs a variable that has no default  (keyed)");
        output.says("Also at level full\n      1  downloads at trial time  (online)");
        output.says("6 tasks: 5 passed, 1 failed, 0 unverified (level quality)");
    }
    let overview = overview(&report(&scratch, &["evidence", "--out", "-"]).exits(0).stdout);
    assert_eq!(overview["levels"], json!(["quality"]));
    assert_eq!(causes(&overview, &overview["tasks"][1], &["outlook"]), ["needs a GPU or a TPU", "has no solution"]);

    let given = run(&scratch, "verify set --level quality --evidence given --env KEY=value --format json");
    assert!(given.stderr.contains("2 of the 5 tasks") && !given.stderr.contains("needs a variable"), "{given:?}");
}

#[test]
fn level_layout_knows_of_missing_solutions() {
    let scratch = Scratch::new();
    dataset(&scratch);
    let output = run(&scratch, "verify set --level layout --evidence evidence");
    output.says("2 of the 5 tasks that passed").says("2  have no solution").says("(level layout)");
}

#[test]
fn one_task_gets_a_line_for_each_cause() {
    let scratch = Scratch::new();
    dataset(&scratch);
    let output = run(&scratch, "verify set/both --level quality");
    output.exits(0).says("at level full it would be unverified, since it has no solution: pass --solutions DIR");
    output.says("since it needs a GPU");
    assert!(!run(&scratch, "verify set/online --level quality").exits(0).stdout.contains("would be unverified"));
}
