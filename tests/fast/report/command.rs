//! What `report` reads, and where it won't write.

use programgen_test_support::{Programgen, Scratch, Value, json};

use super::{causes, dataset, overview, report, verify};

/// Each task of a report, as its name, its status and the causes of that status.
fn rows(scratch: &Scratch, evidence: &str) -> Value {
    let overview = overview(&report(scratch, &[evidence, "--out", "-"]).exits(0).stdout);
    let row = |task: &Value| json!([task["name"], task["status"], causes(&overview, task, &["failed", "unverified"])]);
    overview["tasks"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn evidence_that_is_edited_unfinished_or_missing_is_unverified() {
    let scratch = Scratch::new();
    verify(&scratch, &dataset(&scratch), &[]).exits(1);
    scratch.edit_json("evidence/crlf-1/result.json", |result| result["status"] = json!("passed"));
    scratch.remove("evidence/crlf-2/receipt.json").remove("evidence/bare");
    let expected = json!([
        ["bare", "unverified", ["the task has no evidence"]],
        ["crlf-1", "unverified", ["the evidence is damaged"]],
        ["crlf-2", "unverified", ["the run did not finish"]],
        ["warned <b>é", "passed", []],
    ]);
    assert_eq!(rows(&scratch, "evidence"), expected);

    verify(&scratch, &scratch.folder("my tasks"), &["--resume"]).exits(1);
    assert_eq!(rows(&scratch, "evidence")[2], json!(["crlf-2", "failed", ["task-health: script_crlf"]]));
}

#[test]
fn a_tasks_own_newest_run_is_found() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    let run = || Programgen::new(["verify", "--level", "layout"]).arg(&task).run();
    run().exits(0);
    task.remove("instruction.md");
    run().exits(1);
    for folder in [".", "sound", "sound/.programgen-verification"] {
        assert_eq!(rows(&scratch, folder), json!([["sound", "failed", ["layout: missing_file"]]]));
    }
}

#[test]
fn nothing_is_overwritten_and_no_evidence_is_touched() {
    let scratch = Scratch::new();
    verify(&scratch, &scratch.fixture("harbor/sound"), &[]).exits(0);
    scratch.write("kept.html", "mine").link("alias", "evidence");
    report(&scratch, &["evidence", "--out", "kept.html"]).exits(2).says("already exists");
    assert_eq!(scratch.read("kept.html"), "mine");
    for inside in ["evidence/r.html", "alias/raw/r.html"] {
        report(&scratch, &["evidence", "--out", inside]).exits(2).says("would break its receipt");
        assert!(!scratch.join(inside).exists());
    }
    report(&scratch, &["sound"]).exits(2).says("holds no evidence");
    report(&scratch, &["kept.html"]).exits(2).says("not a folder");

    report(&scratch, &["evidence"]).exits(0).says("programgen-report.html: 1 task");
    let html = scratch.read("programgen-report.html");
    assert_eq!(report(&scratch, &["evidence", "--out", "-"]).stdout, html);
    assert!(!html.contains(scratch.to_str().unwrap()));
}

#[test]
fn the_tasks_of_a_shard_that_never_ran_are_unverified() {
    let scratch = Scratch::new();
    let call = ["verify", "--level", "layout", "--shard", "1/50", "--evidence", "shards/1"];
    Programgen::new(call).arg(dataset(&scratch)).current_dir(&scratch).run().exits(0);
    let rows = rows(&scratch, "shards");
    assert_eq!(rows.as_array().unwrap().len(), 4);
    assert_eq!(rows[3][2], json!(["the task has no evidence"]));
}

#[test]
fn a_run_in_which_no_task_had_changed_has_a_page_and_a_summary() {
    let scratch = Scratch::new();
    verify(&scratch, &dataset(&scratch), &[]).exits(1);
    scratch.edit_json("evidence/batch.json", |index| {
        index["tasks"] = json!({});
        index["unchanged"] = json!(["bare"]);
    });
    assert_eq!(rows(&scratch, "evidence"), json!([]));
    report(&scratch, &["evidence", "--out", "-"]).says("left out 1 task");
    let summary = programgen_test_support::run(&scratch, "merge evidence --format markdown");
    assert!(
        summary.exits(0).stdout.starts_with("### programgen: no task was verified\n\nNote: `this run left out 1 task")
    );
}
