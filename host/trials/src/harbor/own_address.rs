//! Finds the tasks that ask for their container's own IP address.
//!
//! Under Harbor every container has an address. Here an address needs a private network, which slows each trial, and an
//! engine has only about thirty. So a lone, idle container gets a network only if the task's files suggest that it
//! needs one.

use programgen_tree::Tree;

/// Texts that suggest that a script looks up its own address, in lower case.
const SIGNS: &[&str] = &[
    "://main",
    "/proc/net/",
    "/sys/class/net",
    "--all-ip-addresses",
    "--ip-address",
    "$(hostname",
    "$hostname",
    "eth0",
    "gethostname",
    "getifaddrs",
    "getlocalhost",
    "hostname -i",
    "if_nameindex",
    "ifconfig",
    "interfaceaddrs",
    "ip -4 ",
    "ip -o ",
    "ip addr",
    "ip link",
    "ip route",
    "net.interfaces",
    "net_if_addrs",
    "netifaces",
    "networkinterface",
];

pub(super) fn is_asked_for(task: &Tree) -> bool {
    super::scripts::mention_any(task, SIGNS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_file_that_runs_can_ask() {
        let asks = |path: &str, text: &str| is_asked_for(&Tree::from_files([(path.into(), 0o644, text.into())]));
        assert!(asks("tests/test.sh", "own=$(hostname -I)") && asks("steps/a/solution/s.py", "socket.gethostname()"));
        assert!(!asks("tests/test.sh", "curl localhost") && !asks("README.md", "eth0"));
    }
}
