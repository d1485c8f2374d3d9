//! What a trial's actions added, changed and removed.

use programgen_test_support::planning::{CHECK, Planning, file_of, seen};
use programgen_test_support::{Folder, Scratch, Verification, json, jsonschema, needs, repository};

use super::Tiny;

fn solved(read: &[&str]) -> programgen_test_support::Value {
    json!({"name": "solved", "actions": [["solution"]], "footprint": true, "read": read})
}

/// The contents of the files that the evidence keeps for checks.
fn retained(verification: &Verification, folder: &str) -> Vec<String> {
    let files = std::fs::read_dir(verification.evidence.join("raw/judged").join(folder)).into_iter().flatten();
    let mut texts: Vec<_> = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    texts.sort();
    texts
}

#[test]
fn it_has_what_the_solution_did_and_nothing_that_the_start_did() {
    let start = "touch /app/started /app/short-lived; echo start >/app/twice; echo start >/data/seeded; exec \"$@\"";
    let dockerfile = "FROM programgen-fixtures:1\nCOPY start /start\n\
        RUN mkdir -p /app/old /data && cd /app && touch kept edited gone old/inside /data/gone && echo same >/data/kept\n\
        VOLUME /data\nWORKDIR /app\nENTRYPOINT [\"bash\", \"/start\"]\n";
    let solution = "echo edit >edited; echo again >twice; rm -r gone old short-lived /data/gone; mkdir new; echo unread >new/file
        ln -s edited link; ln new/file new/same; echo grown >>/data/seeded; ln /data/kept /data/linked; touch /tmp/done /usr/passing; rm /usr/passing";
    let task = Tiny::new().dockerfile(dockerfile).file("environment/start", start).solution(solution);
    let planning = Planning::of(json!([[solved(&["app/link", "data/linked", "data/seeded"])]]));
    let verification = planning.verify(&task.task);
    let expected = [
        "changed app/edited",
        "removed app/gone",
        "added app/link",
        "added app/new",
        "added app/new/file",
        "added app/new/same",
        "removed app/old",
        "removed app/short-lived",
        "changed app/twice",
        "removed data/gone",
        "added data/linked",
        "changed data/seeded",
        "added tmp/done",
    ];
    assert_eq!(seen(&verification, "solved")["changes"], json!(expected));
    assert_eq!(seen(&verification, "solved")["read"], json!(["edit\n", "same\n", "start\ngrown\n"]));
    assert_eq!(retained(&verification, "content"), ["edit\n", "same\n", "start\ngrown\n"]);
    let footprint = verification.evidence.json(&format!("raw/footprints/{CHECK}/solved.json"));
    jsonschema::validate(&Folder(repository()).json("docs/schemas/footprint.json"), &footprint).unwrap();
    planning.audit(&task.task, &verification.evidence).exits(0);
}

#[test]
fn it_is_the_same_whether_or_not_anything_ran_before_the_solution() {
    let dockerfile =
        "FROM programgen-fixtures:1\nRUN mkdir -p /logs/old && touch /logs/old/gone /logs/kept\nWORKDIR /app\n";
    let solution = "touch new /logs/artifacts/answer /tmp/done; rm /logs/old/gone";
    let expected = json!(["added app/new", "added logs/artifacts/answer", "removed logs/old/gone", "added tmp/done"]);
    for start in ["", "HEALTHCHECK --interval=1s CMD touch /app/healthy\n"] {
        let task = Tiny::new().dockerfile(&format!("{dockerfile}{start}")).solution(solution);
        let verification = Planning::of(json!([[solved(&[])]])).verify(&task.task);
        assert_eq!(seen(&verification, "solved")["changes"], expected, "{start}");
    }
}

#[test]
fn a_later_round_builds_on_it_and_an_audit_plans_the_same() {
    let solution = r"echo right >/tmp/done; for n in {1..200}; do echo $n >/etc/many-$n; done; echo odd >$'/tmp/\xff'";
    let grader = "cat /tmp/done /etc/many-200; [[ $(</tmp/done) == right ]]; echo $((!$?)) >/logs/verifier/reward.txt";
    let task = Tiny::new().solution(solution).tests(grader);
    let later = json!([
        {"name": "restored", "actions": [["restore", "solved"]]},
        {"name": "spoiled", "actions": [["solution"], ["shout", "solved", "tmp/done"]]},
    ]);
    let planning = Planning::of(json!([[solved(&[])], later]));
    let verification = planning.verify(&task.task);
    assert_eq!(seen(&verification, "solved")["changes"].as_array().unwrap().len(), 202);
    assert_eq!(["restored", "spoiled"].map(|name| &seen(&verification, name)["score"]), [1.0, 0.0]);
    assert_eq!(file_of(&verification, "restored", "tests.log"), "right\n200\n");
    assert_eq!(retained(&verification, "content"), ["right\n"], "only the planner read a file");
    planning.audit(&task.task, &verification.evidence).exits(0);
}

#[test]
fn a_secret_value_in_it_reaches_neither_a_plan_nor_the_evidence() {
    const TOKEN: &str = "tok-4be1907c55d3a2f86e10";
    let task = Tiny::new().config("[solution.env]\nTOKEN = '${TOKEN}'").solution("echo $TOKEN >/tmp/done");
    let planning =
        Planning::of(json!([[solved(&[])], [{"name": "spoiled", "actions": [["shout", "solved", "tmp/done"]]}]]));
    let verification =
        planning.call(["verify", "--only", CHECK, "--env", &format!("TOKEN={TOKEN}")]).arg(&task.task).verified();
    assert_eq!(retained(verification.passed(CHECK), "masked"), ["x".repeat(TOKEN.len()) + "\n"]);
    let search = std::process::Command::new("grep").args(["-riF", TOKEN]).arg(&verification.evidence).output().unwrap();
    assert_eq!(search.status.code(), Some(1));
    planning.audit(&task.task, &verification.evidence).exits(0);
}

#[test]
fn a_file_past_the_limit_is_listed_without_its_bytes_and_a_small_one_is_still_kept() {
    let task = Tiny::new().solution("truncate -s 1025M /tmp/big; echo small >/tmp/done");
    let verification =
        Planning::of(json!([[{"name": "solved", "actions": [["solution"]], "footprint": true, "fresh": true}]]))
            .verify(&task.task);
    let changes = verification.evidence.json(&format!("raw/footprints/{CHECK}/solved.json"))["changes"].take();
    let has_digest = |at: usize| (changes[at]["path"].as_str().unwrap(), changes[at]["now"]["digest"].is_string());
    assert_eq!([0, 1].map(has_digest), [("tmp/big", false), ("tmp/done", true)]);
    assert_eq!(file_of(&verification, "solved", "verifier/reward.txt"), "1\n");
}

#[test]
fn each_step_has_its_own() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/multi-step");
    let planning =
        Planning::of(json!([[{"name": "counted", "actions": [["run", "mktemp /tmp/step.XXXX"]], "footprint": true}]]));
    let verification = planning.verify(&task);
    for step in [1, 2] {
        let footprint = verification.evidence.json(&format!("raw/footprints/{CHECK}/counted.{step}.json"));
        let made = file_of(&verification, "counted", &format!("steps/{step}/solution.log"));
        let paths: Vec<_> = footprint["changes"].as_array().unwrap().iter().map(|change| &change["path"]).collect();
        assert_eq!(paths, [made.trim().trim_start_matches('/')]);
    }
    planning.audit(&task, &verification.evidence).exits(0);
}
