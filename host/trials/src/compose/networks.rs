//! Which services share a network, and by which names they reach each other.

use std::collections::{BTreeMap, BTreeSet};

use programgen_dockerfiles::compose::{self, Field};

use super::refusal::{Refusal, allow_only, allow_values};
use super::{Context, Service, keys};

/// The network of a service that names none.
const DEFAULT: &str = "default";
/// An engine has addresses for only about thirty networks, which all running trials share.
const MAX_NETWORKS: usize = 8;

/// A service's place on a network.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NetworkUse {
    pub name: String,
    /// The names that the service has there besides its own.
    pub aliases: BTreeSet<String>,
    /// `internal: true`, by which the task itself keeps the network from the outside.
    pub is_internal: bool,
}

impl NetworkUse {
    pub(super) fn of_default() -> Self {
        Self { name: DEFAULT.into(), aliases: BTreeSet::new(), is_internal: false }
    }
}

/// A service's networks, in the order in which Compose connects them.
pub(super) fn read(service: &Field, context: &Context) -> Result<Vec<NetworkUse>, Refusal> {
    let listed = service.get("networks");
    let mut named = compose::named(&listed)?;
    let mode = service.get("network_mode");
    allow_values(&mode, &["none"])?;
    match (mode.has_value(), named.is_empty()) {
        (true, true) => return Ok(Vec::new()),
        (true, false) => return Err(service.invalid("has both `network_mode` and `networks`").into()),
        (false, true) => named.extend([(DEFAULT.to_owned(), listed.get(DEFAULT))]),
        (false, false) => {}
    }
    let declared = context.root.get("networks").members()?;
    let container_name = service.get("container_name").text()?;
    let mut networks = Vec::new();
    for (name, used) in named {
        allow_only(&used, keys::NETWORK_USE)?;
        if name != DEFAULT && !declared.contains_key(&name) {
            return Err(service
                .invalid(&format!("uses the network `{name}`, which `networks` does not declare"))
                .into());
        }
        let is_internal = is_internal(&context.root.get("networks").get(&name))?;
        let aliases = used.get("aliases").texts()?.into_iter().chain(container_name.clone()).collect();
        let priority: i64 = used.get("priority").number()?.unwrap_or_default();
        networks.push((std::cmp::Reverse(priority), NetworkUse { name, aliases, is_internal }));
    }
    networks.sort_by_key(|(priority, _)| *priority);
    Ok(networks.into_iter().map(|(_, network)| network).collect())
}

/// Reads a network of the top-level `networks`.
fn is_internal(network: &Field) -> Result<bool, Refusal> {
    allow_only(network, keys::NETWORK)?;
    allow_values(&network.get("driver"), &["bridge"])?;
    for field in ["enable_ipv6", "external"].map(|key| network.get(key)) {
        if field.is_map() || field.flag()? {
            return Err(Refusal::of_value(&field, "true"));
        }
    }
    Ok(network.get("internal").flag()?)
}

/// Each service that `links` names, with its alias.
pub(super) fn links(service: &Field) -> Result<Vec<(String, Option<String>)>, Refusal> {
    let link = |text: String| match text.split_once(':') {
        Some((name, alias)) => (name.to_owned(), Some(alias.to_owned())),
        None => (text, None),
    };
    Ok(service.get("links").texts()?.into_iter().map(link).collect())
}

/// Gives linked services their aliases, and limits the number of networks.
pub(super) fn finish(services: &mut BTreeMap<String, Service>, context: &Context) -> Result<(), Refusal> {
    let names = |service: &Service| service.networks.iter().map(|network| network.name.clone()).collect::<Vec<_>>();
    if services.values().flat_map(names).collect::<BTreeSet<_>>().len() > MAX_NETWORKS {
        return Err(Refusal::unsupported(format!("more than {MAX_NETWORKS} networks")));
    }
    for (name, field) in &context.started {
        let own = services.get(name).map(names).unwrap_or_default();
        for (linked, alias) in links(field)? {
            let networks = services.get_mut(&linked).into_iter().flat_map(|linked| &mut linked.networks);
            networks
                .filter(|network| own.contains(&network.name))
                .for_each(|shared| shared.aliases.extend(alias.clone()));
        }
    }
    Ok(())
}
