//! Production certificates from real containers: bundles, and runs that are killed.

use std::process::Stdio;

use programgen_test_support::{Output, Programgen, Scratch, Value, docker, json, made_by, needs, repository, run};

/// Audits as someone with no Docker and no store of components.
fn audit_as_stranger(scratch: &Scratch, arguments: &str) -> Output {
    let call = Programgen::new(format!("audit {arguments}").split(' ')).current_dir(scratch);
    let call = call.env("XDG_DATA_HOME", scratch.join("no-data"));
    call.env("DOCKER_HOST", "unix:///nonexistent").run()
}

#[test]
fn a_published_bundle_audits_on_its_own() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    scratch.copy(repository().join("fixtures/components/probe.wasm"), "probe.wasm");
    run(&scratch, "keygen key").exits(0);
    run(&scratch, "checks lock --check probe.wasm --out lock.json").exits(0);
    run(&scratch, "verify sound --evidence e --sign key --lock lock.json").exits(0).says("production certificate");
    let images = scratch.json("e/certificate.json")["predicate"]["images"].clone();
    assert_eq!(images, json!([scratch.json("e/raw/controls/gold/trial.json")["containers"][0]["image"]]));

    run(&scratch, "publish sound --evidence e --out bundle").exits(3).says("is not trusted");
    let instruction = task.read("instruction.md");
    task.append("instruction.md", "More.");
    run(&scratch, "publish sound --evidence e --out bundle --lock lock.json").exits(1).says("instruction.md changed");
    task.write("instruction.md", instruction);
    run(&scratch, "publish sound --evidence e --out bundle --lock lock.json")
        .exits(0)
        .says("solution: task/solution/solve.sh");
    run(&scratch, "publish sound --evidence e --out bundle --lock lock.json").exits(2).says("already exists");

    scratch.remove("probe.wasm").remove("sound").remove("e");
    audit_as_stranger(&scratch, "bundle --key key.pub --lock lock.json")
        .exits(0)
        .says("the production certificate holds");
    scratch.write("bundle/evidence/raw/controls/dummy/verifier/reward.txt", "1");
    audit_as_stranger(&scratch, "bundle/evidence --task bundle/task --lock lock.json")
        .exits(1)
        .says("dummy.status changed");
}

#[test]
fn credentials_are_published_only_when_named_and_the_signing_key_never() {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    run(&scratch, "keygen key").exits(0);
    run(&scratch, "keygen sound/environment/puzzle").exits(0).says("inside the task");
    task.write(".env", "JUDGE_KEY=a").write("notes/.git/config", "[remote]").write(".env.example", "JUDGE_KEY=");
    run(&scratch, "verify sound --quick --evidence e --sign key").exits(0);
    let publish = |flags: &str| run(&scratch, &format!("publish sound --out bundle {flags}"));
    let refused = publish("--evidence e --allow notes/other");
    refused.exits(1).says("task/.env is a file of").says("task/notes/.git/config is").says("puzzle is a private key");
    assert!(!refused.stderr.contains(".env.example") && !refused.stderr.contains("puzzle.pub"));

    run(&scratch, "verify sound --quick --evidence own --sign sound/environment/puzzle").exits(0);
    publish("--evidence own --allow .").exits(1).says("puzzle is the private key that signed");
    assert!(!scratch.join("bundle").exists());
    publish("--evidence e --allow .env --allow notes --allow environment/puzzle").exits(0);
    let allowed = json!(["task/.env", "task/environment/puzzle", "task/notes/.git/config"]);
    assert_eq!(scratch.json("bundle/bundle.json")["reveals"]["credentials"], allowed);
}

#[test]
fn resuming_notices_another_value_and_another_base_image() {
    needs::docker();
    let scratch = Scratch::new();
    let base = format!("programgen-test-moving:{}", std::process::id());
    docker(&["tag", "programgen-fixtures:1", &base]);
    scratch.fixture("harbor/sound").replace("environment/Dockerfile", "programgen-fixtures:1", &base);
    let resume = |value: &str| run(&scratch, &format!("verify sound --quick --evidence e --resume --env MODE={value}"));
    resume("first-value").exits(0);
    resume("first-value").exits(0).says("reused the earlier verdict");
    resume("other-value").exits(0).says("a value of --env or --build-arg changed");

    scratch.write("sound/solution/Dockerfile", "FROM programgen-fixtures:1\nCOPY solve.sh /opt/\n");
    docker(&["build", "--quiet", "--tag", &base, scratch.join("sound/solution").to_str().unwrap()]);
    scratch.remove("sound/solution/Dockerfile");
    let moved = resume("other-value");
    docker(&["rmi", &base]);
    moved.exits(1).says("a base image changed");
}

#[test]
fn a_killed_run_resumes_to_the_same_verdicts_and_leaves_nothing() {
    needs::docker();
    let scratch = Scratch::new();
    for name in ["a", "b"] {
        scratch.copy(repository().join("fixtures/harbor/sound"), &format!("set/{name}"));
    }
    scratch.script("set/b/solution/solve.sh", "#!/bin/bash\nsleep 2\n");
    let call = "verify set --quick --jobs 1 --format json --evidence e";
    let mut child = Programgen::new(call.split(' ')).current_dir(&scratch).0.stdout(Stdio::null()).spawn().unwrap();
    let at_the_second_task = |process| {
        scratch.join("e/b/raw/run.json").exists() && made_by(process).iter().any(|made| made.starts_with("container"))
    };
    while !at_the_second_task(child.id()) {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be killed");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!scratch.join("e/b/receipt.json").exists());

    let verdicts = |output: Output| -> Vec<Value> {
        let checks =
            output.exits(1).json_lines().into_iter().flat_map(|result| result["checks"].as_array().unwrap().clone());
        checks.map(|check| json!([check["id"], check["status"], check["reason"]])).collect()
    };
    let resumed = verdicts(run(&scratch, &format!("{call} --resume")));
    assert_eq!(made_by(child.id()), [""; 0]);
    assert!(!scratch.join("e/a/attempts").exists() && scratch.join("e/b/attempts/2/receipt.json").exists());
    assert_eq!(resumed, verdicts(run(&scratch, "verify set --quick --format json --evidence whole")));
}
