//! `report --job`.

use programgen_test_support::jobs::Trial;
use programgen_test_support::{Scratch, Value, json, sound_task};

use super::{causes, overview, report, verify};

/// Verifies tasks that all differ, and returns a way to get each one's digest.
fn verified<'a>(scratch: &'a Scratch, names: &[&str], flags: &[&str]) -> impl Fn(&str) -> Value + use<'a> {
    names.iter().for_each(|name| _ = sound_task(scratch, &format!("set/{name}")).append("instruction.md", name));
    verify(scratch, &scratch.folder("set"), flags).exits(0);
    |name| scratch.json(&format!("evidence/{name}/result.json"))["hashes"]["harbor"].take()
}

/// Each task as its name, its numbers of solved, scored and errored trials, and its marks.
fn rows(overview: &Value) -> Value {
    let row = |task: &Value| {
        let rate = &task["rate"];
        json!([task["name"], rate["solved"], rate["graded"], rate["errored"], causes(overview, task, &["jobs"])])
    };
    overview["tasks"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn a_trial_with_an_error_is_counted_apart() {
    let scratch = Scratch::new();
    scratch.write("policy.toml", "[controls.task.partial]\nmin_gold = 0.5\n");
    let _ =
        verified(&scratch, &["broken", "easy", "hard", "mixed", "partial", "untried"], &["--config", "policy.toml"]);
    let trial = |place: &str, task, reward| Trial::new(&scratch, place, task, "agent", reward);
    trial("one/1", "easy", 1.0);
    trial("one/2", "easy", 0.0).errored("RateLimitError");
    trial("one/3", "hard", 0.9);
    trial("one/4", "mixed", 1.0);
    trial("one/5", "partial", 0.5);
    trial("one/6", "broken", 1.0).0.remove("result.json");
    // An older Harbor doesn't say whether a reward is valid. An agent that runs out of time has failed.
    trial("two/1", "mixed", 0.0).errored("AgentTimeoutError").with("reward_valid", json!(null));
    trial("two/2", "mixed", 0.0).errored("APIConnectionError").with("reward_valid", json!(null));
    let output = report(&scratch, &["evidence", "--out", "-", "--job", "one", "--job", "two", "--job", "one/1"]);
    let overview = overview(&output.exits(0).stdout);
    let expected = json!([
        ["broken", 0, 0, 1, ["every trial had an error"]],
        ["easy", 1, 1, 1, ["everybody solves it"]],
        ["hard", 0, 1, 0, ["nobody solves it"]],
        ["mixed", 1, 2, 1, []],
        ["partial", 1, 1, 0, ["everybody solves it"]],
        ["untried", 0, 0, 0, ["no trial ran it"]],
    ]);
    assert_eq!(rows(&overview), expected);
    assert_eq!(overview["tasks"][1]["rate"]["errors"], json!({"RateLimitError": 1}));
    assert!(!output.stdout.contains(scratch.to_str().unwrap()));
}

#[test]
fn a_trial_finds_its_task_by_path_or_digest_or_is_named() {
    let scratch = Scratch::new();
    let digest = verified(&scratch, &["a/twin", "b/twin", "edited", "renamed"], &[]);
    let trial = |place: &str, task| Trial::new(&scratch, &format!("job/{place}"), task, "agent", 1.0);
    trial("1", "/elsewhere/a/twin");
    trial("2", "twin").locked(&digest("b/twin"));
    trial("3", "twin");
    trial("4", "edited").locked(&json!(format!("sha256:{}", "0".repeat(64))));
    trial("5", "old-name").locked(&digest("renamed"));
    trial("6", "stranger");
    let output = report(&scratch, &["evidence", "--out", "-", "--job", "job"]);
    output.exits(0).says("2 tasks of the jobs matched no task of the evidence: stranger, twin");
    let overview = overview(&output.stdout);
    let solved = "everybody solves it";
    let expected = json!([
        ["a/twin", 1, 1, 0, [solved]],
        ["b/twin", 1, 1, 0, [solved]],
        ["edited", 1, 1, 0, [solved, "a job ran a different version"]],
        ["renamed", 1, 1, 0, [solved]],
    ]);
    assert_eq!(rows(&overview), expected);
    assert_eq!(overview["jobs"]["unmatched"], json!(["stranger", "twin"]));

    report(&scratch, &["evidence", "--job", "set"]).exits(2).says("set holds no trial of Harbor");
    assert!(!scratch.join("programgen-report.html").exists());
}
