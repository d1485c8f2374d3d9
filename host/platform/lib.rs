//! Every call of the host that only Linux has, and what other Unix systems do instead.
//!
//! The rest of the host uses POSIX alone. Containers always run Linux, so their scripts don't belong here.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(test, not(target_os = "linux")))]
mod posix;

#[cfg(target_os = "linux")]
pub use linux::{memory_bytes, process_space, start_time, sync_file_system};
#[cfg(not(target_os = "linux"))]
pub use posix::{memory_bytes, process_space, start_time, sync_file_system};

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn flushing_a_missing_folder_is_an_error_on_every_system() {
        for sync in [sync_file_system, posix::sync_file_system] {
            assert!(sync(Path::new("/no/such/folder")).is_err());
        }
    }

    #[test]
    fn only_linux_knows_more_than_posix() {
        let pid = std::process::id().try_into().unwrap();
        let is_linux = cfg!(target_os = "linux");
        assert_eq!(start_time(pid) != posix::start_time(pid), is_linux);
        assert_eq!(memory_bytes() != posix::memory_bytes(), is_linux);
        assert_eq!(process_space() != posix::process_space(), is_linux);
    }
}
