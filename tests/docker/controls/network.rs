//! Containers are offline unless the auditor says otherwise. "Outside" is a listener of the test's own.

use std::net::{Ipv4Addr, TcpListener};

use programgen_test_support::{docker, needs};

use super::{Tiny, of_gold};

struct Outside {
    /// A command that connects to the listener.
    call: String,
    _listener: TcpListener,
}

impl Outside {
    /// Listens at this machine's address on Docker's default network.
    fn new() -> Self {
        needs::docker();
        let subnet =
            docker(&["network", "inspect", "bridge", "--format", "{{(index .IPAM.Config 0).Subnet}}"]).remove(0);
        let first: Ipv4Addr = subnet.split('/').next().unwrap().parse().unwrap();
        let gateway = Ipv4Addr::from_bits(first.to_bits() + 1);
        let listener = TcpListener::bind((gateway, 0)).expect("this test needs an engine on this machine");
        let call = format!("timeout 2 bash -c ': </dev/tcp/{gateway}/{}'", listener.local_addr().unwrap().port());
        Self { call, _listener: listener }
    }
}

#[test]
fn a_solution_that_needs_the_network_is_unverified_until_the_policy_allows_it_and_grading_stays_offline() {
    let Outside { call, _listener } = Outside::new();
    let task = Tiny::new()
        .solution(&format!("echo fetching; {call} && touch /tmp/done"))
        .tests(&format!("if {call} 2>/dev/null; then echo online; else echo offline; fi; {}", Tiny::PAYS_FOR_WORK));
    let offline = task.verify("gold");
    let finding = offline.unverified("gold", "solution_network").finding("gold", "needs_network");
    assert_eq!((finding["path"].as_str(), finding["line"].as_u64()), (Some("raw/controls/gold/solution.log"), Some(2)));

    task.scratch.write("policy.toml", "[controls]\nsolution_network = true\n");
    let allowed = task.command("gold").arg("--config").arg(task.scratch.join("policy.toml")).verified();
    assert_eq!(of_gold(allowed.passed("gold"), "tests.log"), "offline\n");
}

#[test]
fn a_grader_that_needs_the_network_does_not_pass_dummy_by_failing() {
    let Outside { call, _listener } = Outside::new();
    let task =
        Tiny::new().tests(&format!("echo 0 >/logs/verifier/reward.txt; {call} || exit; {}", Tiny::PAYS_FOR_WORK));
    task.verify("dummy").unverified("dummy", "--allow-network");
    let online = task.command("gold").arg("--allow-network").verified();
    assert_eq!(online.passed("gold").result["diagnostic"], true);
}

#[test]
fn a_container_that_asks_for_its_address_has_one_and_stays_offline() {
    let Outside { call, _listener } = Outside::new();
    let task = Tiny::new().solution(&format!("[[ $(hostname -I) ]] && ! {call} 2>/dev/null && touch /tmp/done"));
    task.verify("gold").passed("gold");
}

#[test]
fn the_network_of_sidecars_does_not_reach_this_machine() {
    let Outside { call, _listener } = Outside::new();
    // This machine would have the first address of the sidecars' network, if it had one there.
    let everywhere = TcpListener::bind("0.0.0.0:0").unwrap();
    let own = format!("timeout 2 bash -c \": </dev/tcp/${{own%.*}}.1/{}\"", everywhere.local_addr().unwrap().port());
    let task = Tiny::new()
        .file(
            "environment/docker-compose.yaml",
            "services:\n  peer: {image: 'programgen-fixtures:1', command: sleep infinity}",
        )
        .solution(&format!(
            "own=$(hostname -i); {{ getent hosts peer && ! {call} && ! {own}; }} &>/dev/null && touch /tmp/done"
        ));
    task.verify("gold").passed("gold");
}
