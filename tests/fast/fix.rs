//! `fix` at level quality.

use std::path::Path;
use std::process::Command;

use programgen_evidence::format::Format;
use programgen_test_support::{Folder, Output, Programgen, Scratch, Value, json, run, sound_task};
use programgen_tree::{Digest, Snapshot};

const GRADER: &str = "tests/test.sh";
const OLD_KEYS: &str = "\n[environment]\nmemory = \"2G\"  # enough\n";

/// Covers every file's bytes, mode and link.
fn digest(folder: &Path) -> Digest {
    Snapshot::take(folder, &[]).unwrap().tree().digest()
}

fn fix(scratch: &Folder, arguments: &str) -> Output {
    run(scratch, &format!("fix --level quality {arguments}"))
}

fn lines(scratch: &Folder, arguments: &str) -> Vec<Value> {
    fix(scratch, &format!("{arguments} --format json")).exits(0).json_lines()
}

fn rules(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["rule"].as_str().unwrap()).collect()
}

fn with_crlf(task: &Folder, path: &str) {
    task.write(path, task.read(path).replace('\n', "\r\n"));
}

#[test]
fn a_dataset_is_mended_once_and_all_else_is_copied_exactly() {
    let scratch = Scratch::new();
    let sound = sound_task(&scratch, "set/a/sound");
    sound.link("environment/link", "slug.py").chmod("environment/slug.py", 0o440).chmod("solution", 0o550);
    let faulty = sound_task(&scratch, "set/b c");
    faulty.replace("task.toml", "programgen/sound", "programgen/faulty").append("task.toml", OLD_KEYS);
    let grader = "#!/bin/bash\nset -e\npytest /app/tests\necho 1 >/logs/verifier/reward.txt\n";
    faulty.write(GRADER, grader).write("environment/Dockerfile", "FROM a\nCOPY . /app\n");
    with_crlf(&faulty, GRADER);
    faulty.chmod(GRADER, 0o570).copy(faulty.join("tests"), "environment/tests");
    let pin = |task: &Path| Format::CURRENT.harbor_digest(Snapshot::take(task, &[]).unwrap().tree()).unwrap();
    let listing = |faulty: &Path| {
        let entry =
            |name, task| format!("[[tasks]] # {name}\r\nname = 'programgen/{name}'\r\ndigest = '{}'\r\n", pin(task));
        format!("[dataset]\r\nname = 'a/b'\r\n{}{}", entry("sound", &sound), entry("faulty", faulty))
    };
    scratch.write("set/dataset.toml", listing(&faulty)).script("set/tools/run", "true").link("set/latest", "a");
    let before = digest(&scratch.join("set"));

    let found = lines(&scratch, "set --out new --changed changed.txt --patch all.patch");
    assert_eq!(digest(&scratch.join("set")), before);
    assert_eq!((&found[0]["changed"], &found[1]["status"]), (&json!(false), &json!("passed")), "{found:#?}");
    let mut mended = rules(&found[1]["fixes"]);
    mended.sort_unstable();
    assert_eq!(mended, ["leak_into_environment", "outdated_key", "reward_lost", "script_crlf"]);
    let new = scratch.folder("new/b c");
    assert!(new.read("task.toml").ends_with("\nmemory_mb = 2048  # enough\n"));
    assert!(new.read(GRADER).contains("install -D -m 644 /tests/test_slug.py /app/tests/test_slug.py"));
    assert_eq!(scratch.read("changed.txt"), "new/b c\n");

    // The patch and the new pin are the only differences, in bytes, modes and links.
    let patched = scratch.copy(scratch.join("set"), "patched");
    assert!(Command::new("git").args(["apply", "../all.patch"]).current_dir(&patched).status().unwrap().success());
    patched.write("dataset.toml", listing(&new)).chmod("b c/environment/.dockerignore", 0o644);
    patched.chmod("b c/tests/test.sh", 0o570).chmod("b c/environment/tests/test.sh", 0o570);
    assert_eq!(digest(&patched), digest(&scratch.join("new")));

    assert!(lines(&scratch, "new --out again").iter().all(|task| task["changed"] == false));
    assert_eq!(digest(&scratch.join("again")), digest(&scratch.join("new")));
}

#[test]
fn a_fix_that_does_harm_is_dropped_and_the_others_are_kept() {
    let scratch = Scratch::new();
    let task = sound_task(&scratch, "task");
    // Once a failure no longer ends this script, it pays for anything.
    let grader = "#!/bin/bash\nset -e\npytest /tests\nstatus=$?\necho 1 >/logs/verifier/reward.txt\n";
    task.write(GRADER, grader).append("task.toml", OLD_KEYS);
    let output = fix(&scratch, "task --out new");
    output.exits(0).says("+memory_mb = 2048").says("reward_lost: task-health would report constant_reward");
    output.says("programgen verify new/task --level quality");
    assert_eq!(scratch.read("new/task/tests/test.sh"), grader);
}

#[test]
fn a_leak_that_stays_is_not_hidden_by_mending_its_original() {
    let scratch = Scratch::new();
    let task = sound_task(&scratch, "task");
    with_crlf(&task, "solution/solve.sh");
    task.write("environment/key.sh", task.read("solution/solve.sh"));
    task.append("environment/Dockerfile", "COPY key.sh .\nRUN chmod +x key.sh\n");
    let found = &lines(&scratch, "task --out new")[0];
    assert_eq!((rules(&found["fixes"]), &found["errors"]), (vec!["script_crlf"], &json!(["leak_into_environment"])));
    assert_eq!(found["skipped"][0]["reason"], "environment/Dockerfile:5 may use key.sh");
}

#[test]
fn earlier_evidence_serves_the_tasks_that_have_not_changed() {
    let scratch = Scratch::new();
    for name in ["a", "b", "c"] {
        sound_task(&scratch, &format!("set/{name}"));
    }
    scratch.append("set/a/task.toml", OLD_KEYS);
    run(&scratch, "verify set --level quality --evidence old").exits(0);
    scratch.append("set/c/task.toml", OLD_KEYS);
    let found = run(&scratch, "fix set --from old --out new --format json").exits(0).json_lines();
    let flags: Vec<_> = found.iter().map(|task| json!([task["reused"], task["changed"]])).collect();
    assert_eq!(flags, [json!([true, true]), json!([true, false]), json!([false, true])]);

    let output = run(&scratch, "fix set --from old --out other");
    output.says("1 task got the same edits").says("cp -a old other-evidence");
    scratch.copy(scratch.join("old"), "other-evidence");
    let next = output.stdout.lines().find_map(|line| line.strip_prefix("  programgen ")).unwrap();
    run(&scratch, next).exits(0).says("reused 1 earlier verdict: b");
}

#[test]
fn rules_can_be_chosen_and_a_waived_finding_stays() {
    let scratch = Scratch::new();
    with_crlf(sound_task(&scratch, "task").append("task.toml", OLD_KEYS), GRADER);
    scratch.write(
        "policy.toml",
        "[[waive]]\ncheck = 'task-health'\nrule = 'outdated_key'\nreason = 'An old Harbor runs it.'\n",
    );
    for (number, flags) in ["--rule script_crlf", "--except outdated_key", "--config policy.toml"].iter().enumerate() {
        assert_eq!(rules(&lines(&scratch, &format!("task --out {number} {flags}"))[0]["fixes"]), ["script_crlf"]);
    }
    fix(&scratch, "task --out x --rule root_agent")
        .exits(2)
        .says("there is no fix for `root_agent`")
        .says("script_crlf");
    fix(&scratch, "task --out x --rule forged_conftest").exits(2).says("name a deeper level");
    run(&scratch, "explain script_crlf").says("### Automatic fix");
}

#[test]
fn nothing_is_written_over_or_into_an_input() {
    let scratch = Scratch::new();
    sound_task(&scratch, "elsewhere/task").append("task.toml", OLD_KEYS);
    scratch.write("set/README", "").link("set/linked", "../elsewhere").write("taken", "");
    let before = digest(&scratch);
    fix(&scratch, "set --out taken").exits(2).says("already exists");
    fix(&scratch, "set --out new --patch taken").exits(2).says("already exists");
    fix(&scratch, "set --out set/new").exits(2).says("inside an input");
    fix(&scratch, "set --out elsewhere/task/new").exits(2).says("inside an input");
    fix(&scratch, "set --out new --from set").exits(2).says("is not the evidence");
    fix(&scratch, "set --out new").exits(0);
    assert!(scratch.read("new/linked/task/task.toml").contains("memory_mb"));
    assert_eq!(digest(scratch.remove("new")), before);
}

#[test]
fn a_task_that_cannot_be_copied_does_not_stop_the_others() {
    let scratch = Scratch::new();
    assert!(Command::new("mkfifo").arg(sound_task(&scratch, "a").join("pipe")).status().unwrap().success());
    sound_task(&scratch, "b");
    fix(&scratch, "a b --out new").exits(3).says("a: left out").says("FIFO");
    assert_eq!((scratch.join("new/a").exists(), digest(&scratch.join("new/b"))), (false, digest(&scratch.join("b"))));
}

#[test]
fn without_docker_the_level_is_quality() {
    let scratch = Scratch::new();
    with_crlf(&sound_task(&scratch, "task"), GRADER);
    let call = Programgen::new(["fix", "task", "--out", "new"]).current_dir(&scratch);
    let output = call.env("DOCKER_HOST", format!("unix://{}", scratch.join("none").display())).run();
    output.exits(0).says("using level quality").says("Mended 1 of 1 task").says("No container ran");
}
