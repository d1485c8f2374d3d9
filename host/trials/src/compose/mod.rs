//! Reads the Compose keys that a trial supports. Any other key is refused by name.
//!
//! To support another key, add it to its list in [`keys`], read it into [`Service`], and use it where containers are
//! made.

mod env_files;
mod mounts;
mod networks;
mod refusal;
mod service;
mod settings;

use std::collections::BTreeMap;

use programgen_docker::Failure;
use programgen_dockerfiles::compose::{Compose, Field, MAX_FILE_BYTES, Sources, Unread, keys};
use programgen_dockerfiles::variables::{self, Lookup};
use programgen_harbor::MAIN_SERVICE;
use programgen_harbor::compose_variables::CONTEXT_DIR;
use programgen_tree::{Tree, TreeError};

pub(crate) use self::env_files::defaults;
pub(crate) use self::mounts::{Source, VolumeUse};
pub(crate) use self::networks::NetworkUse;
use self::refusal::{Refusal, in_file, refuse_keys};
pub(crate) use self::service::Service;

const MAX_SERVICES: usize = 32;

/// What each service is read against.
struct Context<'a> {
    task: &'a Tree,
    /// The whole file.
    root: Field<'a>,
    /// The services that start.
    started: BTreeMap<String, Field<'a>>,
}

/// The services that a task's Compose file starts, each after those that it depends on. There is always a `main`.
pub(crate) fn services(task: &Tree, path: &str, lookup: Lookup) -> Result<Vec<(String, Service)>, Failure> {
    let sources = Sources { read: &|path| read(task, path), lookup, folder_variable: CONTEXT_DIR };
    let file = Compose::load(path, &sources).map_err(refusal::of_loading)?;
    let services = read_services(task, &file, lookup).map_err(|Refusal(failure)| failure).and_then(in_order);
    services.map_err(|failure| in_file(path, failure))
}

/// Fills in `$NAME` and `${NAME:-default}`. A variable that is not set is a failure.
pub(crate) fn interpolate(text: &str, lookup: Lookup) -> Result<String, Failure> {
    variables::fill(text, lookup).map_err(refusal::of_variable)
}

fn read(task: &Tree, path: &str) -> Result<Vec<u8>, Unread> {
    task.read_at(path, 0, MAX_FILE_BYTES as u64 + 1).map_err(|error| match error {
        TreeError::NotFound(_) => Unread::Missing,
        TreeError::Outside(_) => Unread::Outside,
        other => Unread::Other(other.to_string()),
    })
}

fn read_services(task: &Tree, file: &Compose, lookup: Lookup) -> Result<BTreeMap<String, Service>, Refusal> {
    if let Some(feature) = file.approximated {
        return Err(Refusal::unsupported(format!("YAML that it can't read: {feature}")));
    }
    let root = file.fields(lookup);
    let mut listed = root.get("services").members()?;
    let has_main = listed.contains_key(MAIN_SERVICE);
    let mut started: BTreeMap<_, _> =
        file.started_services().filter_map(|(name, _)| listed.remove_entry(name)).collect();
    if !has_main {
        started.insert(MAIN_SERVICE.into(), root.get("services").get(MAIN_SERVICE));
    } else if !started.contains_key(MAIN_SERVICE) {
        return Err(Refusal(Failure::invalid("`main` has a profile that is not turned on, so it never starts")));
    }
    if started.len() > MAX_SERVICES {
        return Err(Refusal::unsupported(format!("more than {MAX_SERVICES} services")));
    }
    let mut refused = root.other_keys(keys::TOP)?;
    for service in started.values() {
        refused.extend(keys::refused_in(service)?);
    }
    refuse_keys(&refused)?;
    let context = Context { task, root, started };
    let mut services = BTreeMap::new();
    for (name, field) in &context.started {
        services.insert(name.clone(), Service::read(name, field, &context)?);
    }
    networks::finish(&mut services, &context)?;
    mounts::finish(&mut services)?;
    Ok(services)
}

fn in_order(mut waiting: BTreeMap<String, Service>) -> Result<Vec<(String, Service)>, Failure> {
    let mut ordered: Vec<(String, Service)> = Vec::new();
    while !waiting.is_empty() {
        let placed = |name: &String| ordered.iter().any(|(other, _)| other == name);
        let ready: Vec<_> = waiting.extract_if(.., |_, service| service.depends_on.keys().all(placed)).collect();
        if ready.is_empty() {
            let names = programgen_model::text::some_of(waiting.keys(), 5);
            return Err(Failure::invalid(format!(
                "`depends_on` of {names} names an unknown service or goes in a circle"
            )));
        }
        ordered.extend(ready);
    }
    Ok(ordered)
}

#[cfg(test)]
mod tests;
