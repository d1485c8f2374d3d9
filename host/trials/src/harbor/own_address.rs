//! Finds the tasks that ask for their container's own IP address.
//!
//! Under Harbor every container has an address. Here an address needs a private network, which slows each trial, and an
//! engine has only about thirty. So a lone, idle container gets a network only if the task's files suggest that it
//! needs one.

use programgen_tree::{Tree, paths};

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
const FOLDERS: [&str; 4] = ["solution", "tests", "steps", "environment"];
/// Larger files are taken to be data, not scripts.
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_TOTAL_BYTES: u64 = 4 << 20;

/// Searches the task's files for [`SIGNS`]. Shallow files come first, since a task's own scripts are near the top.
pub(super) fn is_asked_for(task: &Tree) -> bool {
    let is_script = |path: &str| FOLDERS.iter().any(|folder| paths::below(folder, path).is_some());
    let mut files: Vec<_> =
        task.entries().filter(|file| file.is_file() && file.size <= MAX_FILE_BYTES && is_script(&file.path)).collect();
    files.sort_by_key(|file| (file.path.matches('/').count(), file.size));
    let mut bytes = 0;
    let within_limit = files.into_iter().take_while(|file| {
        // Opening a file costs about as much as reading a page of it.
        bytes += file.size.max(4096);
        bytes <= MAX_TOTAL_BYTES
    });
    within_limit.filter_map(|file| task.read(&file.path).ok()).any(|bytes| {
        let text = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        SIGNS.iter().any(|sign| text.contains(sign))
    })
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
