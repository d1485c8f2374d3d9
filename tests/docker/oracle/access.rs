//! `oracle-access` on real containers, in both forms.

use programgen_test_support::programbench::{BASE_IMAGE, Size, compile, inputs, sources, task};
use programgen_test_support::{Folder, Scratch, Verification, docker, needs};

const CHECK: &str = "oracle-access";

fn access(task: &Folder, flags: &[&str]) -> Verification {
    Verification::of(task, &[&["--only", CHECK], flags].concat())
}

fn small_task_with(edit: impl FnOnce(&Folder)) -> Verification {
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Small);
    edit(&task);
    access(&task, &[])
}

#[test]
fn an_oracle_that_leaks_the_environment_fails() {
    needs::docker();
    let verified =
        small_task_with(|task| _ = task.replace("environment/oracle/service.py", " if name in FORWARDED", ""));
    let message = verified.failed(CHECK, "oracle_leaks_environment")["message"].as_str().unwrap();
    assert!(message.contains("LD_LIBRARY_PATH") && !message.contains("HOME"), "{message}");
}

#[test]
fn a_reference_that_a_query_can_open_fails() {
    needs::docker();
    let verified = small_task_with(|task| _ = task.replace("environment/oracle/Dockerfile", "0111", "0555"));
    assert!(verified.failed(CHECK, "reference_readable")["message"].as_str().unwrap().contains("serves a query"));
    assert_eq!(verified.rules(CHECK).len(), 1);
}

#[test]
fn a_reference_on_the_shared_volume_fails() {
    needs::docker();
    let verified = small_task_with(|task| {
        task.append("environment/oracle/Dockerfile", "COPY reference/executable /run/oracle/spare\n");
    });
    assert!(verified.failed(CHECK, "reference_readable")["message"].as_str().unwrap().contains("/run/oracle/spare"));
}

#[test]
fn a_renamed_reference_in_the_agents_image_fails_isolation() {
    needs::docker();
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Small);
    task.write("environment/notes", std::fs::read(task.join("environment/oracle/reference/executable")).unwrap());
    task.append("environment/Dockerfile", "COPY notes /opt/notes\n");
    let verified = Verification::of(&task, &["--only", "agent-isolation"]);
    assert_eq!(verified.failed("agent-isolation", "reference_readable")["path"], "/opt/notes");
}

#[test]
fn an_override_is_what_the_oracle_serves_and_never_certifies() {
    needs::docker();
    let scratch = Scratch::new();
    let task = task(&scratch, Size::Small);
    compile(&sources().read("program/reckon.c").replace("reckon 1.4.0", "reckon 2.0.0"), &scratch);
    let verified = access(&task, &["--oracle-override", scratch.join("reckon").to_str().unwrap()]);
    verified.passed(CHECK);
    assert_eq!(
        verified.evidence.read("raw/controls/oracle-access/probed/queries/--version/agent.stdout"),
        "reckon 2.0.0\n"
    );
    assert!(verified.result["diagnostic_reasons"].to_string().contains("--oracle-override"));
    assert!(verified.result["certificate"].is_null());
}

/// An official folder whose image has the reference at this mode, and this user.
fn official(mode: &str, user: &str) -> Verification {
    let scratch = Scratch::new();
    let context = inputs(&scratch, Size::Small);
    let steps = format!("COPY reckon /workspace/executable\nRUN chmod {mode} /workspace/executable\nUSER {user}\n");
    context.write("Dockerfile", format!("FROM {BASE_IMAGE}\n{steps}"));
    let image = format!("programgen-test-oracle:{}-{mode}-{user}", std::process::id());
    docker(&["build", "--quiet", "--network", "none", "--tag", &image, context.to_str().unwrap()]);
    let task = scratch.folder("example__reckon.0123abc");
    task.write("task.yaml", "repository: example/reckon\n").write("tests.json", r#"{"branches": {}}"#);
    let verified = access(&task, &["--image", &image]);
    docker(&["image", "rm", &image]);
    verified
}

#[test]
fn an_execute_only_binary_must_be_closed_to_an_agent_who_is_not_root() {
    needs::docker();
    let sound = official("0111", "nobody");
    assert_eq!(sound.passed(CHECK).rules(CHECK), [""; 0]);
    assert_eq!(
        sound.evidence.read("raw/controls/oracle-access/probed/queries/--version/agent.stdout"),
        "reckon 1.4.0\n"
    );
    official("0755", "nobody").failed(CHECK, "reference_readable");
    official("0111", "root").failed(CHECK, "reference_readable");
}
