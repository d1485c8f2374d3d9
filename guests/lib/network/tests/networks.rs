#![allow(clippy::unwrap_used)]

use programgen_harbor::TaskConfig;
use programgen_network::{Networks, Reach};
use programgen_sdk::Tree;
use programgen_sdk::testing::MemoryTree;

const CLOSED: &str = "[environment]\nnetwork_mode = 'no-network'\n";
const COMPOSE: &str = "environment/docker-compose.yaml";

fn networks(config: &str, files: &[(&str, &str)]) -> Networks {
    let task = Tree::from(files.iter().fold(MemoryTree::new(), |tree, (path, text)| tree.file(path, *text)));
    let config = TaskConfig::parse(config.as_bytes()).unwrap();
    Networks::of(&task, &config, &config.plan(&|path| task.stat(path).is_ok()))
}

#[test]
fn the_most_specific_table_decides_and_the_widest_step_is_stated() {
    for (config, mode) in [
        ("", "public"),
        (CLOSED, "no-network"),
        ("environment.allow_internet = false", "no-network"),
        ("environment = {allow_internet = false, network_mode = 'public'}", "public"),
        ("environment.network_mode = 'allowlist'", "no-network"),
        ("agent.network_mode = 'no-network'", "no-network"),
        ("environment.network_mode = 'no-network'\nagent.network_mode = 'public'", "public"),
        ("verifier.network_mode = 'no-network'", "public"),
        ("steps = [{name = 'a', agent.network_mode = 'no-network'}]", "no-network"),
        ("steps = [{name = 'a', agent.network_mode = 'no-network'}, {name = 'b'}]", "public"),
    ] {
        assert_eq!(networks(config, &[]).summary().mode, mode, "{config}");
    }
    let config = "agent = {network_mode = 'allowlist', allowed_hosts = ['B.test']}\n\
        steps = [{name = 'a'}, {name = 'b', agent = {network_mode = 'allowlist', allowed_hosts = ['a.test']}}]";
    let expected = serde_json::json!({"mode": "allowlist", "allowed_hosts": ["a.test", "b.test"]});
    assert_eq!(serde_json::json!(networks(config, &[]).summary()), expected);
}

#[test]
fn the_setting_that_opens_the_network_is_named() {
    for (config, text, line) in [
        ("\n[environment]\nallow_internet = true", "`environment.allow_internet` is true", Some(3)),
        ("[[steps]]\nname = 'a'\n[steps.agent]\nnetwork_mode = 'public'", "`steps[0].agent.network_mode` is", Some(4)),
        ("\n[environment]\ncpus = 1", "is not set", Some(2)),
    ] {
        let found = networks(config, &[]).agent;
        assert!(
            matches!(&found[..], [Reach::Everything(at)] if at.text.contains(text) && at.line == line),
            "{found:?}"
        );
    }
}

#[test]
fn a_service_that_chooses_its_own_network_escapes_task_toml() {
    for (config, compose, mode) in [
        (CLOSED, "services: {db: {image: a, networks: [default]}}", "no-network"),
        (CLOSED, "services: {main: {networks: [default]}}", "public"),
        (CLOSED, "services: {main: {networks: }}", "public"),
        (CLOSED, "x-a: &a {network_mode: bridge}\nservices: {main: {<<: *a}}", "public"),
        (CLOSED, "services: {main: {network_mode: '${MODE:-host}'}}", "public"),
        (CLOSED, "services: {main: {networks: {a: , b: }}}\nnetworks: {a: {internal: true}, b: }", "public"),
        (CLOSED, "services: {main: {network_mode: 'service:db'}, db: {image: a}}", "no-network"),
        (CLOSED, "services: {main: {network_mode: 'service:db'}, db: {network_mode: host}}", "public"),
        (CLOSED, "services: {main: {network_mode: 'service:main'}}", "unknown"),
        (CLOSED, "services: {main: {network_mode: $MODE}}", "unknown"),
        (CLOSED, "services: {main: {networks: [a]}}\nnetworks: {a: {external: true}}", "unknown"),
        (CLOSED, "services: [", "unknown"),
        (CLOSED, "services: {main: {extends: {file: base.yaml, service: open}}}", "no-network"),
        ("", "services: {main: {extends: {file: base.yaml, service: shut}}}", "no-network"),
        ("", "services: {main: {network_mode: none}}", "no-network"),
        ("", "services: {main: {networks: [a]}}\nnetworks: {a: {internal: true}}", "no-network"),
        ("", "services: {db: {image: a}}\nnetworks: {default: {internal: true}}", "no-network"),
        ("", "services: {db: {image: a, network_mode: none}}", "public"),
    ] {
        let base = ("environment/base.yaml", "services: {open: {network_mode: bridge}, shut: {network_mode: none}}");
        assert_eq!(networks(config, &[(COMPOSE, compose), base]).summary().mode, mode, "{compose}");
    }
}

#[test]
fn a_sidecar_on_both_sides_is_a_bridge() {
    let compose = "services: {main: {networks: [a]}, proxy: {networks: [a, default]}, db: {networks: [a]}, \
        far: {networks: [default]}}\nnetworks: {a: {internal: true}}";
    let bridges = networks(CLOSED, &[(COMPOSE, compose)]).bridges;
    assert_eq!(bridges.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["proxy"]);
}

#[test]
fn a_separate_grader_has_a_network_of_its_own() {
    let config = format!("{CLOSED}[verifier.environment]\ndocker_image = 'a'");
    let open = networks(&config, &[]).grader;
    assert!(matches!(&open[..], [Reach::Everything(at)] if at.text.contains("verifier.environment")), "{open:?}");
    let shut = [("tests/docker-compose.yaml", "services: {main: {network_mode: none}}")];
    assert_eq!(networks(&config, &shut).grader, [Reach::Nothing]);
}
