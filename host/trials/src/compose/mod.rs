//! Reads the Compose keys that an offline trial supports. Any other key is refused by name.
//!
//! To support another key, add it to its list here, read it into [`Service`], and use it where containers are made.

mod refusal;

use std::collections::BTreeMap;

use programgen_docker::{Failure, HealthCheck};
use programgen_dockerfiles::compose::{self, Build, Compose, Condition, Field, Node};
use programgen_dockerfiles::dotenv;
use programgen_dockerfiles::variables::{self, Lookup};
use programgen_harbor::{MAIN_SERVICE, Variables, log_mounts};
use programgen_trial::Cause;

use self::refusal::{Refusal, allow_only, refuse_keys};

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_SERVICES: usize = 32;

const TOP_KEYS: &[&str] = &["name", "services", "version", "volumes"];
const SERVICE_KEYS: &[&str] = &[
    "build",
    "command",
    "depends_on",
    "entrypoint",
    "environment",
    "expose",
    "healthcheck",
    "hostname",
    "image",
    "init",
    "network_mode",
    "user",
    "volumes",
    "working_dir",
];
const BUILD_KEYS: &[&str] = &["args", "context", "dockerfile", "target"];
const DEPENDENCY_KEYS: &[&str] = &["condition"];
const HEALTHCHECK_KEYS: &[&str] =
    &["disable", "interval", "retries", "start_interval", "start_period", "test", "timeout"];
const MOUNT_KEYS: &[&str] = &["read_only", "source", "target", "type"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Service {
    pub image: Option<String>,
    pub build: Option<Build>,
    pub entrypoint: Option<Vec<String>>,
    pub command: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub user: Option<String>,
    pub workdir: Option<String>,
    pub hostname: Option<String>,
    pub init: bool,
    /// `network_mode: none`
    pub isolated: bool,
    pub volumes: Vec<VolumeUse>,
    pub depends_on: BTreeMap<String, Condition>,
    pub health: HealthCheck,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct VolumeUse {
    /// `None` for an anonymous volume, which only this service uses.
    pub name: Option<String>,
    pub target: String,
    pub read_only: bool,
}

/// A file's services, each after those that it depends on. There is always a `main`.
pub(crate) fn parse(file: &str, text: &str, lookup: Lookup) -> Result<Vec<(String, Service)>, Failure> {
    let services = services(text, lookup).map_err(|Refusal(failure)| failure).and_then(in_order);
    services.map_err(|failure| in_file(file, failure))
}

/// Fills in `$NAME` and `${NAME:-default}`. A variable that is not set is a failure.
pub(crate) fn interpolate(text: &str, lookup: Lookup) -> Result<String, Failure> {
    variables::fill(text, lookup).map_err(refusal::of_variable)
}

/// The variables of a `.env` file. No message quotes it, since it may contain secrets.
pub(crate) fn defaults(file: &str, bytes: &[u8], given: Lookup) -> Result<Variables, Failure> {
    let refused = |fault| Failure::new(Cause::ContainerFailed, format!("Compose refuses {file}: {fault}"));
    dotenv::expand(dotenv::parse(bytes).map_err(refused)?, given).map_err(|(name, error)| {
        let failure = match error {
            variables::Error::Malformed(_) => {
                Failure::invalid(format!("the value of {name} has an invalid variable reference"))
            }
            variables::Error::TooLarge => Failure::unsupported(format!("a file {}; see {name}", variables::TOO_LARGE)),
            other => refusal::of_variable(other),
        };
        in_file(file, failure)
    })
}

fn in_file(file: &str, failure: Failure) -> Failure {
    Failure { message: format!("{file}: {failure}"), ..failure }
}

fn read(text: &str) -> Result<Compose, Refusal> {
    if text.len() > MAX_FILE_BYTES {
        return Err(Refusal::unsupported("a Compose file of more than 1 MiB"));
    }
    // Compose accepts more than our parser, so this is only "unsupported". `task-health` fails a file that both refuse.
    let unreadable = |cause: &str| Refusal::unsupported(format!("YAML that it can't read: {cause}"));
    let file = Compose::parse(text).map_err(|fault| unreadable(&format!("{} at line {}", fault.cause, fault.line)))?;
    file.approximated.map_or(Ok(file), |feature| Err(unreadable(feature)))
}

fn services(text: &str, lookup: Lookup) -> Result<BTreeMap<String, Service>, Refusal> {
    let file = read(text)?;
    let root = file.fields(lookup);
    let listed = root.get("services").members()?;
    let volumes = root.get("volumes").members()?;
    let mounts = file.services().flat_map(|(_, service)| service.items_of("volumes"));
    let mut of_logs = mounts.filter_map(Node::text).filter_map(log_mounts::variable_in);
    if let Some(unset) = of_logs.find(|name| lookup(name).is_none_or(|value| value.is_empty())) {
        return Err(Refusal(Failure::new(Cause::Unsupported, log_mounts::complaint(unset))));
    }
    let mut others = root.other_keys(TOP_KEYS)?;
    for service in listed.values() {
        others.extend(service.other_keys(SERVICE_KEYS)?);
    }
    for volume in volumes.values() {
        others.extend(volume.other_keys(&[])?);
    }
    refuse_keys(&others)?;
    if listed.len() > MAX_SERVICES {
        return Err(Refusal::unsupported(format!("more than {MAX_SERVICES} services")));
    }
    let mut services = BTreeMap::from([(MAIN_SERVICE.to_owned(), Service::default())]);
    for (name, field) in listed {
        let service = service(&field)?;
        let mut used = service.volumes.iter().filter_map(|volume| volume.name.as_ref());
        if let Some(unknown) = used.find(|volume| !volumes.contains_key(*volume)) {
            return Err(field
                .invalid(&format!("uses the volume `{unknown}`, which `volumes` does not declare"))
                .into());
        }
        services.insert(name, service);
    }
    Ok(services)
}

fn service(field: &Field) -> Result<Service, Refusal> {
    let mode = field.get("network_mode");
    let isolated = match mode.text()?.as_deref() {
        None => false,
        Some("none") => true,
        Some(other) => return Err(Refusal::unsupported(format!("`{}: {other}`", mode.path))),
    };
    Ok(Service {
        image: field.get("image").text()?,
        build: build(&field.get("build"))?,
        entrypoint: field.get("entrypoint").words()?,
        command: field.get("command").words()?,
        env: field.get("environment").variables()?,
        user: field.get("user").text()?,
        workdir: field.get("working_dir").text()?,
        hostname: field.get("hostname").text()?,
        init: field.get("init").flag()?,
        isolated,
        volumes: field.get("volumes").items()?.iter().map(volume).collect::<Result<_, _>>()?,
        depends_on: dependencies(&field.get("depends_on"))?,
        health: health(&field.get("healthcheck"))?,
    })
}

fn build(field: &Field) -> Result<Option<Build>, Refusal> {
    if field.is_map() {
        allow_only(field, BUILD_KEYS)?;
    }
    Ok(Build::read(field)?)
}

fn volume(field: &Field) -> Result<VolumeUse, Refusal> {
    let of_host = || Refusal::unsupported(format!("a mount from the host (`{}`)", field.path));
    if field.is_map() {
        match field.get("type").text()?.as_deref() {
            None | Some("volume") => allow_only(field, MOUNT_KEYS)?,
            Some("bind") => return Err(of_host()),
            Some(other) => return Err(Refusal::unsupported(format!("a {other} mount (`{}`)", field.path))),
        }
    }
    let compose::Volume { source, target, is_read_only, options } = compose::Volume::read(field)?;
    if !matches!(options.as_deref(), None | Some("ro" | "rw")) {
        return Err(Refusal::unsupported(format!("the mount options of `{}`", field.path)));
    } else if source.as_ref().is_some_and(|name| name.starts_with(['.', '~']) || name.contains(['/', '\\'])) {
        return Err(of_host());
    } else if !target.starts_with('/') {
        return Err(field.invalid("needs an absolute path in the container").into());
    }
    Ok(VolumeUse { name: source, target, read_only: is_read_only })
}

fn dependencies(field: &Field) -> Result<BTreeMap<String, Condition>, Refusal> {
    let mut conditions = BTreeMap::new();
    for (name, dependency) in compose::dependencies(field)? {
        allow_only(&dependency, DEPENDENCY_KEYS)?;
        conditions.insert(name, Condition::read(&dependency)?);
    }
    Ok(conditions)
}

fn health(field: &Field) -> Result<HealthCheck, Refusal> {
    allow_only(field, HEALTHCHECK_KEYS)?;
    let compose::Healthcheck { test, interval, timeout, start_period, retries } = compose::Healthcheck::read(field)?;
    Ok(HealthCheck { test, interval, timeout, start_period, retries })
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
