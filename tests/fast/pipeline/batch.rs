use std::process::Stdio;

use programgen_test_support::{Output, Programgen, Scratch, Value};

use super::{listing, probe, run, task};

pub fn statuses(output: &Output) -> Vec<String> {
    let line =
        |result: &Value| format!("{} {}", result["task"]["name"].as_str().unwrap(), result["status"].as_str().unwrap());
    output.json_lines().iter().map(line).collect()
}

#[test]
fn every_task_under_a_folder_is_found_and_broken_ones_are_reported() {
    let scratch = Scratch::new();
    task(&scratch, "set/a");
    task(&scratch, "set/deep/é b");
    task(&scratch, "set/described/harbor");
    task(&scratch, "set/no-config").remove("task.toml");
    task(&scratch, "elsewhere");
    scratch.write("set/described/task.toml", "id = 1").write("set/lone/task.toml", "").write("set/docs/README.md", "");
    scratch.link("set/linked", "../elsewhere").link("set/deep/circle", "..");
    let output = run(&scratch, "verify set --level quality --evidence e --format json");
    let expected =
        ["a passed", "deep/é b passed", "described/harbor passed", "linked passed", "lone failed", "no-config failed"];
    assert_eq!(statuses(output.exits(1)), expected);
    assert_eq!(scratch.json("e/deep/é b/result.json"), output.json_lines()[1]);
    run(&scratch, "audit e --task set").exits(0);
    scratch.append("set/a/instruction.md", "More.");
    run(&scratch, "audit e --task set").exits(1).says("instruction.md changed");
}

#[test]
fn the_summary_groups_causes_and_keeps_failed_and_unverified_apart() {
    let scratch = Scratch::new();
    for name in ["a", "b"] {
        task(&scratch, name).remove("instruction.md");
    }
    task(&scratch, "c");
    std::fs::File::create(task(&scratch, "d").join("huge")).unwrap().set_len(65 << 30).unwrap();
    let output = run(&scratch, "verify a b c d --level layout");
    output.exits(1).says("4 tasks: 1 passed, 2 failed, 1 unverified");
    output.says("Failed, by cause\n      2  layout: missing_file  (a, b)");
    output.says("Unverified, by cause\n      1  the task can't be hashed  (d)");
    run(&scratch, "verify c d --level layout").exits(3);
}

#[test]
fn resuming_keeps_what_still_holds_and_overwrites_nothing() {
    let scratch = Scratch::new();
    let names = ["altered", "changed", "failed", "killed", "same"];
    names.iter().for_each(|name| drop(task(&scratch, &format!("set/{name}"))));
    scratch.remove("set/failed/instruction.md");
    let verify = |flags: &str| {
        run(&scratch, format!("verify set --level quality --evidence e --format json --resume {flags}").trim())
    };
    let first = statuses(verify("").exits(1));

    scratch
        .remove("e/killed/receipt.json")
        .append("e/altered/raw/run.json", " ")
        .chmod("set/changed/instruction.md", 0o600);
    let before = listing(&scratch.join("e"));
    assert_eq!(statuses(verify("").exits(1)), first);
    let after = listing(&scratch.join("e"));
    assert!(before.iter().all(|entry| after.contains(entry)));
    let attempts =
        |number: u8| names.map(|name| scratch.join(format!("e/{name}/attempts/{number}/receipt.json")).exists());
    assert_eq!(attempts(2), [true, true, false, true, false]);
    run(&scratch, "audit e --task set").exits(0).says("newest complete attempt");

    scratch.write("policy.toml", "[controls]\nmin_gold = 0.9");
    verify("--config policy.toml").exits(1);
    assert_eq!(attempts(3), [true, true, false, true, false]);
    assert_eq!(attempts(2), [true; 5], "another policy");
    probe(&scratch, &["pass"]);
    verify("--config policy.toml --check probe.wasm").exits(1);
    assert_eq!(attempts(3), [true; 5], "other components");
}

#[test]
fn resuming_one_task_tries_an_unverified_result_again() {
    let scratch = Scratch::new();
    task(&scratch, "task");
    probe(&scratch, &["trap"]);
    for _ in 0..2 {
        run(&scratch, "verify task --level quality --evidence passed --resume").exits(0);
        run(&scratch, "verify task --level quality --evidence unverified --resume --check probe.wasm").exits(3);
    }
    assert!(!scratch.join("passed/attempts").exists() && scratch.join("unverified/attempts/2/receipt.json").exists());
}

#[test]
fn resuming_says_what_it_reused_and_why_it_verifies_again() {
    let scratch = Scratch::new();
    ["set/a", "set/b"].iter().for_each(|path| drop(task(&scratch, path)));
    let (many, one) =
        ("verify set --level quality --evidence e --resume", "verify set/a --level layout --evidence f --resume");
    assert!(!run(&scratch, many).exits(0).stderr.contains("reused"));
    scratch.append("set/b/instruction.md", "More.");
    run(&scratch, many)
        .exits(0)
        .says("reused 1 earlier verdict: a")
        .says("verifying 1 task again, since the task changed: b");
    run(&scratch, one).exits(0);
    run(&scratch, one).exits(0).says("reused the earlier verdict");
}

#[test]
fn after_a_killed_resume_no_outdated_verdict_is_shown() {
    let scratch = Scratch::new();
    ["set/a", "set/b", "set/c"].iter().for_each(|path| drop(task(&scratch, path)));
    run(&scratch, "verify set --level quality --evidence e").exits(0);
    // A check that never ends keeps the run at its first task.
    probe(&scratch, &["loop"]);
    let call = "verify set --level quality --evidence e --resume --jobs 1 --check probe.wasm";
    let mut child = Programgen::new(call.split(' ')).current_dir(&scratch).0.stderr(Stdio::null()).spawn().unwrap();
    while !scratch.join("e/a/attempts/2/raw/run.json").exists() {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap();

    let merged = run(&scratch, "merge e --format json");
    assert_eq!(statuses(merged.exits(3).says("outdated")), ["a unverified", "b unverified", "c unverified"]);
    run(&scratch, "report e --out -").exits(0).says("0 passed").says("the run did not finish");
    run(&scratch, "audit e/c --task set/c").exits(3).says("this result is outdated");

    // The verdicts that the killed run never reached still hold for the first run's settings.
    let again = run(&scratch, "verify set --level quality --evidence e --resume");
    again.exits(0).says("reused 2 earlier verdicts: b, c").says("a later attempt did not finish: a");
    run(&scratch, "merge e").exits(0);
}
