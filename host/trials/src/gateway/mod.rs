//! Lets a trial's containers download from a recording, while their networks still lead nowhere.

mod counters;
mod trust;

use std::net::Ipv4Addr;

pub(crate) use counters::{READ_COUNTERS, shows_attempt, sought_network};
use programgen_docker::{Container, ContainerSpec, Engine, Exec, Failure, Image, Membership, PrivateNetwork, Result};
use programgen_downloads::{RELAY_PROGRAM, Relay, Session};
use programgen_tree::Tree;
use programgen_trial::Cause;
pub(crate) use trust::{Trust, TrustStores};

const RELAY: &str = "programgen-relay";
/// These releases of Docker may pass no query from an internal network to its name server.
const ENGINES_WITHOUT_FORWARDING: std::ops::RangeInclusive<u32> = 25..=27;

/// A relay on one network. It has a container of its own, so that the task's ports, processes and memory stay its own.
pub(crate) struct Gateway {
    /// The name server for the containers that may download.
    pub address: Ipv4Addr,
    _relay: Relay,
    _container: Container,
}

impl Gateway {
    /// The relay is a static program, so any `image` will do.
    pub async fn open(engine: &Engine, network: &PrivateNetwork, image: &Image, session: &Session) -> Result<Self> {
        if RELAY_PROGRAM.is_empty() {
            return Err(Failure::unsupported("downloads, since it was built without its relay"));
        }
        let membership = Membership {
            network: network.clone(),
            aliases: vec![RELAY.into()],
            may_go_online: false,
            name_server: None,
        };
        let spec = ContainerSpec {
            entrypoint: Some(Vec::new()),
            user: Some("0".into()),
            network: Some(membership),
            ..ContainerSpec::idle(image)
        };
        let container = engine.create(spec).await?;
        container.upload(&Tree::from_files([(RELAY.into(), 0o755, RELAY_PROGRAM.into())]), "/").await?;
        container.start().await?;
        let address = container.address().await?;
        let command = [format!("/{RELAY}")].into_iter().chain(session.ports().into_iter().map(|port| port.to_string()));
        let (input, output) = container.converse(command.collect()).await?;
        let relay =
            engine.interruptible(Relay::connect(session.clone(), address, input, output)).await?.map_err(|_| {
                let message =
                    "the relay for downloads does not start; the engine may have another processor than programgen";
                Failure::new(Cause::EngineFailed, message)
            })?;
        Ok(Self { address, _relay: relay, _container: container })
    }
}

/// Where the engine would not ask a running container's name server, makes the container ask it directly.
pub(crate) async fn reach_name_server(container: &Container) -> Result<()> {
    let major = container.engine().version().engine.split('.').next().and_then(|number| number.parse().ok());
    let name_server = container.spec.network.as_ref().and_then(|member| member.name_server);
    if let Some(address) = name_server.filter(|_| major.is_some_and(|it| ENGINES_WITHOUT_FORWARDING.contains(&it))) {
        let add = Exec::bash(&format!("echo nameserver {address} >>/etc/resolv.conf")).as_root();
        container.require("naming the relay as a name server", add).await?;
    }
    Ok(())
}
