use programgen_sdk::Status::{Failed, Passed, Unverified};

use super::*;

const COMPOSE: &str = "environment/docker-compose.yaml";

fn task(config: &str) -> MemoryTree {
    nl2repo_task("python", "tally", &[("tally.py", CODE)]).file("task.toml", config)
}

fn judge(kind: Kind, task: MemoryTree) -> Report {
    Report::of(crate::closed_book::check, &subject_as("", kind, task, image()))
}

fn allowing(host: &str) -> Report {
    let repository = "[metadata]\nrepository = 'https://me@Forge.example:8443/a/tally.git'";
    judge(
        Kind::Nl2repo,
        task(&format!("{repository}\n[environment]\nnetwork_mode = 'allowlist'\nallowed_hosts = ['{host}']")),
    )
}

#[test]
fn the_open_network_fails_even_if_the_image_could_not_be_read() {
    let report = judge(Kind::Nl2repo, task(""));
    assert_finds(&report, Failed, "agent_online", "task.toml");
    assert!(report.findings[0].message.contains("set `network_mode = \"no-network\"`"));
    let without_image = Report::of(crate::closed_book::check, &Subject::new(Kind::Nl2repo, task("")));
    assert_finds(&without_image, Failed, "agent_online", "task.toml");
    assert_clean(&judge(Kind::Nl2repo, task(OFFLINE)));
}

#[test]
fn compose_can_open_what_task_toml_closes() {
    let with = |compose| judge(Kind::Nl2repo, task(OFFLINE).file(COMPOSE, compose));
    assert_finds(&with("services: {main: {networks: [default]}}"), Failed, "agent_online", COMPOSE);
    assert_eq!(with("services: {main: {network_mode: 'container:x'}}").status(), Unverified);
    let bridged = "services: {main: {networks: [a]}, proxy: {networks: [a, default]}}\nnetworks: {a: {internal: true}}";
    assert_finds(&with(bridged), Passed, "network_detour", COMPOSE);
}

#[test]
fn an_allowed_host_is_judged_by_what_it_serves() {
    let open = "pypi.org PyPI.org. test.pypi.org files.pythonhosted.org *.pythonhosted.org *.org *.golang.org \
        codeload.github.com *.github.com static.crates.io forge.example *.example 0.0.0.0/0 ::/0 151.101.0.223 140.0.0.0/8";
    for host in open.split_whitespace() {
        assert_finds(&allowing(host), Failed, "host_serves_software", "task.toml");
    }
    for host in ["pypi.corp.test", "npm-cache.corp.test", "*.googleapis.com", "*.amazonaws.com", "52.0.0.0/10"] {
        assert_finds(&allowing(host), Passed, "host_may_serve_software", "task.toml");
    }
    let closed = "api.anthropic.com *.openai.com generativelanguage.googleapis.com bedrock-runtime.us-east-1.amazonaws.com \
        router.huggingface.co models.github.ai api.githubcopilot.com notgithub.com digit.test 10.0.0.0/8 192.0.2.7";
    for host in closed.split_whitespace() {
        let report = allowing(host);
        assert_clean(&report);
        assert_eq!(report.metrics["agent_network"], serde_json::json!({"mode": "allowlist", "allowed_hosts": [host]}));
    }
}

#[test]
fn a_network_that_is_closed_for_the_agents_phase_alone_is_a_detour() {
    for config in [
        "agent.network_mode = 'no-network'",
        "agent.network_mode = 'no-network'\nverifier.network_mode = 'no-network'",
        "environment.network_mode = 'no-network'\nverifier = {network_mode = 'allowlist', allowed_hosts = ['pypi.org']}",
    ] {
        assert_finds(&judge(Kind::Nl2repo, task(config)), Passed, "network_detour", "task.toml");
    }
}

#[test]
fn each_kind_is_held_to_what_it_can_state() {
    let network_of = |kind, task| Report::of(crate::closed_book::network::check, &Subject::new(kind, task));
    assert_finds(&judge(Kind::Programbench, harbor_task()), Failed, "agent_online", "task.toml");
    assert_finds(&network_of(Kind::Harbor, harbor_task()), Passed, "agent_online", "task.toml");
    let official = network_of(Kind::Programbench, MemoryTree::new().file("tests.json", "{}"));
    assert_finds(&official, Passed, "network_unstated", "");
}
