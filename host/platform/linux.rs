use std::path::Path;
use std::{fs, io};

/// Flushes the whole file system under a path: one call for a batch, however many files it wrote.
pub fn sync_file_system(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(fs::File::open(path)?)?)
}

/// The machine's memory, or the limit on this process's control group if that is less.
pub fn memory_bytes() -> Option<u64> {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let installed = read("/proc/meminfo").split_whitespace().nth(1).and_then(|kb| kb.parse::<u64>().ok());
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = limits.into_iter().filter_map(|path| read(path).trim().parse().ok());
    limits.chain(installed.map(|kb| kb << 10)).min()
}

/// Names the processes that this one can see. Two PID namespaces can share an engine and a host name.
pub fn process_space() -> String {
    let machine = fs::read_to_string("/etc/machine-id").unwrap_or_default();
    format!("{machine}{:?}", fs::read_link("/proc/self/ns/pid").unwrap_or_default())
}

/// When a process started, which tells it from an earlier one with its PID.
pub fn start_time(pid: i32) -> Option<u64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()
}
