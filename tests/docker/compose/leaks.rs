//! `agent-isolation` sees what Compose mounts into the agent's container.

use programgen_test_support::{Folder, Scratch, Verification, needs};

const CHECK: &str = "agent-isolation";

fn verify(compose: &str, edit: impl FnOnce(&Folder)) -> Verification {
    needs::docker();
    let scratch = Scratch::new();
    let task = scratch.fixture("harbor/sound");
    edit(task.write("environment/docker-compose.yaml", compose));
    Verification::of(&task, &["--only", CHECK])
}

#[test]
fn mounted_tests_and_a_mounted_solution_are_leaks() {
    let compose = "services: {main: {volumes: ['../tests:/opt/cases:ro', '../solution/solve.sh:/etc/debian_version']}}";
    let verification = verify(compose, |_| {});
    assert!(verification.failed(CHECK, "test_leak")["path"].as_str().unwrap().starts_with("/opt/cases/"));
    assert_eq!(verification.finding(CHECK, "solution_leak")["path"], "/etc/debian_version");
}

#[test]
fn a_file_that_only_a_sidecar_mounts_is_no_leak_even_inside_a_shared_volume() {
    let compose = "services:
  main: {volumes: ['shared:/shared']}
  judge:
    image: programgen-fixtures:1
    command: sleep infinity
    volumes: ['shared:/shared', '../solution/solve.sh:/shared/solve.sh']
volumes: {shared: }
";
    verify(compose, |_| {}).passed(CHECK);
}

#[test]
fn a_tmpfs_is_searched_and_hides_what_the_image_has_under_it() {
    let compose = "services:
  main:
    tmpfs: [/hidden, /run/memory]
    command: sh -c 'tr a-z n-za-m </scrambled >/run/memory/notes; exec sleep infinity'
";
    let verification = verify(compose, |task| {
        task.write("environment/notes", task.read("solution/solve.sh"));
        task.write("environment/cases", task.read("tests/test_slug.py"));
        let scramble = "RUN --mount=type=bind,target=/context tr a-z n-za-m </context/notes >/scrambled";
        task.append("environment/Dockerfile", &format!("{scramble}\nCOPY cases /hidden/\n"));
    });
    assert_eq!(verification.failed(CHECK, "solution_leak")["path"], "/run/memory/notes");
    assert_eq!(verification.finding(CHECK, "lower_layer_leak")["path"], "/hidden/cases");
    assert!(!verification.rules(CHECK).contains(&"test_leak"));
}

#[test]
fn a_tmpfs_that_is_too_full_to_search_is_unverified() {
    let compose = "services: {main: {tmpfs: /big, command: sh -c 'truncate -s 130M /big/file; exec sleep infinity'}}";
    verify(compose, |_| {}).unverified(CHECK, "/big holds more than programgen reads");
}
