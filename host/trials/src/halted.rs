//! The agent's container as the agent would find it, halted so that its files can be read.

use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::Stream;
use programgen_docker::{Changed, Container, Exec, Failure, Result};
use programgen_trial::Cause;

use crate::Environment;

/// This folder is a tmpfs, so the engine leaves it out when it copies a container's files.
pub const SHARED_MEMORY: &str = "/dev/shm";
/// The engine limits the folder to 64 MiB, so this leaves room for tar's headers.
const MAX_SHARED_MEMORY_BYTES: usize = 128 << 20;
/// How long to wait for a container to go idle. An agent would see files that appear late, but some containers stay
/// busy.
const MAX_SETTLING: Duration = Duration::from_secs(10);
const SETTLING_PAUSE: Duration = Duration::from_millis(100);

pub struct Halted {
    environment: Environment,
    /// The paths that differ from the image's, outside volumes. A folder is listed if anything below it is.
    pub written: Vec<String>,
    pub deleted: Vec<String>,
    /// Where volumes are mounted.
    pub volumes: Vec<String>,
    /// The contents of [`SHARED_MEMORY`] as a tar file. Empty if the folder was empty.
    pub shared_memory: Vec<u8>,
}

impl Halted {
    /// Waits for a started environment to go idle, and then ends all its processes.
    pub(crate) async fn of(environment: Environment) -> Result<Self> {
        let main = environment.main();
        let described = environment.describe().await?;
        let containers: Vec<_> = described.iter().filter_map(|one| environment.service(&one.service)).collect();
        settle(main, &containers).await?;
        let shared_memory = shared_memory(main).await?;
        futures_util::future::try_join_all(containers.into_iter().map(Container::kill)).await?;

        let changes = main.changes().await?.into_iter();
        let (deleted, written) = changes.partition::<Vec<_>, _>(|change| change.how == Changed::Deleted);
        let [deleted, written] = [deleted, written].map(|all| all.into_iter().map(|change| change.path).collect());
        let volumes = described.into_iter().take(1).flat_map(|main| main.mounts).map(|mount| mount.target).collect();
        Ok(Self { environment, written, deleted, volumes, shared_memory })
    }

    /// Streams a file or folder as a tar file whose member names start with its name.
    pub fn tar(&self, path: &str) -> impl Stream<Item = Result<Bytes>> + Send + Unpin + use<> {
        self.environment.main().tar(path)
    }
}

/// Waits until `main` and each container with a volume are idle on two looks in a row.
async fn settle(main: &Container, containers: &[&Container]) -> Result<()> {
    let started = Instant::now();
    let mut was_at_rest = false;
    while started.elapsed() < MAX_SETTLING {
        let mut at_rest = true;
        for container in containers.iter().filter(|one| std::ptr::eq(**one, main) || !one.spec.mounts.is_empty()) {
            at_rest = at_rest && container.is_at_rest().await?;
        }
        if at_rest && was_at_rest {
            break;
        }
        was_at_rest = at_rest;
        tokio::time::sleep(SETTLING_PAUSE).await;
    }
    Ok(())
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
