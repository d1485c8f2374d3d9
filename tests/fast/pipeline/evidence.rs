use programgen_test_support::{Scratch, Value, Verification, json};

use super::{listing, run, sha256, task};

#[test]
fn a_layout_run_lists_every_check_and_verifies_only_layout() {
    let scratch = Scratch::new();
    let run = Verification::of(&task(&scratch, "sound"), &["--level", "layout"]);
    run.is("passed").passed("layout");
    for check in ["task-health", "gold", "rerun", "dummy", "agent-isolation"] {
        run.unverified(check, "above the requested level");
    }
    assert_eq!(run.result["schema"], "programgen.result/1");
    assert_eq!(run.result["task"], json!({"name": "sound", "kind": "harbor"}));
    assert_eq!(run.evidence.json("result.json"), run.result);
    for (path, digest) in run.result["hashes"]["evidence"].as_object().unwrap() {
        assert_eq!(*digest, sha256(&run.evidence.join(path)), "{path}");
    }
}

#[test]
fn bytes_permissions_and_links_are_hashed_apart() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    task.write("a", "1").write("b", "").link("link", "a");
    let payload = || Verification::of(&task, &["--level", "layout"]).result["hashes"]["payload"].clone();
    let mut before = payload();
    let mut changed = || {
        let after = payload();
        let keys: Vec<_> =
            ["bytes", "permissions", "links"].into_iter().filter(|key| before[key] != after[key]).collect();
        before = after;
        keys
    };
    task.write("a", "2");
    assert_eq!(changed(), ["bytes"]);
    task.chmod("a", 0o600);
    assert_eq!(changed(), ["permissions"]);
    task.remove("link").link("link", "b");
    assert_eq!(changed(), ["links"]);
    task.write("a", "2").write(".programgen-verification/runs/old/result.json", "{}");
    assert_eq!(changed(), [""; 0]);
}

#[test]
fn default_evidence_goes_under_the_task_and_earlier_runs_stay() {
    let scratch = Scratch::new();
    task(&scratch, "task");
    let results: Vec<Value> = (0..2)
        .map(|_| run(&scratch, "verify task --level quality --format json").exits(0).json_lines().remove(0))
        .collect();
    assert_eq!(results[0], results[1]);
    let receipts = listing(&scratch.join("task/.programgen-verification/runs"));
    assert_eq!(receipts.iter().filter(|entry| entry.path.ends_with("/receipt.json")).count(), 2);
}

#[test]
fn a_wrong_call_exits_2_and_touches_nothing() {
    let scratch = Scratch::new();
    task(&scratch, "task");
    task(&scratch, "linked").link(".programgen-verification", "../taken");
    scratch.write("taken/old", "kept").write("nothing/notes.txt", "").write("typo.toml", "[tests]\nmin_activ = 1\n");
    let before = listing(&scratch);
    for (arguments, cause) in [
        ("nothing --evidence new", "not a task"),
        ("absent --evidence new", "not a task"),
        ("task/task.toml", "not a task"),
        ("task --evidence taken", "already exists"),
        ("task linked --evidence taken", "already exists"),
        ("task --evidence taken --resume", "not the evidence"),
        ("task linked --evidence taken --resume", "not the evidence"),
        ("task --evidence task/tests/new", "inside the task"),
        ("task linked --evidence task/new", "inside the task"),
        ("linked", "is a link"),
        ("task --config typo.toml", "min_activ"),
        ("task --config absent.toml", "absent.toml"),
        ("task --only glod", "no check `glod`"),
        ("task --level fast", "fast"),
        ("task --shard 0/2", "from 1"),
        ("task --sign typo.toml", "not an Ed25519 private key"),
        ("task --env NOT_SET_ANYWHERE", "not set"),
        ("task --generation absent", "not a folder"),
    ] {
        let output = run(&scratch, &format!("verify {arguments}"));
        assert_eq!(output.exits(2).says(cause).stdout, "", "{arguments}");
    }
    assert_eq!(listing(&scratch), before);
}

#[test]
fn the_policy_is_the_users_and_never_the_tasks() {
    let scratch = Scratch::new();
    let task = task(&scratch, "task");
    for path in ["programgen.toml", "config.toml", "programgen/config.toml"] {
        task.write(path, "[controls]\nmin_gold = 0.1\n");
    }
    scratch.write("home/programgen/config.toml", "\u{feff}[controls.task.task]\r\n\r\nmin_gold = 0.5\r\n");
    let min_gold = |config_home: &std::path::Path| {
        let call = programgen_test_support::Programgen::new(["verify", ".", "--level", "layout"]).current_dir(&task);
        call.env("XDG_CONFIG_HOME", config_home).env("HOME", scratch.join("nobody")).verified().result["policy"]["controls"]["min_gold"].clone()
    };
    assert_eq!(min_gold(&scratch.join("home")), 0.5);
    assert_eq!(min_gold(".".as_ref()), 1.0);
}

#[test]
fn values_of_variables_are_not_recorded() {
    let scratch = Scratch::new();
    let run = Verification::of(
        &task(&scratch, "task"),
        &["--level", "quality", "--env", "A=sesame", "--build-arg", "B=sesame"],
    );
    assert_eq!((&run.result["options"]["env"], &run.result["options"]["build_args"]), (&json!(["A"]), &json!(["B"])));
    for file in listing(&run.evidence).iter().filter(|entry| entry.is_file()) {
        assert!(!run.evidence.read(&file.path).contains("sesame"), "{}", file.path);
    }
}

#[test]
fn a_check_that_was_left_out_keeps_the_task_from_passing() {
    let scratch = Scratch::new();
    let run = Verification::of(&task(&scratch, "task"), &["--level", "quality", "--only", "layout"]);
    run.is("unverified").passed("layout").unverified("task-health", "--only");
    assert_eq!(run.result["diagnostic"], true);
}
