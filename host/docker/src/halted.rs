//! The agent's container as the agent would find it, halted so that its files can be read.

use std::time::{Duration, Instant};

use bollard::models::ChangeType;
use bollard::query_parameters::{DownloadFromContainerOptions, TopOptions};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt};
use programgen_trial::Cause;

use crate::container::idle_command;
use crate::failure::status;
use crate::{Container, Environment, Exec, Failure, Result, Runner};

/// A tmpfs, which the engine's own copying leaves out.
pub const SHARED_MEMORY: &str = "/dev/shm";
/// The engine gives it 64 MiB.
const MAX_SHARED_MEMORY_BYTES: usize = 128 << 20;
const SETUP_TIMEOUT: Duration = Duration::from_secs(3600);
/// An agent has minutes, so it also sees what a start makes late. Some containers never come to rest.
const MAX_SETTLING: Duration = Duration::from_secs(10);
const SETTLING_PAUSE: Duration = Duration::from_millis(100);

pub struct Halted {
    environment: Environment,
    /// The paths that differ from the image's, outside volumes. A folder is listed if anything below it is.
    pub written: Vec<String>,
    pub deleted: Vec<String>,
    /// Where volumes are mounted.
    pub volumes: Vec<String>,
    /// What [`SHARED_MEMORY`] held, as a tar file. Empty if it held nothing.
    pub shared_memory: Vec<u8>,
}

impl Runner {
    /// Whether anything runs or is mounted in the agent's container before the agent's first command.
    pub async fn changes_at_start(&self) -> Result<bool> {
        let plan = self.plan();
        Ok(plan.environment.compose.is_some()
            || plan.environment.config.healthcheck.is_some()
            || plan.steps.first().is_some_and(|step| step.setup.is_some())
            || !self.agent_image().await?.entrypoint.is_empty())
    }

    /// Starts the environment as a trial does, sets up the first step, and ends all processes.
    pub async fn start_and_halt(&self, task: &programgen_tree::Tree) -> Result<Halted> {
        let environment = self.start(None).await?;
        let main = environment.main();
        let step = self.plan().steps.first();
        if let Some(folder) = step.and_then(|step| step.workdir_upload.as_ref()) {
            environment.upload_to_workdir(&task.subtree(folder)?).await?;
        }
        if step.is_some_and(|step| step.setup.is_some()) {
            let mut setup = environment.bash(r#"bash "$0/setup.sh""#).timeout(SETUP_TIMEOUT);
            setup.command.push(environment.workdir().trim_end_matches('/').into());
            main.require("setup.sh", setup).await?;
        }
        let described = environment.describe().await?;
        let containers: Vec<_> = described.iter().filter_map(|one| environment.service(&one.service)).collect();
        settle(main, &containers).await?;
        let shared_memory = shared_memory(main).await?;
        futures_util::future::try_join_all(containers.into_iter().map(Container::kill)).await?;

        let changes = main.engine().docker().container_changes(main.name());
        let changes = main.engine().call("list a container's changes", changes).await?.unwrap_or_default();
        let (deleted, written) = changes.into_iter().partition::<Vec<_>, _>(|change| change.kind == ChangeType::_2);
        let [deleted, written] = [deleted, written].map(|all| all.into_iter().map(|change| change.path).collect());
        let volumes = described.into_iter().take(1).flat_map(|main| main.mounts).map(|mount| mount.target).collect();
        Ok(Halted { environment, written, deleted, volumes, shared_memory })
    }
}

impl Halted {
    /// A file or folder as a tar stream, whose names start with its own.
    pub fn tar(&self, path: &str) -> impl Stream<Item = Result<Bytes>> + Send + Unpin + use<> {
        let main = self.environment.main();
        let options = DownloadFromContainerOptions { path: path.into() };
        let chunks = main.engine().docker().download_from_container(main.name(), Some(options)).boxed();
        Box::pin(futures_util::stream::try_unfold((main.engine().clone(), chunks), |(engine, mut chunks)| async move {
            let chunk = engine.call("copy files from a container", chunks.try_next()).await?;
            Ok(chunk.map(|chunk| (chunk, (engine, chunks))))
        }))
    }
}

/// Waits until `main`, and each container that has a volume, is at rest twice in a row.
async fn settle(main: &Container, containers: &[&Container]) -> Result<()> {
    let (started, mut was_at_rest) = (Instant::now(), false);
    while started.elapsed() < MAX_SETTLING {
        let mut at_rest = true;
        for container in containers.iter().filter(|one| one.name() == main.name() || !one.spec.mounts.is_empty()) {
            at_rest = at_rest && is_at_rest(container).await?;
        }
        if at_rest && was_at_rest {
            break;
        }
        was_at_rest = at_rest;
        tokio::time::sleep(SETTLING_PAUSE).await;
    }
    Ok(())
}

/// Whether its entrypoint has handed over to the idle command, and no process works or sleeps for a set time.
async fn is_at_rest(container: &Container) -> Result<bool> {
    let engine = container.engine();
    let options = TopOptions { ps_args: "-eo pid,stat,args".into() };
    let processes = match engine.interruptible(engine.docker().top_processes(container.name(), Some(options))).await? {
        Ok(listed) => listed.processes.unwrap_or_default(),
        // It has ended; or else the engine can't tell, and the whole time is waited.
        Err(error) => return Ok(status(&error) == Some(409)),
    };
    let mut is_idle = container.spec.command != Some(idle_command());
    for process in &processes {
        let [_, state, command] = process.as_slice() else { return Ok(false) };
        if command == "sleep infinity" {
            is_idle = true;
        } else if state.starts_with(['R', 'D']) || command.starts_with("sleep ") {
            return Ok(false);
        }
    }
    Ok(is_idle)
}

async fn shared_memory(container: &Container) -> Result<Vec<u8>> {
    // tar exits with 1 if a file changed while it was read.
    let script = format!(
        "shopt -s dotglob nullglob; set -- {SHARED_MEMORY}/*; (($# == 0)) || tar -cf - -C {SHARED_MEMORY} . || (($? == 1))"
    );
    let exec = Exec { max_output: MAX_SHARED_MEMORY_BYTES, ..Exec::bash(&script).as_root() };
    let output = container.require(&format!("packing {SHARED_MEMORY} with tar"), exec).await?;
    if output.cut {
        return Err(Failure::new(Cause::OutputLimit, format!("{SHARED_MEMORY} holds more than programgen reads")));
    }
    Ok(output.stdout)
}
