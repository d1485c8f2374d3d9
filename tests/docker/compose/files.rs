//! Mounts, and the files that a Compose file reads.

use programgen_test_support::compose::{self, Probe};
use programgen_trial::MountKind;

use super::{Written, gold_trial};

#[test]
fn a_mount_of_the_tasks_own_files_is_a_copy_that_each_trial_gets_afresh() {
    let written = Written::of(&compose::MOUNTS);
    let verification = written.verify(&["--only", "gold,rerun"]);
    verification.passed("gold").passed("rerun");
    assert_eq!(written.task.read("environment/notes.txt"), "first\n");
    assert!(!written.task.join("environment/data/new").exists() && !written.task.join("environment/absent").exists());
    let trial = gold_trial(&verification);
    let mut mounts = trial.containers.iter().flat_map(|container| &container.mounts);
    assert!(mounts.all(|mount| mount.kind == MountKind::Volume));
}

#[test]
fn included_and_extended_files_keep_their_own_folders_and_variables() {
    Written::of(&compose::FILES).holds();
}

#[test]
fn harbors_older_template_runs_without_limits_in_task_toml() {
    let template = "services:
  main:
    build: {context: '${CONTEXT_DIR}'}
    image: ${MAIN_IMAGE_NAME}
    command: [sh, -c, sleep infinity]
    environment: ['TEST_DIR=${TEST_DIR}']
    volumes: ['${HOST_VERIFIER_LOGS_PATH}:${ENV_VERIFIER_LOGS_PATH}', '${HOST_AGENT_LOGS_PATH}:${ENV_AGENT_LOGS_PATH}']
    deploy: {resources: {limits: {cpus: '${CPUS}', memory: '${MEMORY}'}}}
";
    let written = Written::of(&Probe {
        files: &[("Dockerfile", "FROM programgen-fixtures:1\n")],
        solution: "touch /tmp/done",
        facts: &[("solved", "[[ -e /tmp/done && ${TEST_DIR-unset} == '' ]]")],
        ..Probe::of("template", template)
    });
    written.verify(&["--only", "gold,dummy"]).passed("gold").passed("dummy");
}

#[test]
fn a_sidecar_that_mounts_a_log_folder_shares_it_with_main() {
    Written::of(&compose::LOGS).holds();
}

#[test]
fn a_link_that_leaves_the_task_is_not_mounted() {
    let written = Written::of(&Probe::of("link", "services: {main: {volumes: ['./out:/out']}}"));
    let outside = written.task.folder("../outside");
    written.task.link("environment/out", &*outside);
    written.verify(&["--only", "gold"]).unverified("gold", "environment/out is behind a link that leaves the task");
}
