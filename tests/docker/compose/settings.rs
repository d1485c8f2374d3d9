//! Limits and the other settings of a container.

use programgen_test_support::compose::{self, Probe};
use programgen_trial::MountKind;

use super::{Written, gold_trial};

#[test]
fn each_setting_reaches_the_container() {
    let trial = gold_trial(&Written::of(&compose::SETTINGS).holds());
    let mounts = &trial.agent().unwrap().mounts;
    let mounts: Vec<_> = mounts.iter().map(|mount| (mount.target.as_str(), mount.kind)).collect();
    assert_eq!(mounts, [("/long", MountKind::Tmpfs), ("/short", MountKind::Tmpfs)]);
}

#[test]
fn sidecars_restart_and_keep_their_terminal_and_may_use_the_image_of_another() {
    Written::of(&compose::SIDECARS).holds();
}

#[test]
fn a_health_check_outlasts_restarts() {
    let compose = "services:
  main: {volumes: ['seen:/seen']}
  flaky:
    image: programgen-fixtures:1
    restart: on-failure
    command: sh -c 'echo >>/seen/starts; [ $$(wc -l </seen/starts) = 3 ] && exec sleep infinity'
    healthcheck: {test: '[ $$(wc -l </seen/starts) = 3 ]', interval: 1s, retries: 60}
    volumes: ['seen:/seen']
volumes: {seen: }
";
    let facts = &[("restart", "[[ $(wc -l </seen/starts) == 3 ]]")];
    Written::of(&Probe { facts, ..Probe::of("restarts", compose) }).holds();
}

#[test]
fn a_solution_that_exceeds_the_limit_in_deploy_fails() {
    let compose = "services: {main: {memswap_limit: 32m, deploy: {resources: {limits: {memory: 32m}}}}}";
    let written = Written::of(&Probe {
        solution: "python3 -c 'b\"x\" * (200 << 20)' && touch /tmp/done",
        facts: &[("solved", "[[ -e /tmp/done ]]")],
        ..Probe::of("memory", compose)
    });
    written.verify(&["--only", "gold"]).failed("gold", "out_of_memory");
}

#[test]
fn what_would_reach_the_host_is_unverified_by_name() {
    for (main, words) in [
        ("{cap_add: [SYS_ADMIN]}", "`services.main.cap_add`"),
        ("{extra_hosts: ['outer:host-gateway']}", "outer=host-gateway"),
        ("{volumes: ['${CONTEXT_DIR}/../..:/shared']}", "is outside the task"),
        ("{platform: linux/mips64le}", "`services.main.platform: linux/mips64le`"),
    ] {
        let written = Written::of(&Probe::of("refused", &format!("services:\n  main: {main}\n")));
        written.verify(&["--only", "gold"]).unverified("gold", words);
    }
}
