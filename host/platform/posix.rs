use std::path::Path;
use std::{fs, io};

/// Flushes every file system. Flushing each file instead would make macOS wait for the drive each time.
pub fn sync_file_system(path: &Path) -> io::Result<()> {
    let folder = fs::File::open(path)?;
    rustix::fs::sync();
    folder.sync_all()
}

/// Containers run in a virtual machine here, so only the engine's own figure matters.
pub fn memory_bytes() -> Option<u64> {
    None
}

/// There are no PID namespaces.
pub fn process_space() -> String {
    String::new()
}

/// Unknown, so a dead run's containers stay for as long as another process has its PID.
pub fn start_time(_pid: i32) -> Option<u64> {
    None
}
