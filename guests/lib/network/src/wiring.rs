//! How a Compose file connects the service `main`.
//!
//! Harbor enforces `network_mode` by moving services behind a filter. It leaves out each service that has a
//! `network_mode` or `networks` key in the task's own Compose file, so for such a service task.toml has no effect.

use programgen_dockerfiles::compose::{Compose, Node};
use programgen_harbor::{Container, MAIN_SERVICE};
use programgen_sdk::Tree;

use crate::{Setting, load_compose};

const DEFAULT_NETWORK: &str = "default";
/// How many times `network_mode: service:NAME` is followed.
const MAX_HOPS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Wiring {
    /// task.toml decides.
    ByPolicy,
    Closed,
    Open(Setting),
    /// The files don't show it, for this reason.
    Unknown(String),
}

pub(crate) struct Wired {
    pub main: Wiring,
    /// The services that have a way out, and share a network with a `main` that has none.
    pub bridges: Vec<(String, Setting)>,
}

struct Project<'a> {
    file: &'a Compose,
    path: &'a str,
    has_filter: bool,
}

/// `has_filter` is whether task.toml restricts this container's network in any phase.
pub(crate) fn of(task: &Tree, container: &Container, has_filter: bool) -> Wired {
    let alone = |main| Wired { main, bridges: Vec::new() };
    match load_compose(task, container) {
        None => alone(Wiring::ByPolicy),
        Some((path, Err(_))) => alone(Wiring::Unknown(format!("{path} can't be read; see `task-health`"))),
        Some((path, Ok(file))) => {
            let project = Project { file: &file, path, has_filter };
            let main = project.wiring(MAIN_SERVICE, MAX_HOPS);
            let bridges = if main == Wiring::Closed { project.bridges() } else { Vec::new() };
            Wired { main, bridges }
        }
    }
}

impl Project<'_> {
    fn service(&self, name: &str) -> Option<&Node> {
        self.file.root.get("services")?.get(name)
    }

    /// The service's own choice of network, unless Harbor overrides it.
    fn choice(&self, name: &str) -> Option<(&Node, &Node)> {
        let service = self.service(name)?;
        // Harbor doesn't follow `extends`, so it takes a key from another file to be absent.
        let holds = |key: &&Node| !self.has_filter || key.origin.path == self.path || service.origin.path != self.path;
        Some((service, ["network_mode", "networks"].iter().filter_map(|key| service.member(key)).find(holds)?))
    }

    fn wiring(&self, name: &str, hops: usize) -> Wiring {
        let Some((service, key)) = self.choice(name) else {
            // The filter itself is on the default network.
            return if self.is_internal(DEFAULT_NETWORK) { Wiring::Closed } else { Wiring::ByPolicy };
        };
        let at_key = |text| Setting { text, path: key.origin.path.clone(), line: Some(key.line.max(1)) };
        let unknown = |what: String| Wiring::Unknown(format!("in {}, `{name}` {what}", key.origin.path));
        match service.text_of("network_mode").filter(|mode| !mode.is_empty()) {
            Some("none") => Wiring::Closed,
            Some(mode @ ("host" | "bridge" | "default")) => {
                Wiring::Open(at_key(format!("the service `{name}` has `network_mode: {mode}`")))
            }
            Some(mode) => match mode.strip_prefix("service:").filter(|other| self.service(other).is_some()) {
                Some(other) if hops > 0 => self.wiring(other, hops - 1),
                _ => unknown(format!("has `network_mode: {mode}`, which the task doesn't define")),
            },
            None => {
                let mut outward = networks(service);
                outward.retain(|network| !self.is_internal(network));
                match (outward.iter().find(|network| self.is_surely_open(network)), outward.first()) {
                    (Some(open), _) => Wiring::Open(at_key(format!(
                        "the service `{name}` joins the network `{open}`, which is not `internal`"
                    ))),
                    (None, Some(other)) => unknown(format!("joins the network `{other}`, which the host defines")),
                    (None, None) => Wiring::Closed,
                }
            }
        }
    }

    fn network(&self, name: &str) -> Option<&Node> {
        self.file.root.get("networks")?.get(name)
    }

    fn is_internal(&self, name: &str) -> bool {
        self.network(name).is_some_and(|network| network.is_on("internal") && !is_external(network))
    }

    fn is_surely_open(&self, name: &str) -> bool {
        let has_variable = |network: &Node| network.text_of("internal").is_some_and(|flag| flag.contains('$'));
        !name.contains('$') && self.network(name).is_none_or(|network| !is_external(network) && !has_variable(network))
    }

    fn bridges(&self) -> Vec<(String, Setting)> {
        let joined = |service: &'_ Node| -> Vec<String> {
            let has_none = service.get("network_mode").is_some();
            networks(service).into_iter().filter(|_| !has_none).map(str::to_owned).collect()
        };
        let own = self.service(MAIN_SERVICE).map_or(vec![DEFAULT_NETWORK.to_owned()], joined);
        let near = self.file.started_services().filter(|(_, other)| joined(other).iter().any(|it| own.contains(it)));
        let open = near.filter_map(|(name, _)| match self.wiring(name, MAX_HOPS) {
            Wiring::Open(setting) => Some((name.to_owned(), setting)),
            _ => None,
        });
        open.collect()
    }
}

fn is_external(network: &Node) -> bool {
    network.is_on("external") || network.get("external").is_some_and(Node::is_map)
}

/// The networks that a service joins, written as a list or as a map.
fn networks(service: &Node) -> Vec<&str> {
    let listed = service.items_of("networks").iter().filter_map(Node::text);
    let keys = service.get("networks").into_iter().flat_map(Node::members).map(|(name, _)| name);
    let names: Vec<&str> = listed.chain(keys).collect();
    if names.is_empty() { vec![DEFAULT_NETWORK] } else { names }
}
