//! Detects faults of the machine that could be taken for the task's: a container was stopped, or its disk filled.

use std::collections::BTreeMap;
use std::time::Duration;

use programgen_trial::Cause;

use crate::{Container, Exec, Failure, Result};

/// The exit status after SIGKILL. A container's own processes can't send that signal to its first process.
pub(crate) const KILLED: i64 = 137;
/// The status that an engine gives the containers that it finds dead when it starts.
const LOST: i64 = 255;
/// How long the engine may take to tell of a container's end, after a command in it was killed.
const NOTICE: Duration = Duration::from_secs(2);
/// The same, for a container that is known to have ended.
const NOTICE_OF_END: Duration = Duration::from_secs(10);

impl Container {
    /// Fails if the container has ended or is ending. Call it after a command was killed or did not start.
    pub(crate) async fn require_surviving(&self) -> Result<()> {
        if self.engine().interruptible(self.events.at_the_end(NOTICE)).await?.signalled {
            return Err(stopped_from_outside("the container"));
        }
        self.require_running("the container").await
    }

    /// Fails if something outside the task has stopped the container, or is stopping it. `name` is for the message.
    pub(crate) async fn require_left_alone(&self, name: &str) -> Result<()> {
        let Some(code) = self.exit_code().await? else {
            // A container that was told to stop may stop serving before the engine reports that it has ended.
            let is_signalled = self.engine().interruptible(self.events.is_signalled(NOTICE)).await?;
            return if is_signalled { Err(stopped_from_outside(name)) } else { Ok(()) };
        };
        let history = self.engine().interruptible(self.events.at_the_end(NOTICE_OF_END)).await?;
        if history.signalled || (code == LOST && !history.ended) || (code == KILLED && !history.out_of_memory) {
            Err(stopped_from_outside(name))
        } else if history.out_of_memory && self.spec.memory_bytes.is_none() {
            Err(Failure::new(
                Cause::EngineFailed,
                format!("{name} was killed when the engine's machine ran out of memory"),
            ))
        } else {
            Ok(())
        }
    }

    /// Fails if a folder's disk is full. A script's log can't show that, since the log couldn't be written either.
    pub async fn require_room(&self, folder: &str) -> Result<()> {
        let probe = format!("LC_ALL=C; printf %262144s >{folder}/.room; rm -f {folder}/.room");
        let said = self.exec(Exec::bash(&probe).as_root()).await?.stderr;
        if ["No space left", "quota exceeded"].iter().any(|sign| String::from_utf8_lossy(&said).contains(sign)) {
            return Err(
                Failure::new(Cause::EngineFailed, "the engine's disk is full; free some space").with_output(said)
            );
        }
        Ok(())
    }
}

/// Fails if one of these services was stopped from outside, which then explains whatever else went wrong.
pub async fn require_services_left_alone(services: &BTreeMap<String, Container>) -> Result<()> {
    for (name, container) in services {
        container.require_left_alone(&format!("the service `{name}`")).await?;
    }
    Ok(())
}

fn stopped_from_outside(name: &str) -> Failure {
    Failure::new(Cause::EngineFailed, format!("{name} was stopped from outside the task, by a user or by the machine"))
}
