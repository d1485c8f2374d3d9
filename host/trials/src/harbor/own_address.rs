//! Finds the tasks that ask for their container's own address.
//!
//! Under Harbor every container has one. Here it takes a private network, which slows each trial and of which an
//! engine has only about thirty, so a lone container that runs no program gets one only on a sign of need.

use programgen_tree::{Tree, paths};

/// In lower case.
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
/// Scripts are small, and what is larger is data.
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_TOTAL_BYTES: u64 = 4 << 20;

/// Reads the files nearest the top first, where a task's own scripts are.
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
