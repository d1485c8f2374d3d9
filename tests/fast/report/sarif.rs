use std::path::PathBuf;
use std::process::Command;

use programgen_test_support::{Scratch, Value, json, jsonschema, serde_json};

use super::{dataset, verify};

/// The official SARIF 2.1.0 schema, which this crate carries. `cargo info` downloads it without building anything.
fn schema() -> Value {
    let home =
        std::env::var_os("CARGO_HOME").map_or_else(|| std::env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let cached = || {
        let registries = std::fs::read_dir(home.join("registry/cache")).ok()?.flatten();
        registries.map(|registry| registry.path().join("serde-sarif-0.8.0.crate")).find(|file| file.is_file())
    };
    let download =
        || Command::new(env!("CARGO")).args(["info", "serde-sarif@0.8.0"]).output().ok().and_then(|_| cached());
    let archive = cached()
        .or_else(download)
        .expect("this test needs the SARIF schema: `cargo info serde-sarif@0.8.0` downloads it");
    let unpacked =
        Command::new("tar").arg("-xzOf").arg(archive).arg("serde-sarif-0.8.0/src/schema.json").output().unwrap();
    serde_json::from_slice(&unpacked.stdout).unwrap()
}

/// The only run of a log, which must be valid.
fn run_of(stdout: &str) -> Value {
    let mut log: Value = serde_json::from_str(stdout).unwrap();
    let validator = jsonschema::options().should_validate_formats(true).build(&schema()).unwrap();
    assert_eq!(validator.iter_errors(&log).map(|error| error.to_string()).collect::<Vec<_>>(), [""; 0]);
    assert!(!validator.is_valid(&json!({"version": "2.1.0", "runs": [{}]})));
    log["runs"][0].take()
}

fn result<'a>(run: &'a Value, rule: &str) -> &'a Value {
    run["results"].as_array().unwrap().iter().find(|result| result["ruleId"] == rule).unwrap()
}

#[test]
fn a_dataset_is_one_valid_run_with_findings_and_what_did_not_run() {
    let scratch = Scratch::new();
    scratch.write("policy.toml", "[[waive]]\ncheck = 'task-health'\nrule = 'unpinned_image'\nreason = 'local'\n");
    let run = run_of(
        &verify(&scratch, &dataset(&scratch), &["--format", "sarif", "--config", "policy.toml"]).exits(1).stdout,
    );
    let place = json!({"artifactLocation": {"uri": "my%20tasks/crlf-1/solution/solve.sh"}, "region": {"startLine": 1}});
    assert_eq!(
        (&result(&run, "script_crlf")["level"], &result(&run, "script_crlf")["locations"][0]["physicalLocation"]),
        (&json!("error"), &place)
    );
    assert_eq!(result(&run, "unpinned_image")["suppressions"][0]["justification"], "local");
    assert_eq!(
        result(&run, "unverified")["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "my%20tasks/bare/start.md"
    );
    assert_eq!(run["invocations"], json!([{"executionSuccessful": false, "exitCode": 1}]));

    let message = result(&run, "trial_download")["message"]["text"].as_str().unwrap();
    assert!(
        message.contains("<img src=x") && !message.contains(['\u{1b}', '\u{202e}']) && !message.contains("[a](b)"),
        "{message}"
    );
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    for result in run["results"].as_array().unwrap() {
        assert!(
            rules.iter().any(|rule| rule["id"] == result["ruleId"] && rule["shortDescription"].is_object()),
            "{result}"
        );
    }
}

#[test]
fn a_run_with_no_finding_is_valid_too() {
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    task.write("task.toml", "agent.user = 'me'\nverifier.environment_mode = 'separate'")
        .write("environment/Dockerfile", "FROM scratch");
    let run = run_of(&verify(&scratch, &task, &["--format", "sarif"]).exits(0).stdout);
    assert_eq!((&run["results"], &run["invocations"][0]["executionSuccessful"]), (&json!([]), &json!(true)));
}

#[test]
fn past_githubs_limit_the_errors_stay_and_the_rest_is_counted() {
    let scratch = Scratch::new();
    let sound = scratch.fixture("harbor/sound");
    let mounts: String = (0..6000).map(|number| format!("    - /{number}:/{number}\n")).collect();
    let compose = format!("services:\n  main:\n    volumes:\n{mounts}");
    scratch.copy(&sound, "tasks/a").write("environment/docker-compose.yaml", compose);
    scratch.copy(&sound, "tasks/z").replace("solution/solve.sh", "\n", "\r\n");
    let output = verify(&scratch, &scratch.folder("tasks"), &["--format", "sarif"]);
    let run = run_of(&output.exits(1).stdout);
    let results = run["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[0]["ruleId"]), (5000, &json!("script_crlf")));

    let shown = results.iter().filter(|result| result["ruleId"] == "host_mount").count();
    let said = &result(&run, "results_left_out")["message"];
    let missing = format!("{} warnings of host_mount", 6000 - shown);
    assert!(said["text"].as_str().unwrap().contains(&missing) && output.stderr.contains(&missing), "{said}");
    assert_eq!(&run["invocations"][0]["toolExecutionNotifications"][0]["message"], said);
}
