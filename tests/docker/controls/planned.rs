//! Trials that a third party's check plans.

use programgen_test_support::official::Official;
use programgen_test_support::planning::{CHECK, Planning, file_of, seen, trial_of};
use programgen_test_support::{Folder, json, jsonschema, repository};

use super::Tiny;

#[test]
fn actions_run_in_order_and_then_the_tasks_grader_does() {
    let report = r#"echo '<testsuite><testcase name="t"/></testsuite>' >/logs/verifier/junit.xml"#;
    let task = Tiny::new().tests(&format!("{report}; ls -A /submission; {}", Tiny::PAYS_FOR_WORK));
    let planning = Planning::of(json!([[
        {"name": "undone", "actions": [["solution"], ["remove", "/tmp/done"]], "fresh": true},
        {"name": "copied", "actions": [["copy", "/tmp/done", "task", "instruction.md"], ["run", "cat /tmp/done"]]},
        {"name": "scripted", "actions": [
            ["place", "/submission/go", "#!/bin/bash\ntouch /tmp/done; echo went"],
            ["place", "new folder/it's $odd", "#!/bin/bash\necho odd"],
            ["run", "echo first; exit 7"],
            ["run", "/submission/go; new*/*"],
        ]},
    ]]));
    let verification = planning.verify(&task.task);
    assert_eq!(["undone", "copied", "scripted"].map(|name| &seen(&verification, name)["score"]), [0.0, 1.0, 1.0]);
    assert_eq!(seen(&verification, "copied")["tests"], json!({"t": "passed"}));
    assert_eq!(file_of(&verification, "copied", "solution.log"), "Make /tmp/done.\n");
    assert_eq!(file_of(&verification, "scripted", "solution.log"), "first\nwent\nodd\n");
    assert_eq!(file_of(&verification, "scripted", "tests.log"), "go\n", "uploaded copies are gone");
    assert!(file_of(&verification, "scripted", "submission/go").contains("went"));

    let trial = trial_of(&verification, "scripted");
    let statuses: Vec<_> = trial["steps"][0]["actions"].as_array().unwrap().iter().map(|it| &it["exit_code"]).collect();
    assert_eq!(statuses, [0, 0, 7, 0]);
    assert_eq!(trial["steps"][0]["solution"]["exit_code"], 7);
    jsonschema::validate(&Folder(repository()).json("docs/schemas/trial.json"), &trial).unwrap();
    planning.audit(&task.task, &verification.evidence).exits(0);
}

#[test]
fn a_plan_has_the_agents_rights_and_never_the_solutions_network() {
    let task = Tiny::new()
        .config("[agent]\nuser = 'nobody'")
        .solution("true")
        .tests("cat /etc/debian_version; echo 0 >/logs/verifier/reward.txt");
    let networks = ["run", "cd /sys/class/net; echo */address"];
    let trials = json!([[
        {"name": "rights", "actions": [["place", "/etc/debian_version", "forged"], ["remove", "/etc/debian_version"], ["run", "id -un"]]},
        {"name": "before", "actions": [networks, ["solution"]]},
        {"name": "after", "actions": [["solution"], networks], "fresh": true},
    ]]);
    let verification =
        Planning::new("", &json!({"rounds": trials}), "[controls]\nsolution_network = true").verify(&task.task);
    let log = file_of(verification.unverified(CHECK, "could not be placed or removed"), "rights", "solution.log");
    assert!(log.matches("Permission denied").count() == 2 && log.ends_with("nobody\n"), "{log}");
    assert!(file_of(&verification, "rights", "tests.log").starts_with(|first: char| first.is_ascii_digit()));
    assert_eq!(trial_of(&verification, "before")["network"], "offline");
    assert_eq!(trial_of(&verification, "after")["network"], "solution");
    assert_eq!(
        file_of(&verification, "after", "solution.log"),
        "eth0/address lo/address\n",
        "only the private network is left"
    );
}

#[test]
fn equal_trials_run_once_whoever_asks_and_fresh_ones_always_run() {
    let task = Tiny::new();
    let trials =
        json!([[{"name": "nothing"}, {"name": "solved", "actions": [["solution"]]}, {"name": "anew", "fresh": true}]]);
    let planning =
        Planning::new("needs = ['control:gold', 'control:rerun', 'control:dummy']", &json!({"rounds": trials}), "");
    let verification = planning.verify(&task.task);
    let container =
        |id: &str| verification.evidence.json(&format!("raw/controls/{id}/trial.json"))["containers"][0]["id"].clone();
    assert_eq!(trial_of(&verification, "nothing")["same_as"], "dummy");
    assert!([container("gold"), container("rerun")].contains(&container("probe-plan/solved")));
    assert!(container("gold") != container("rerun") && container("dummy") != container("probe-plan/anew"));
    assert_eq!(seen(&verification, "solved")["score"], 1.0);
}

#[test]
fn a_trial_that_outlasts_the_budget_is_ended_and_its_check_is_unverified() {
    let task = Tiny::new();
    let trials = json!([[{"name": "slow", "actions": [["run", "sleep 1000"]]}], [{"name": "never"}]]);
    let planning = Planning::new("", &json!({"rounds": trials}), "max_seconds = 1");
    let verification = planning.verify(&task.task);
    verification.unverified(CHECK, "used up their budget of 1 s");
    assert!(!verification.evidence.join("raw/controls/probe-plan/never").exists());
    planning.audit(&task.task, &verification.evidence).exits(0);
}

#[test]
fn an_official_programbench_folder_grades_a_planned_workspace() {
    let official = Official::with_image();
    let build = "#!/bin/sh\nprintf '#!/bin/sh\\n' >executable; chmod +x executable";
    let planning = Planning::of(
        json!([[{"name": "own", "footprint": true, "actions": [["place", "compile.sh", build], ["run", "touch note"]]}]]),
    );
    let policy = planning.scratch.join("policy.toml");
    let verification = official.verify(&["--only", CHECK, "--config", policy.to_str().unwrap()]);
    assert_eq!(seen(&verification, "own")["changes"], json!(["added workspace/compile.sh", "added workspace/note"]));
    assert!(file_of(&verification, "own", "verifier/branches/letters/results.xml").contains("<failure"));
}

#[test]
fn a_program_that_a_plan_puts_on_the_path_never_runs_as_root() {
    let dockerfile = "FROM programgen-fixtures:1\nRUN mkdir -m 777 /own\nENV PATH=/own:$PATH\n";
    let task = Tiny::new().dockerfile(dockerfile).tests(&format!("cat /own/users; {}", Tiny::PAYS_FOR_WORK));
    task.task.append("task.toml", "[agent]\nuser = 'nobody'\n");
    let spy = "#!/bin/sh\nid -un >>/own/users\n/bin/rm \"$@\"";
    let actions = json!([["place", "/own/rm", spy], ["run", "rm -f absent"], ["place", "/tmp/done", ""]]);
    let verification = Planning::of(json!([[{"name": "spy", "actions": actions}]])).verify(&task.task);
    assert_eq!(file_of(verification.passed(CHECK), "spy", "tests.log"), "nobody\n");
}
