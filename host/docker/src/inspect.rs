//! What the engine says of a container.

use bollard::models::{ContainerInspectResponse, MountPoint};
use bollard::query_parameters::{LogsOptions, TopOptions};
use futures_util::TryStreamExt;
use programgen_trial::{Attachment, Cause, ContainerRole, Mount, MountKind};

use crate::capped::Capped;
use crate::container::idle_command;
use crate::failure::status;
use crate::network::Filling;
use crate::transfer::MAX_LOG_BYTES;
use crate::{Container, Failure, Result};

/// A process in a container.
pub struct Process {
    pub id: String,
    pub parent: String,
    pub command: String,
}

impl Container {
    /// Describes the container's image, mounts and networks, for the evidence.
    pub async fn describe(&self, role: ContainerRole, service: &str) -> Result<programgen_trial::Container> {
        let seen = self.inspect().await?;
        let networks = self.attachments(&seen).await?;
        let host = seen.host_config.unwrap_or_default();
        let mut mounts: Vec<_> = seen.mounts.into_iter().flatten().map(|mount| self.mount(mount)).collect();
        // The engine lists these apart from the other mounts.
        for (target, options) in host.tmpfs.into_iter().flatten() {
            let read_only = options.split(',').rfind(|option| ["ro", "rw"].contains(option)) == Some("ro");
            mounts.retain(|mount| mount.target != target);
            mounts.push(Mount { kind: MountKind::Tmpfs, target, read_only });
        }
        mounts.sort_by(|one, other| one.target.cmp(&other.target));
        Ok(programgen_trial::Container {
            role,
            service: service.into(),
            id: seen.id.unwrap_or_default(),
            image: seen.image.unwrap_or_default(),
            privileged: host.privileged.unwrap_or(false),
            network_mode: host.network_mode.unwrap_or_default(),
            networks,
            mounts,
            build: self.image().build,
            warnings: self.warnings.clone(),
        })
    }

    /// The networks that it is on now.
    pub async fn networks(&self) -> Result<Vec<Attachment>> {
        self.attachments(&self.inspect().await?).await
    }

    /// Its address on its private network, once it has started.
    pub async fn address(&self) -> Result<std::net::Ipv4Addr> {
        let endpoints = self.inspect().await?.network_settings.and_then(|settings| settings.networks);
        let address = endpoints.into_iter().flatten().find_map(|(_, endpoint)| endpoint.ip_address?.parse().ok());
        address.ok_or_else(|| Failure::new(Cause::EngineFailed, "Docker gave a container no address"))
    }

    /// Its first process's exit status, once that has ended.
    pub async fn exit_code(&self) -> Result<Option<i64>> {
        let state = self.inspect().await?.state.unwrap_or_default();
        Ok(state.exit_code.filter(|_| state.running != Some(true)))
    }

    /// Fails, with the container's output, if it has ended. `name` is for the message.
    pub async fn require_running(&self, name: &str) -> Result<()> {
        match self.exit_code().await? {
            None => Ok(()),
            Some(code) => Err(self.ended(name, code).await),
        }
    }

    pub async fn ended(&self, name: &str, code: i64) -> Failure {
        if let Err(interference) = self.require_left_alone(name).await {
            return interference;
        }
        let why = if self.ran_out_of_memory() { ", out of memory" } else { "" };
        Failure::new(Cause::ContainerFailed, format!("{name} ended with status {code}{why}"))
            .with_output(self.output().await.unwrap_or_default())
    }

    /// What its first process has printed.
    pub async fn output(&self) -> Result<Vec<u8>> {
        let mut text = Capped::new(MAX_LOG_BYTES);
        let options = LogsOptions { stdout: true, stderr: true, ..Default::default() };
        let read = self.engine().docker().logs(self.name(), Some(options)).try_for_each(|part| {
            text.push(&part.into_bytes());
            std::future::ready(Ok(()))
        });
        self.engine().call("read a container's output", read).await?;
        Ok(text.finish())
    }

    /// Lists the container's processes without running anything in it. `None` if the engine can't, as after the
    /// container ends.
    pub async fn processes(&self) -> Result<Option<Vec<Process>>> {
        let listing = self.engine().interruptible(self.engine().docker().top_processes(self.name(), None)).await?;
        Ok(listing.ok().and_then(|listing| {
            let titles = listing.titles?;
            let cell = |row: &[String], title: &str| row.get(titles.iter().position(|own| own == title)?).cloned();
            let process = |row: &Vec<String>| {
                Some(Process { id: cell(row, "PID")?, parent: cell(row, "PPID")?, command: row.last()?.clone() })
            };
            listing.processes?.iter().map(process).collect()
        }))
    }

    /// Whether the entrypoint has reached the idle command, and no process is working or in a timed `sleep`.
    pub async fn is_at_rest(&self) -> Result<bool> {
        let engine = self.engine();
        let options = TopOptions { ps_args: "-eo pid,stat,args".into() };
        let processes = match engine.interruptible(engine.docker().top_processes(self.name(), Some(options))).await? {
            Ok(listed) => listed.processes.unwrap_or_default(),
            // 409 means that the container has ended. After any other error, the caller must keep waiting.
            Err(error) => return Ok(status(&error) == Some(409)),
        };
        let mut is_idle = self.spec.command != Some(idle_command());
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

    async fn inspect(&self) -> Result<ContainerInspectResponse> {
        self.engine().call("inspect a container", self.engine().docker().inspect_container(self.name(), None)).await
    }

    async fn attachments(&self, seen: &ContainerInspectResponse) -> Result<Vec<Attachment>> {
        let names = seen.network_settings.iter().flat_map(|settings| &settings.networks).flat_map(|all| all.keys());
        let names: Vec<String> = names.filter(|name| *name != "none").cloned().collect();
        let mut attachments = Vec::new();
        for name in names {
            let network = self.engine().call("inspect a network", self.engine().docker().inspect_network(&name, None));
            let internal = network.await?.internal == Some(true);
            attachments.push(Attachment { name, internal });
        }
        attachments.sort();
        Ok(attachments)
    }

    fn mount(&self, seen: MountPoint) -> Mount {
        let volumes = || self.spec.mounts.iter().map(|mount| &mount.volume);
        let provided = volumes()
            .any(|volume| volume.filling == Filling::Provided && Some(&volume.resource.name) == seen.name.as_ref());
        let is_in_volume = volumes()
            .any(|volume| matches!(&volume.filling, Filling::File { place } if Some(place) == seen.source.as_ref()));
        let kind = match seen.typ.as_deref() {
            Some("volume") if provided => MountKind::Provided,
            Some("volume") => MountKind::Volume,
            Some("bind") if is_in_volume => MountKind::Volume,
            Some("tmpfs") => MountKind::Tmpfs,
            _ => MountKind::Host,
        };
        Mount { kind, target: seen.destination.unwrap_or_default(), read_only: seen.rw == Some(false) }
    }
}
