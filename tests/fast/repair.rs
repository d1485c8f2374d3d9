//! The repair loop, with real commands.

use programgen_test_support::repair::repair;
use programgen_test_support::{Folder, Programgen, Scratch, Value, json};

/// A Harbor task that fails `layout`, which needs no Docker.
fn without_instruction(scratch: &Folder) -> Folder {
    let task = scratch.fixture("harbor/sound");
    task.remove("instruction.md");
    task
}

const LAYOUT: [&str; 2] = ["--level", "layout"];

#[test]
fn it_ends_after_repair_rounds_and_keeps_each() {
    let scratch = Scratch::new();
    let task = without_instruction(&scratch);
    task.chmod("task.toml", 0o600).link("alias", "task.toml");
    let script = "echo \"round $PROGRAMGEN_ROUND\" | tee -a \"$PROGRAMGEN_TASK/notes\"; cmp - \"$PROGRAMGEN_FAILURES\"";
    let output = repair(&scratch, &task, script, &["--level", "layout", "--format", "json"]);
    let out = scratch.folder("out");
    assert_eq!(output.exits(1).json_lines(), [out.json("repair.json")]);
    assert_eq!(out.json("repair.json")["ended"], "out-of-rounds");
    assert_eq!(out.read("round-1/task/sound/notes"), "round 1\n");
    assert_eq!(out.read("round-3/task/sound/notes"), "round 1\nround 2\nround 3\n");
    assert_eq!(out.read("round-3/command.log"), "round 3\n");
    assert!((0..=3).all(|round| out.join(format!("round-{round}/evidence/receipt.json")).is_file()));
    assert!(!out.join("round-4").exists() && !task.join("notes").exists());
    let mode = |task: &Folder| task.join("task.toml").metadata().unwrap().permissions();
    assert!(
        mode(&out.folder("round-3/task/sound")) == mode(&task) && out.join("round-3/task/sound/alias").is_symlink()
    );
}

#[test]
fn it_ends_early_with_the_cause() {
    for (script, ended, cause) in [
        ("true", "no-change", "changed nothing"),
        ("echo x > instruction.md; exit 4", "command-failed", "exit status: 4"),
        ("sleep 600", "command-failed", "ran out of time"),
        ("touch tests/hidden.patch", "command-failed", "into a nl2repo task"),
        ("echo x | tee instruction.md ../../../../sound/instruction.md", "command-failed", "only its copy"),
    ] {
        let scratch = Scratch::new();
        scratch.write("policy.toml", "[agent]\ntimeout_sec = 2");
        repair(&scratch, &without_instruction(&scratch), script, &["--level", "layout", "--config", "policy.toml"])
            .exits(1)
            .says(cause);
        let summary = scratch.json("out/repair.json");
        assert_eq!((&summary["ended"], &summary["repaired"]), (&json!(ended), &Value::Null));
    }
}

#[test]
fn a_task_that_passes_is_left_alone() {
    let scratch = Scratch::new();
    repair(&scratch, &scratch.fixture("harbor/sound"), "exit 1", &LAYOUT).exits(0).says("passes as it is");
    assert!(!scratch.join("out/round-1").exists());
}

#[test]
fn a_wrong_call_writes_nothing() {
    let scratch = Scratch::new();
    let task = without_instruction(&scratch);
    scratch.write("taken/file", "mine");
    for (command, out, cause) in [
        ("true", "taken", "already exists"),
        ("true", "sound/out", "is inside"),
        ("no-such-program", "out", "on the PATH"),
        ("sound/solution/solve.sh", "out", "nothing from a task runs on the host"),
        ("true && true", "out", "use sh -c"),
        ("sh -c 'true", "out", "never closed"),
    ] {
        let call = Programgen::new(["repair", "--command", command, "--out", out]).arg(&task).args(LAYOUT);
        call.current_dir(&scratch).run().exits(2).says(cause);
    }
    assert!(!scratch.join("out").exists() && !task.join("out").exists() && scratch.read("taken/file") == "mine");
}
