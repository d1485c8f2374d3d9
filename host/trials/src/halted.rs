//! The agent's container as the agent would find it, halted so that its files can be read.

use std::collections::BTreeSet;
use std::time::Duration;

use bytes::Bytes;
use futures_util::Stream;
use programgen_docker::{Changed, Container, Exec, Failure, Result};
use programgen_trial::{Cause, MountKind};

use crate::{Environment, rest};

/// A tmpfs that every container has.
const SHARED_MEMORY: &str = "/dev/shm";
/// The limit on all of a container's files in memory. By default [`SHARED_MEMORY`] takes half as much.
const MAX_IN_MEMORY_BYTES: usize = 128 << 20;
/// How long to wait for a container to go idle. An agent would see files that appear late, but some containers stay
/// busy.
const MAX_SETTLING: Duration = Duration::from_secs(10);

pub struct Halted {
    environment: Environment,
    /// The paths that differ from the image's, outside volumes. A folder is listed if anything below it is.
    pub written: Vec<String>,
    pub deleted: Vec<String>,
    /// Where volumes are mounted.
    pub volumes: Vec<String>,
    /// The path of each tmpfs, and its contents as a tar file, since the engine leaves them out when it copies a
    /// container's files. An empty folder gives no bytes.
    pub in_memory: Vec<(String, Vec<u8>)>,
    /// Whether its start tried to reach the network.
    pub sought_network: bool,
}

impl Halted {
    /// Waits for a started environment to go idle, and then ends all its processes.
    pub(crate) async fn of(environment: Environment) -> Result<Self> {
        let main = environment.main();
        let described = environment.describe().await?;
        let containers: Vec<_> = described.iter().filter_map(|one| environment.service(&one.service)).collect();
        let may_write = |one: &&Container| std::ptr::eq(*one, main) || !one.spec.mounts.is_empty();
        rest::await_all(&containers.iter().copied().filter(may_write).collect::<Vec<_>>(), 2, MAX_SETTLING).await?;
        let sought_network = crate::gateway::sought_network(main).await;
        let mounts = described.iter().take(1).flat_map(|main| main.mounts.clone());
        let (tmpfs, volumes) = mounts.partition::<Vec<_>, _>(|mount| mount.kind == MountKind::Tmpfs);
        let [tmpfs, volumes] = [tmpfs, volumes].map(|all| all.into_iter().map(|mount| mount.target));
        let in_memory = pack_each(main, tmpfs.chain([SHARED_MEMORY.to_owned()]).collect()).await?;
        futures_util::future::try_join_all(containers.into_iter().map(Container::kill)).await?;

        let changes = main.changes().await?.into_iter();
        let (deleted, written) = changes.partition::<Vec<_>, _>(|change| change.how == Changed::Deleted);
        let [deleted, written] = [deleted, written].map(|all| all.into_iter().map(|change| change.path).collect());
        Ok(Self { environment, written, deleted, volumes: volumes.collect(), in_memory, sought_network })
    }

    /// Streams a file or folder as a tar file whose member names start with its name. `None` if it doesn't exist.
    pub async fn tar(&self, path: &str) -> Result<Option<impl Stream<Item = Result<Bytes>> + Send + Unpin + use<>>> {
        self.environment.main().tar(path).await
    }
}

async fn pack_each(container: &Container, folders: BTreeSet<String>) -> Result<Vec<(String, Vec<u8>)>> {
    // tar exits with 1 if a file changed while it was read.
    const PACK: &str = r#"shopt -s dotglob nullglob; set -- "$0"/*; (($# == 0)) || tar -cf - -C "$0" . || (($? == 1))"#;
    let mut packed = Vec::new();
    let mut room = MAX_IN_MEMORY_BYTES;
    for folder in folders {
        let mut exec = Exec { max_output: room, ..Exec::bash(PACK).as_root() };
        exec.command.push(folder.clone());
        let output = container.require(&format!("packing {folder} with tar"), exec).await?;
        if output.cut {
            return Err(Failure::new(Cause::OutputLimit, format!("{folder} holds more than programgen reads")));
        }
        room = room.saturating_sub(output.stdout.len());
        packed.push((folder, output.stdout));
    }
    Ok(packed)
}
