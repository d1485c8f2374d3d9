//! Gives entrypoints as much time as they get under Harbor.
//!
//! Harbor promises no delay, but each of its steps is a slow call to Compose. `/logs` appears about a second after the
//! start, and the first script runs some seconds later. Tasks rely on those delays, so programgen waits too.

use std::time::{Duration, Instant};

use programgen_docker::{Container, Process, Result};

/// When Compose first looks at a service. A service that has ended by then fails the start.
const UNTIL_FIRST_LOOK: Duration = Duration::from_millis(500);
pub(super) const UNTIL_LOGS: Duration = Duration::from_secs(1);
/// The wait for the entrypoint of `main`, since a solution or a grader may depend on its work.
pub(super) const UNTIL_SCRIPTS: Duration = Duration::from_secs(5);
/// The wait for a sidecar with no health check. Most sidecars never go idle, so trials usually wait this long.
pub(super) const FOR_SIDECARS: Duration = Duration::from_secs(3);
/// The further wait for such a sidecar while it is busy, in a trial with downloads. It may be installing its own program.
pub(super) const FOR_INSTALLERS: Duration = Duration::from_secs(30);
/// An installer also rests for a moment, whenever it waits for a download.
pub(super) const LOOKS_AT_INSTALLERS: u32 = 8;

/// The most that a container takes to start on a quiet machine.
const QUIET_START: Duration = Duration::from_millis(500);
const MAX_SLOWNESS: f64 = 6.0;

/// Commands that only keep a container alive.
const IDLE_COMMANDS: [&str; 2] = ["sleep infinity", "tail -f /dev/null"];

/// Measures waits from the moment when an environment's last container started.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    started: Instant,
    slowness: f64,
}

impl Clock {
    /// Stretches the waits if containers were slow to start, since a busy machine would slow Harbor too.
    pub fn start(slowest_start: Duration) -> Self {
        Self { started: Instant::now(), slowness: slowest_start.div_duration_f64(QUIET_START).clamp(1.0, MAX_SLOWNESS) }
    }

    /// This wait is not stretched, because Compose uses a fixed timer for it.
    pub fn first_look(self) -> Instant {
        self.started + UNTIL_FIRST_LOOK
    }

    pub fn after(self, wait: Duration) -> Instant {
        self.started + wait.mul_f64(self.slowness)
    }
}

/// Whether a container with these settings does anything by itself. `None` is the image's own command.
pub(super) fn runs_a_program(entrypoint: &[String], command: Option<&[String]>) -> bool {
    let is_idle = |command: &[String]| match command {
        [shell, flag, script] if shell.ends_with("sh") && flag == "-c" => IDLE_COMMANDS.contains(&script.as_str()),
        words => IDLE_COMMANDS.contains(&words.join(" ").as_str()),
    };
    !entrypoint.is_empty() || !command.is_some_and(is_idle)
}

/// Waits until a container has gone idle or ended, but not past `deadline`.
pub(super) async fn settle(container: &Container, deadline: Instant) -> Result<()> {
    let mut pause = Duration::from_millis(25);
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        let is_over = left.is_zero()
            || match container.processes().await? {
                Some(processes) => are_idle(&processes),
                None => container.exit_code().await?.is_some(),
            };
        if is_over {
            return Ok(());
        }
        container.engine().interruptible(tokio::time::sleep(pause.min(left))).await?;
        pause = (pause * 2).min(Duration::from_millis(500));
    }
}

/// Whether every process is an idle command, or a parent of another process, such as a shell or an init program.
pub(super) fn are_idle(processes: &[Process]) -> bool {
    let alive: Vec<_> = processes.iter().filter(|process| !process.command.ends_with("<defunct>")).collect();
    let waits = |process: &Process| alive.iter().any(|child| child.parent == process.id);
    !alive.is_empty() && alive.iter().all(|process| IDLE_COMMANDS.contains(&process.command.as_str()) || waits(process))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_container_that_just_sleeps_is_not_waited_for() {
        let words = |text: &str| shlex::split(text).unwrap();
        let runs = |entrypoint, command| runs_a_program(&words(entrypoint), Some(&words(command)));
        assert!(!runs("", "sh -c 'sleep infinity'") && !runs("", "tail -f /dev/null"));
        assert!(runs("/start", "sleep infinity") && runs("", "sh -c 'serve & sleep infinity'"));
        assert!(runs_a_program(&[], None));
    }

    #[test]
    fn a_container_is_idle_once_nothing_works_beside_its_sleep() {
        let idle = |rows: &[(&str, &str, &str)]| {
            let process = |&(id, parent, command): &(&str, &str, &str)| Process {
                id: id.into(),
                parent: parent.into(),
                command: command.into(),
            };
            are_idle(&rows.iter().map(process).collect::<Vec<_>>())
        };
        let script = ("1", "0", "bash /start sh -c sleep infinity");
        let sleep = ("2", "1", "sleep infinity");
        assert!(idle(&[script, sleep]) && idle(&[script, sleep, ("3", "2", "[job] <defunct>")]));
        assert!(!idle(&[script]) && !idle(&[script, ("2", "1", "sleep 1")]));
        assert!(!idle(&[script, sleep, ("3", "1", "serve")]) && !idle(&[]));
    }
}
