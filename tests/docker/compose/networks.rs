//! Which containers reach which. "Outside" is a listener of the test's own.

use std::net::{Ipv4Addr, TcpListener};

use programgen_test_support::compose::{self, Probe};
use programgen_test_support::{docker, needs};

use super::{Written, gold_trial};

#[test]
fn services_reach_only_those_that_share_a_network_and_every_network_is_internal() {
    let trial = gold_trial(&Written::of(&compose::NETWORKS).holds());
    let networks = |service: &str| &trial.containers.iter().find(|one| one.service == service).unwrap().networks;
    assert_eq!(["main", "front", "back"].map(|service| networks(service).len()), [1, 2, 1]);
    assert!(networks("front").iter().all(|network| network.internal));
}

#[test]
fn no_port_is_published() {
    // The engine could not start a container that publishes a port which is taken.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let compose =
        format!("services: {{main: {{ports: ['{}:80'], container_name: fixed}}}}", taken.local_addr().unwrap());
    let written = Written::of(&Probe { facts: &[("named", "getent hosts fixed")], ..Probe::of("ports", &compose) });
    // Both trials run at once, so they would also clash over the container's name.
    written.verify(&["--only", "gold,rerun"]).passed("gold").passed("rerun");
}

#[test]
fn a_service_whose_networks_are_all_internal_stays_offline_when_the_others_go_online() {
    needs::docker();
    let subnet = docker(&["network", "inspect", "bridge", "--format", "{{(index .IPAM.Config 0).Subnet}}"]).remove(0);
    let first: Ipv4Addr = subnet.split('/').next().unwrap().parse().unwrap();
    let outside = TcpListener::bind((Ipv4Addr::from_bits(first.to_bits() + 1), 0)).unwrap();
    let address = outside.local_addr().unwrap();
    let call = format!("timeout 2 bash -c ': </dev/tcp/{}/{}'", address.ip(), address.port());
    let compose = format!(
        "services:
  main:
    networks: [closed, open]
    volumes: ['seen:/seen']
    depends_on: {{inner: {{condition: service_completed_successfully}}}}
  inner:
    image: programgen-fixtures:1
    networks: [closed]
    volumes: ['seen:/seen']
    command: [bash, -c, \"{call} || touch /seen/offline\"]
networks: {{closed: {{internal: true}}, open: }}
volumes: {{seen: }}
"
    );
    let facts = [("main_is_online", call.as_str()), ("inner_is_not", "[[ -e /seen/offline ]]")];
    let written = Written::of(&Probe { facts: &facts, ..Probe::of("internal", &compose) });
    written.verify(&["--only", "gold", "--allow-network"]).passed("gold");
}
