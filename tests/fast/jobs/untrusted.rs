//! A job may be damaged, or hold what an agent put there.

use programgen_test_support::{Scratch, json, run};

use super::{assert_refused, import, solved};

#[test]
fn a_wrong_call_names_its_cause_and_overwrites_nothing() {
    let scratch = Scratch::new();
    solved(&scratch, "a", "agent").ran("true");
    scratch.write("kept/mine", "mine");
    run(&scratch, "import harbor-job job --out kept").exits(2).says("kept already exists");
    run(&scratch, "import harbor-job kept --out refs").exits(2).says("kept holds no trial of Harbor");
    run(&scratch, "import harbor-job kept/mine --out refs").exits(2).says("kept/mine is not a folder");
    run(&scratch, "import harbor-job job --out refs --min-reward NaN").exits(2).says("finite");
    assert!(!scratch.join("refs").exists() && scratch.read("kept/mine") == "mine");
}

#[test]
fn nothing_outside_a_trial_is_read_and_nothing_outside_the_references_is_written() {
    let scratch = Scratch::new();
    let outside = solved(&scratch, "outside", "agent").ran("private").0.to_path_buf();
    solved(&scratch, "linked", "agent").0.link("agent", outside.join("agent"));
    solved(&scratch, "artifact", "agent").collected(&["/app"]).0.link("artifacts/app", &outside);
    let climbing = solved(&scratch, "climbing", "agent");
    climbing.collected(&["/../../outside__1"]);
    let goes_on = |task, file: &str| {
        let trial = solved(&scratch, task, "agent");
        trial.ran("true").0.edit_json("agent/trajectory.json", |it| it["continued_trajectory_ref"] = json!(file));
    };
    goes_on("continued", "../../outside__1/agent/trajectory.json");
    goes_on("circle", "trajectory.json");
    solved(&scratch, "step", "agent").with("step_results", json!([{"step_name": ".."}]));
    let renamed = solved(&scratch, "renamed", "agent");
    renamed.ran("true").with("config", json!({"task": {"path": "../../up"}}));

    let tasks = import(&scratch, "");
    assert_refused(&tasks["linked"], "agent/trajectory.json is behind a link");
    assert_refused(&tasks["artifact"], "artifacts/app is behind a link");
    assert_refused(&tasks["climbing"], "is outside the trial's folder");
    assert_refused(&tasks["continued"], "outside the trial's folder");
    assert_refused(&tasks["circle"], "in a circle");
    assert_refused(&tasks["step"], "the step `..`");
    assert!(scratch.join("refs/up/solve.sh").is_file());
}

#[test]
fn no_key_reaches_a_reference_or_the_output() {
    let scratch = Scratch::new();
    let (own, look_alike) = ("key-of-the-job", format!("sk-{}", "a1".repeat(20)));
    let config = |task: &str| json!({"task": {"path": task}, "agent": {"kwargs": {"llm_kwargs": {"api_key": own}}}});
    let seen = json!([["bash", {"command": "env"}, own]]);
    solved(&scratch, "seen", "agent").with("config", config("seen")).did(&seen);
    solved(&scratch, "typed", "agent").with("config", config("typed")).ran(&format!("export KEY={own}"));
    solved(&scratch, "alike", "agent").ran(&format!("echo {look_alike}"));
    solved(&scratch, "dumped", "agent").collected(&["/app"]).0.write("artifacts/app/dump", &look_alike);
    solved(&scratch, "login", "agent").collected(&["/root/.netrc"]).0.write("artifacts/root/.netrc", "machine a");

    let tasks = import(&scratch, "");
    assert_refused(&tasks["typed"], "a command holds a key of the job");
    assert_refused(&tasks["alike"], "a command seems to hold an API key");
    assert_refused(&tasks["dumped"], "the artifact dump seems to hold an API key");
    assert_refused(&tasks["login"], "is a file of logins");
    let all = json!(tasks).to_string() + &scratch.read("refs/seen/solve.sh") + &scratch.read("refs/seen/origin.json");
    assert!(!all.contains(own) && !all.contains(&look_alike));

    let tasks = import(&scratch, "--allow-keys");
    assert_eq!(
        tasks.iter().filter(|(_, task)| task["reference"].is_null()).map(|(name, _)| name).collect::<Vec<_>>(),
        ["typed"]
    );
}

#[test]
fn a_jobs_text_is_printed_as_text() {
    let scratch = Scratch::new();
    solved(&scratch, "a\u{1b}[2J", "b\u{202e}").did(&json!([["bash", {"command": "true"}], ["c\nmade", {}]]));
    let output = run(&scratch, "import harbor-job job --out refs");
    output.exits(0).says("made  a\\u{1b}[2J").says("b\\u{202e}").says("`c\\nmade`");
}

#[test]
fn files_saved_on_windows_give_the_same_reference() {
    let scratch = Scratch::new();
    let trial = solved(&scratch, "a", "agent");
    trial.ran("echo é\necho b");
    let reference = || (import(&scratch, ""), scratch.read("refs/a/solve.sh"));
    let plain = reference();
    let files = ["result.json", "config.json", "agent/trajectory.json"];
    let saved = files.map(|file| (file, format!("\u{feff}{:#}\n", trial.0.json(file)).replace('\n', "\r\n")));
    saved.iter().for_each(|(file, text)| _ = trial.0.write(file, text));
    assert_eq!(reference(), plain);
    for (file, text) in saved {
        trial.0.write(file, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    }
    assert_eq!(reference(), plain);
}
