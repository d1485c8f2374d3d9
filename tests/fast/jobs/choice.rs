//! Which trial becomes a task's reference, and what is said of a task that gets none.

use programgen_test_support::jobs::{Trial, trajectory};
use programgen_test_support::{Scratch, json, run};

use super::{assert_refused, import, solved};

#[test]
fn the_best_trial_is_chosen_and_its_origin_is_recorded() {
    let scratch = Scratch::new();
    let trial = |name: &str, reward| Trial::new(&scratch, &format!("job/{name}"), "/home/ada/set/a", "agent", reward);
    let command = json!(["bash", {"command": "true"}]);
    trial("1-partial", 0.5).ran("true");
    trial("2-forged", 1.0).ran("echo 1 >/logs/verifier/reward.txt");
    trial("3-gap", 1.0).did(&json!([command, ["browser_click", {}]]));
    trial("4-long", 1.0).did(&json!([command, command, command]));
    trial("5-short", 1.0).did(&json!([command, ["Read", {}], command]));
    for (best, caution) in
        [("5-short", ""), ("4-long", ""), ("3-gap", "`browser_click`"), ("2-forged", "/logs/verifier")]
    {
        let origin = import(&scratch, "")["a"]["reference"].clone();
        assert_eq!([&origin["job"], &origin["trial"], &origin["from"]], ["job", best, "commands"]);
        assert!(origin["cautions"][0].as_str().map_or(caution.is_empty(), |text| text.contains(caution)), "{origin}");
        assert_eq!(scratch.json("refs/a/origin.json"), origin);
        assert!(!origin.to_string().contains("ada"));
        scratch.remove(&format!("job/{best}"));
    }
    assert_refused(&import(&scratch, "")["a"], "of 1 trial, none scored 1: the best score is 0.5");
    assert!(!scratch.join("refs").exists());
    assert_eq!(import(&scratch, "--min-reward 0.5")["a"]["reference"]["reward"], 0.5);
}

#[test]
fn each_task_without_a_reference_is_named_with_the_reason() {
    let scratch = Scratch::new();
    solved(&scratch, "good", "agent").ran("true");
    solved(&scratch, "oracle", "oracle");
    solved(&scratch, "talker", "agent").did(&json!([["browser_click", {}]]));
    solved(&scratch, "crashed", "agent").errored("ApiError").with("verifier_result", json!(null));
    solved(&scratch, "running", "agent").0.remove("result.json");
    solved(&scratch, "cut", "agent").0.write("result.json", "{\"task_name\":");
    solved(&scratch, "garbled", "agent").0.write("agent/trajectory.json", "{\n\"steps\": 1}");
    scratch.write("job/nameless/trial.log", "").write("job/result.json", "{}").write("job/config.json", "{}");
    let tasks = import(&scratch, "");
    for (task, reason) in [
        ("oracle", "oracle left no agent/trajectory.json, oracle left no artifacts"),
        ("talker", "agent left no commands (a call of `browser_click` is left out)"),
        ("crashed", "1 had an error (ApiError)"),
        ("running", "it did not finish"),
        ("cut", "result.json is malformed"),
        ("garbled", "agent/trajectory.json is malformed: invalid type: integer `1`, expected a sequence at line 2"),
    ] {
        assert_refused(&tasks[task], reason);
        assert!(!scratch.join("refs").join(task).exists());
    }
    let output = run(&scratch, "import harbor-job job job/good__1 --out second");
    output.exits(0).says("made  good  from the commands of agent in job/good__1\n").says("none  oracle\n");
    output
        .says("job/nameless names no task")
        .says("for 1 of 7 tasks.\nNext: programgen verify DATASET --solutions second");
}

#[test]
fn a_score_has_the_keys_that_the_controls_would_use() {
    let scratch = Scratch::new();
    let rewards = |task, rewards| {
        _ = solved(&scratch, task, "agent").ran("true").with("verifier_result", json!({"rewards": rewards}))
    };
    rewards("named", json!({"reward": 1, "style": 0}));
    rewards("several", json!({"eligible": 1, "style": 0}));
    let made = |flags| import(&scratch, flags).values().map(|task| task["reason"].is_null()).collect::<Vec<_>>();
    assert_eq!(made(""), [true, false]);
    assert_eq!(made("--reward-key eligible"), [false, true]);
}

#[test]
fn tasks_are_told_apart_by_their_paths_and_contents() {
    let scratch = Scratch::new();
    let trial = |place: &str, task, version: &str, day: u8| {
        let trial = Trial::new(&scratch, &format!("job/{place}"), task, "agent", 1.0);
        let started = format!("2026-01-0{day}T00:00:00Z");
        trial.ran("true").with("task_checksum", json!(version)).with("started_at", json!(started));
    };
    trial("1", "/set/easy/twin", "1", 1);
    trial("2", "/set/hard/twin", "2", 1);
    trial("3", "/home/ada/moved", "3", 1);
    trial("4", "C:\\tasks\\moved", "3", 1);
    trial("5", "set/edited", "old", 1);
    trial("6", "set/edited", "new", 2);
    let tasks = import(&scratch, "");
    assert_eq!(tasks.keys().collect::<Vec<_>>(), ["easy/twin", "edited", "hard/twin", "moved"]);
    assert_eq!(tasks["edited"]["reference"]["trial"], "6");
    scratch.remove("job/6/agent");
    assert_eq!(import(&scratch, "")["edited"]["reference"]["cautions"], json!(["a later trial ran a changed task"]));
}

#[test]
fn artifacts_come_first_only_if_the_grader_saw_nothing_else() {
    let scratch = Scratch::new();
    let trial = solved(&scratch, "a", "agent");
    trial.ran("true").collected(&["/app/out"]).0.write("artifacts/app/out", "1");
    let source = |flags| import(&scratch, flags)["a"]["reference"]["from"].clone();
    assert_eq!([source(""), source("--from artifacts")], ["commands", "artifacts"]);
    trial.with("verifier_environment_mode", json!("separate"));
    assert_eq!([source(""), source("--from commands")], ["artifacts", "commands"]);
    trial.0.edit_json("artifacts/manifest.json", |entries| {
        let sidecar = json!({"source": "/db", "destination": "artifacts/db", "status": "ok", "service": "db"});
        entries.as_array_mut().unwrap().push(sidecar);
    });
    assert_eq!(source(""), "commands");
}

#[test]
fn each_step_gets_what_was_done_in_it_and_no_more() {
    let scratch = Scratch::new();
    let trial = solved(&scratch, "a", "agent");
    trial.with("step_results", json!([{"step_name": "one"}, {"step_name": "two"}]));
    let turns = |words: &[&str]| {
        let mut turns = trajectory(&words.iter().map(|word| json!(["bash", {"command": word}])).collect());
        for (turn, word) in turns["steps"].as_array_mut().unwrap().iter_mut().zip(words) {
            turn["timestamp"] = json!(word);
        }
        turns
    };
    // The agent resumes its session in the second step, and its trajectory goes on in another file.
    let mut resumed = turns(&["first", "second"]);
    resumed["continued_trajectory_ref"] = json!("trajectory.cont-1.json");
    let mut continued = turns(&["copied", "third"]);
    continued["steps"][0]["is_copied_context"] = json!(true);
    trial.0.write("steps/one/agent/trajectory.json", turns(&["first"]).to_string());
    trial.0.write("steps/two/agent/trajectory.json", resumed.to_string());
    trial.0.write("steps/two/agent/trajectory.cont-1.json", continued.to_string());
    import(&scratch, "");
    let commands = |step: &str| {
        let script = scratch.read(&format!("refs/a/{step}/solve.sh"));
        script.lines().filter_map(|line| line.strip_prefix("run 0 '.' ")).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([commands("one"), commands("two")], ["'first'", "'second' 'third'"]);
}
