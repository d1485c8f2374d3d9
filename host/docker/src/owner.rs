//! Identifies the process that made a Docker object, so that a later run can remove abandoned objects.

use programgen_platform::{process_space, start_time};
use programgen_tree::Digest;
use rustix::process::{Pid, test_kill_process};

/// Written `MACHINE.PID.START`, which is also valid in an image's tag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Owner {
    machine: String,
    pid: i32,
    /// When the process started, since PIDs are reused. It is 0 if the system doesn't say.
    start: u64,
}

impl Owner {
    pub fn this_process() -> Self {
        let space = process_space();
        let user = rustix::process::getuid().as_raw();
        let mut machine = Digest::of(format!("{:?}{space}{user}", rustix::system::uname().nodename())).hex();
        machine.truncate(12);
        let pid = rustix::process::getpid().as_raw_nonzero().get();
        Self { machine, pid, start: start_time(pid).unwrap_or(0) }
    }

    /// Whether `label` names a process of this machine that has ended.
    pub fn outlived(&self, label: &str) -> bool {
        let mut parts = label.split('.');
        let (Some(machine), Some(Ok(pid)), Some(Ok(start))) =
            (parts.next(), parts.next().map(str::parse::<i32>), parts.next().map(str::parse::<u64>))
        else {
            return false;
        };
        let gone = |pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH);
        machine == self.machine
            && pid > 0
            && (Pid::from_raw(pid).is_some_and(gone) || start_time(pid).is_some_and(|now| now != start))
    }
}

impl std::fmt::Display for Owner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}.{}", self.machine, self.pid, self.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ended_process_of_this_machine_is_outlived() {
        let own = Owner::this_process();
        let mut child = std::process::Command::new("true").spawn().unwrap();
        child.wait().unwrap();
        let ended = Owner { pid: child.id().try_into().unwrap(), ..own.clone() };
        assert!(own.outlived(&ended.to_string()));
        assert!(!own.outlived(&own.to_string()));
        assert!(!own.outlived(&Owner { machine: "elsewhere".into(), ..ended }.to_string()));
        assert!(!own.outlived("nonsense"));
    }
}
