use std::collections::{BTreeMap, HashMap};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bollard::models::{
    ContainerConfig, ContainerCreateBody, ContainerUpdateBody, EndpointSettings, HostConfig, HostConfigLogConfig,
    Mount, MountType, MountVolumeOptions, NetworkConnectRequest, NetworkDisconnectRequest, NetworkingConfig,
};
use bollard::query_parameters::{CommitContainerOptions, CreateContainerOptions};
use programgen_trial::Cause;

use crate::changes::Untouched;
use crate::events::Watcher;
use crate::failure::{explain, status};
use crate::image::tag_options;
use crate::network::Filling;
use crate::resource::{Kind, Resource};
use crate::{Engine, Failure, Image, PrivateNetwork, Result, Settings, Volume};

/// Far more than any test suite needs, and few enough that a fork bomb spares the host.
const MAX_PROCESSES: i64 = 16_384;
const CPU_PERIOD: f64 = 100_000.0;
/// The engine's default network, which reaches the outside.
const OUTSIDE: &str = "bridge";

/// A container to be made. It can't ask for a privilege, a device, a port or a path of the host.
#[derive(Clone)]
pub struct ContainerSpec {
    pub image: Image,
    /// In this field and the next three, `None` keeps the image's value.
    pub entrypoint: Option<Vec<String>>,
    pub command: Option<Vec<String>>,
    pub user: Option<String>,
    pub workdir: Option<String>,
    pub hostname: Option<String>,
    pub env: BTreeMap<String, String>,
    pub init: bool,
    pub cpus: Option<f64>,
    pub memory_bytes: Option<u64>,
    pub settings: Settings,
    pub mounts: Vec<VolumeMount>,
    /// Without a network, the container has only a loopback interface.
    pub network: Option<Membership>,
    /// The networks after the first. Only the first decides about name servers and the outside.
    pub further_networks: Vec<Membership>,
}

#[derive(Clone)]
pub struct VolumeMount {
    pub volume: Volume,
    pub target: String,
    pub read_only: bool,
}

#[derive(Clone)]
pub struct Membership {
    pub network: PrivateNetwork,
    /// The host names by which other containers on the network reach it.
    pub aliases: Vec<String>,
    /// Whether [`Container::set_online`] will be used. If not, no name server outside is ever asked.
    pub may_go_online: bool,
    /// A container on the network that is asked for every name that the engine doesn't know.
    pub name_server: Option<Ipv4Addr>,
}

impl VolumeMount {
    fn request(&self) -> Mount {
        let mount = Mount { target: Some(self.target.clone()), read_only: Some(self.read_only), ..Default::default() };
        match &self.volume.filling {
            Filling::File { place } => Mount { typ: Some(MountType::BIND), source: Some(place.clone()), ..mount },
            filling => Mount {
                typ: Some(MountType::VOLUME),
                source: Some(self.volume.resource.name.clone()),
                volume_options: Some(MountVolumeOptions {
                    no_copy: Some(*filling != Filling::OfImage),
                    ..Default::default()
                }),
                ..mount
            },
        }
    }
}

impl Membership {
    fn endpoint(&self) -> EndpointSettings {
        EndpointSettings { aliases: Some(self.aliases.clone()), ..Default::default() }
    }
}

impl ContainerSpec {
    /// An offline container that keeps its entrypoint and waits for commands.
    pub fn idle(image: &Image) -> Self {
        Self {
            image: image.clone(),
            entrypoint: None,
            command: Some(idle_command()),
            user: None,
            workdir: None,
            hostname: None,
            env: BTreeMap::new(),
            init: false,
            cpus: None,
            memory_bytes: None,
            settings: Settings::default(),
            mounts: Vec::new(),
            network: None,
            further_networks: Vec::new(),
        }
    }

    /// Whether [`Container::set_online`] may be used.
    pub fn may_go_online(&self) -> bool {
        self.network.as_ref().is_some_and(|member| member.may_go_online)
    }

    /// Whether such a container changes no file by starting and waiting.
    fn leaves_files_alone(&self) -> bool {
        let only_waits = self.entrypoint.as_ref().unwrap_or(&self.image.entrypoint).is_empty()
            && self.command == Some(idle_command())
            && self.image.health.test.is_none();
        // The engine makes the working directory, and a place for each mount.
        only_waits && !self.init && self.workdir.is_none() && self.mounts.is_empty() && self.settings.tmpfs.is_empty()
    }

    pub(crate) fn memberships(&self) -> impl Iterator<Item = &Membership> {
        self.network.iter().chain(&self.further_networks)
    }

    fn into_request(self, engine: &Engine) -> ContainerCreateBody {
        let hostname = self.hostname.unwrap_or_default();
        let network = self.network.as_ref().map(|member| member.network.0.name.clone());
        let name_server = self
            .network
            .as_ref()
            .and_then(|member| member.name_server.or((!member.may_go_online).then_some(Ipv4Addr::LOCALHOST)));
        let host_config = HostConfig {
            network_mode: Some(network.clone().unwrap_or_else(|| "none".into())),
            // With no network the engine leaves the container's own name unresolvable, which breaks sudo and Java.
            extra_hosts: network.is_none().then(|| vec![format!("{hostname}:127.0.0.1")]),
            dns: name_server.map(|address| vec![address.to_string()]),
            // The host's search domains would turn every short name into an outside one.
            dns_search: name_server.map(|_| vec![".".into()]),
            mounts: Some(self.mounts.iter().map(VolumeMount::request).collect()),
            init: self.init.then_some(true),
            // The engine refuses a CPU count above what it has, but accepts any quota.
            cpu_period: self.cpus.map(|_| CPU_PERIOD as i64),
            cpu_quota: self.cpus.map(|cpus| (cpus.clamp(0.01, 4096.0) * CPU_PERIOD) as i64),
            memory: self.memory_bytes.and_then(|bytes| bytes.try_into().ok()),
            pids_limit: Some(MAX_PROCESSES),
            log_config: Some(HostConfigLogConfig {
                typ: Some("json-file".into()),
                config: Some(HashMap::from([("max-size".into(), "8m".into())])),
            }),
            ..Default::default()
        };
        let endpoints = network.zip(self.network.as_ref().map(Membership::endpoint)).into_iter().collect();
        ContainerCreateBody {
            image: Some(self.image.id.clone()),
            // The engine reads an empty list as "keep the image's", and one empty word as "none".
            entrypoint: self.entrypoint.map(|words| if words.is_empty() { vec![String::new()] } else { words }),
            cmd: self.command,
            user: self.user,
            working_dir: self.workdir,
            hostname: Some(hostname),
            env: Some(assignments(&self.env)),
            labels: Some(engine.labels()),
            host_config: Some(host_config),
            networking_config: Some(NetworkingConfig { endpoints_config: Some(endpoints) }),
            ..Default::default()
        }
    }
}

pub fn idle_command() -> Vec<String> {
    ["sh", "-c", "sleep infinity"].map(String::from).into()
}

pub(crate) fn assignments(env: &BTreeMap<String, String>) -> Vec<String> {
    env.iter().map(|(name, value)| format!("{name}={value}")).collect()
}

/// A container that is removed, by force, when this drops.
pub struct Container {
    pub(crate) resource: Arc<Resource>,
    /// The spec that it was made from, with the host name filled in.
    pub spec: ContainerSpec,
    /// The engine's warnings from making the container, such as that it ignores a limit.
    pub(crate) warnings: Vec<String>,
    pub(crate) online: AtomicBool,
    pub(crate) events: Watcher,
    pub(crate) untouched: Untouched,
}

impl Engine {
    /// Makes a container and starts it.
    pub async fn run(&self, spec: ContainerSpec) -> Result<Container> {
        let container = self.create(spec).await?;
        container.start().await?;
        Ok(container)
    }

    /// Makes a container. Files can be uploaded before it starts.
    pub async fn create(&self, mut spec: ContainerSpec) -> Result<Container> {
        spec.hostname.get_or_insert_with(|| self.unique());
        let volumes = spec.mounts.iter().map(|mount| &mount.volume.resource);
        let uses = volumes.chain(spec.memberships().map(|member| &member.network.0)).chain(&spec.image.lease);
        let resource = Resource::reserve(self, Kind::Container, uses.cloned().collect());
        let request = spec.settings.add_to(spec.clone().into_request(self));
        let create = |docker: bollard::Docker, name| async move {
            docker
                .create_container(Some(CreateContainerOptions { name: Some(name), ..Default::default() }), request)
                .await
        };
        let created = resource.request(create).await?.map_err(|error| refusal("create", &error))?;
        let events = Watcher::start(self, created.id);
        // An engine before Docker 25 takes only one network when it makes a container.
        for member in &spec.further_networks {
            let request =
                NetworkConnectRequest { container: resource.name.clone(), endpoint_config: Some(member.endpoint()) };
            self.call("connect a container", self.docker().connect_network(&member.network.0.name, request)).await?;
        }
        spec.memberships().for_each(|member| member.network.aliases().extend(member.aliases.clone()));
        let untouched = Untouched::new(spec.leaves_files_alone());
        Ok(Container { resource, spec, warnings: created.warnings, online: false.into(), events, untouched })
    }
}

impl Container {
    pub fn image(&self) -> &Image {
        &self.spec.image
    }

    pub fn engine(&self) -> &Engine {
        &self.resource.engine
    }

    pub(crate) fn name(&self) -> &str {
        &self.resource.name
    }

    pub async fn start(&self) -> Result<()> {
        let start = |docker: bollard::Docker, name: String| async move { docker.start_container(&name, None).await };
        self.resource.request(start).await?.map_err(|error| refusal("start", &error))
    }

    /// Ends all its processes. Its files can still be downloaded.
    pub async fn kill(&self) -> Result<()> {
        match self.engine().interruptible(self.engine().docker().kill_container(self.name(), None)).await? {
            Err(error) if status(&error) != Some(409) => Err(Failure::engine("kill a container", &error)),
            _ => Ok(()),
        }
    }

    /// Lets its processes run on these CPUs alone. An engine that has no such setting ignores this.
    pub async fn confine_to_cpus(&self, cpus: &[u32]) -> Result<()> {
        let list = cpus.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        let update = ContainerUpdateBody { cpuset_cpus: Some(list), ..Default::default() };
        self.engine()
            .call("choose a container's CPUs", self.engine().docker().update_container(self.name(), update))
            .await
    }

    /// Whether it hit its memory limit since this was last asked.
    pub fn ran_out_of_memory(&self) -> bool {
        self.spec.memory_bytes.is_some() && self.events.take_out_of_memory()
    }

    /// Connects a member of a private network to the outside, or disconnects it.
    pub async fn set_online(&self, online: bool) -> Result<()> {
        let docker = self.engine().docker();
        let container = self.name().to_owned();
        self.online.store(online, Ordering::Relaxed);
        if online {
            let request = NetworkConnectRequest { container, endpoint_config: None };
            self.engine().call("put a container online", docker.connect_network(OUTSIDE, request)).await
        } else {
            let request = NetworkDisconnectRequest { container, force: Some(true) };
            self.engine().call("take a container offline", docker.disconnect_network(OUTSIDE, request)).await
        }
    }

    /// Saves the container's files as a new image. Volumes are left out.
    pub async fn commit(&self) -> Result<Image> {
        let lease = Resource::reserve(self.engine(), Kind::Tag, self.spec.image.lease.iter().cloned().collect());
        let name = tag_options(&lease.name);
        let container = Some(self.name().to_owned());
        let options =
            CommitContainerOptions { container, repo: name.repo, tag: name.tag, pause: true, ..Default::default() };
        let commit = |docker: bollard::Docker, _| async move {
            docker.commit_container(options, ContainerConfig::default()).await
        };
        lease.request(commit).await?.map_err(|error| Failure::engine("commit a container", &error))?;
        self.engine().leased_image(lease).await
    }
}

/// Blames the task for a container that can't run, as with an unknown user. Any other error is the engine's.
fn refusal(verb: &str, error: &bollard::errors::Error) -> Failure {
    let said = explain(error);
    if crate::failure::is_fault_of_task(error) {
        Failure::new(Cause::ContainerFailed, format!("the container does not {verb}: {said}"))
    } else {
        Failure::engine(&format!("{verb} a container"), error)
    }
}
