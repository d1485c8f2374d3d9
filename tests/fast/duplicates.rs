//! `duplicates`, and the groups in a dataset's summary. The component's own tests cover what counts as a duplicate.

use programgen_test_support::dataset::task_about;
use programgen_test_support::{Folder, Scratch, json, run};

/// `a` has a copy saved on Windows, and `b` has one with another instruction.
fn dataset(scratch: &Folder) {
    for (path, topic) in [("a", "a"), ("b", "b"), ("c", "c"), ("d", "d"), ("hard/a-again", "a"), ("b-reworded", "b")] {
        task_about(scratch, &format!("set/{path}"), topic);
    }
    let instruction = scratch.read("set/a/instruction.md").replace('\n', "\r\n");
    scratch.write("set/hard/a-again/instruction.md", format!("\u{feff}{instruction}"));
    scratch.write("set/b-reworded/instruction.md", "Turn each title into a slug, as the code in /app means to.\n");
}

#[test]
fn each_group_is_listed_and_fails_the_command() {
    let scratch = Scratch::new();
    dataset(&scratch);
    assert_eq!(
        run(&scratch, "duplicates set --format json").exits(1).json_lines(),
        [
            json!({"tasks": ["a", "hard/a-again"], "against": [], "identical": true, "reason": "same instruction, tests and solution"}),
            json!({"tasks": ["b", "b-reworded"], "against": [], "identical": false, "reason": "same tests and solution"}),
        ]
    );
    let output = run(&scratch, "duplicates set");
    output.says("2 tasks: same tests and solution\n  b\n  b-reworded\n").says("6 tasks: 4 in 2 groups of duplicates");
    assert!(!scratch.join("set/a/.programgen-verification").exists());

    run(&scratch, "duplicates set/a set/c set/d").exits(0).says("3 tasks: no duplicates");
    assert_eq!(run(&scratch, "duplicates set/a --format json").exits(0).stdout, "");
}

#[test]
fn against_lists_only_the_overlap() {
    let scratch = Scratch::new();
    dataset(&scratch);
    for (path, topic) in [("a", "x"), ("twin", "x"), ("leaked", "c")] {
        task_about(&scratch, &format!("held/{path}"), topic);
    }
    let output = run(&scratch, "duplicates set --against held --format json");
    let groups = output.exits(1).says("6 tasks against 3 held out: 1 with a duplicate there").json_lines();
    assert_eq!(groups.len(), 1);
    assert_eq!([&groups[0]["tasks"], &groups[0]["against"]], [&json!(["c", "held/leaked"]), &json!(["held/leaked"])]);
    run(&scratch, "duplicates set/c --against held/leaked").exits(1).says("  held/leaked  (held out)");
    run(&scratch, "duplicates set --against held/a").exits(0);
    run(&scratch, "duplicates set --against nowhere").exits(2).says("--against: nowhere is not a task");
}

#[test]
fn a_task_that_was_not_compared_is_no_pass() {
    let scratch = Scratch::new();
    task_about(&scratch, "set/a", "a");
    scratch.link("set/gone", "../nowhere");
    run(&scratch, "duplicates set").exits(3).says("gone was not compared: it is a link that leads nowhere");
}

#[test]
fn a_summary_has_the_groups_from_the_evidence_alone() {
    let scratch = Scratch::new();
    dataset(&scratch);
    let groups = "Duplicates: 4 tasks in 2 groups\n      2  same instruction, tests and solution  (a, hard/a-again)\n";
    run(&scratch, "verify set --level quality --evidence all").exits(0).says(groups);
    run(&scratch, "verify set --level quality --evidence all --resume").says("reused 6").says(groups);
    for shard in [1, 2] {
        run(&scratch, &format!("verify set --level quality --shard {shard}/2 --evidence shards/{shard}")).exits(0);
    }
    std::fs::remove_dir_all(scratch.join("set")).unwrap();
    run(&scratch, "merge shards").exits(0).says(groups);
}
