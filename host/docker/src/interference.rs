//! Observes what the machine did to a container: someone stopped it, or the disk under it filled.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, UNIX_EPOCH};

use bollard::query_parameters::EventsOptions;
use futures_util::StreamExt;
use programgen_trial::Cause;

use crate::{Container, Exec, Failure, Result};

/// The exit status after SIGKILL, which a container's own processes can't send to its first.
pub(crate) const KILLED: i64 = 137;
/// The status that an engine gives the containers that it finds dead when it starts.
const LOST: i64 = 255;
/// How long the engine may take to tell of a container's end, after a command in it was killed.
const NOTICE: Duration = Duration::from_secs(2);

/// What the engine's events say of a container, up to its end.
#[derive(Default)]
struct History {
    signalled: bool,
    out_of_memory: bool,
    ended: bool,
}

impl Container {
    /// Fails if it has ended, or is about to. For a command that was killed or did not start.
    pub(crate) async fn require_surviving(&self) -> Result<()> {
        let history = self.history().await?;
        if history.signalled {
            return Err(stopped_from_outside("the container"));
        }
        self.require_running("the container").await
    }

    /// Fails if it has ended, or is ending, by anything but its own doing. `name` is for the message.
    pub(crate) async fn require_left_alone(&self, name: &str) -> Result<()> {
        let Some(code) = self.exit_code().await? else {
            // One that was told to stop serves no more, some time before the engine calls it ended.
            let now = UNIX_EPOCH.elapsed().unwrap_or_default();
            let so_far = self.history_until(Some(format!("{}.{:09}", now.as_secs(), now.subsec_nanos()))).await?;
            return if so_far.signalled { Err(stopped_from_outside(name)) } else { Ok(()) };
        };
        let history = self.history().await?;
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

    /// Fails if nothing more can be written to a folder. A script's log can't say so, since it is a file too.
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

    async fn history(&self) -> Result<History> {
        self.history_until(None).await
    }

    async fn history_until(&self, until: Option<String>) -> Result<History> {
        let actions = ["kill", "oom", "die"].map(String::from).into();
        let filters = HashMap::from([("container".into(), vec![self.name().into()]), ("event".into(), actions)]);
        let options = EventsOptions { since: Some("1".into()), until, filters: Some(filters) };
        let mut events = self.engine().docker().events(Some(options)).boxed();
        let mut history = History::default();
        let read = async {
            while !history.ended
                && let Some(Ok(event)) = events.next().await
            {
                match event.action.as_deref() {
                    Some("kill") => history.signalled = true,
                    Some("oom") => history.out_of_memory = true,
                    _ => history.ended = true,
                }
            }
        };
        // A container that lives on has no last event.
        let _ = self.engine().interruptible(tokio::time::timeout(NOTICE, read)).await?;
        Ok(history)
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
