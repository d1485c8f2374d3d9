//! The part of Compose that an offline trial can honour. Any other key is refused by name.

mod fields;
mod interpolate;

use std::collections::BTreeMap;

use programgen_docker::{Failure, HealthCheck, Result};
use programgen_harbor::{Variables, dotenv, log_mounts};
use programgen_trial::Cause;
use serde_json::Value;

use self::fields::Field;
pub(crate) use self::interpolate::interpolate;
use self::interpolate::{Lookup, interpolate_or_empty};

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_SERVICES: usize = 32;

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

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Service {
    pub image: Option<String>,
    pub build: Option<BuildKeys>,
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

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct BuildKeys {
    pub context: Option<String>,
    pub dockerfile: Option<String>,
    pub target: Option<String>,
    pub args: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct VolumeUse {
    /// `None` for a volume of this service alone.
    pub name: Option<String>,
    pub target: String,
    pub read_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Condition {
    Started,
    Healthy,
    Completed,
}

/// A file's services, each after those that it depends on. There is always a `main`.
pub(crate) fn parse(file: &str, text: &str, lookup: Lookup) -> Result<Vec<(String, Service)>> {
    services(text, lookup).map_err(|failure| Failure { message: format!("{file}: {failure}"), ..failure })
}

/// The variables of a `.env` file. No message quotes it, since it may hold secrets.
pub(crate) fn defaults(file: &str, bytes: &[u8], given: Lookup) -> Result<Variables> {
    let refused = |fault| Failure::new(Cause::ContainerFailed, format!("Compose refuses {file}: {fault}"));
    let mut defaults = Variables::new();
    for (name, value) in dotenv::parse(bytes).map_err(refused)? {
        let value = interpolate_or_empty(&value, &|name| given(name).or_else(|| defaults.get(name).cloned()));
        let value = value.map_err(|failure| match failure.cause {
            Cause::MissingVariable => Failure { message: format!("{file}: {failure}"), ..failure },
            _ => Failure::invalid(format!("{file}: the value of {name} has an invalid variable reference")),
        })?;
        defaults.insert(name, value);
    }
    Ok(defaults)
}

fn services(text: &str, lookup: Lookup) -> Result<Vec<(String, Service)>> {
    if text.len() > MAX_FILE_BYTES {
        return Err(Failure::unsupported("a Compose file of more than 1 MiB"));
    }
    // Compose reads `yes` and `on` as text.
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    // Compose's parser is laxer than ours. `task-health` fails what both refuse.
    let document: Value = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| Failure::unsupported(format!("YAML that it can't read: {error}")))?;
    let root = Field::root(&document, lookup);
    let (listed, volumes) = (root.get("services").members()?, root.get("volumes").members()?);
    let mounts = listed.values().filter_map(|service| service.get("volumes").value.as_array()).flatten();
    let mut of_logs = mounts.filter_map(|mount| log_mounts::variable_in(mount.as_str()?));
    if let Some(unset) = of_logs.find(|name| lookup(name).is_none_or(|value| value.is_empty())) {
        return Err(Failure::new(Cause::Unsupported, log_mounts::complaint(unset)));
    }
    let mut others = root.other_keys(&["name", "services", "version", "volumes"])?;
    for (field, known) in
        listed.values().map(|one| (one, SERVICE_KEYS)).chain(volumes.values().map(|one| (one, &[][..])))
    {
        others.extend(field.other_keys(known)?);
    }
    fields::refuse(&others)?;
    if listed.len() > MAX_SERVICES {
        return Err(Failure::unsupported(format!("more than {MAX_SERVICES} services")));
    }
    let mut services = BTreeMap::from([(programgen_harbor::MAIN_SERVICE.to_owned(), Service::default())]);
    for (name, field) in listed {
        let service = service(&field)?;
        let mut used = service.volumes.iter().filter_map(|volume| volume.name.as_ref());
        if let Some(unknown) = used.find(|volume| !volumes.contains_key(*volume)) {
            return Err(field.invalid(&format!("uses the volume `{unknown}`, which `volumes` does not declare")));
        }
        services.insert(name, service);
    }
    in_order(services)
}

fn service(field: &Field) -> Result<Service> {
    let mode = field.get("network_mode");
    let isolated = match mode.text()?.as_deref() {
        None => false,
        Some("none") => true,
        Some(other) => return Err(Failure::unsupported(format!("`{}: {other}`", mode.path))),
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
        volumes: field.get("volumes").items()?.iter().map(volume).collect::<Result<_>>()?,
        depends_on: dependencies(&field.get("depends_on"))?,
        health: health(&field.get("healthcheck"))?,
    })
}

fn build(field: &Field) -> Result<Option<BuildKeys>> {
    if !field.value.is_object() {
        return Ok(field.text()?.map(|context| BuildKeys { context: Some(context), ..Default::default() }));
    }
    field.only(&["args", "context", "dockerfile", "target"])?;
    Ok(Some(BuildKeys {
        context: field.get("context").text()?,
        dockerfile: field.get("dockerfile").text()?,
        target: field.get("target").text()?,
        args: field.get("args").variables()?,
    }))
}

fn volume(field: &Field) -> Result<VolumeUse> {
    let of_host = || Failure::unsupported(format!("a mount from the host (`{}`)", field.path));
    let (name, target, read_only) = if field.value.is_object() {
        match field.get("type").text()?.as_deref() {
            None | Some("volume") => field.only(&["read_only", "source", "target", "type"])?,
            Some("bind") => return Err(of_host()),
            Some(other) => return Err(Failure::unsupported(format!("a {other} mount (`{}`)", field.path))),
        }
        (field.get("source").text()?, field.get("target").text()?.unwrap_or_default(), field.get("read_only").flag()?)
    } else {
        match field.text()?.unwrap_or_default().split(':').collect::<Vec<_>>().as_slice() {
            [target] => (None, (*target).to_owned(), false),
            [source, target] | [source, target, "rw"] => (Some((*source).to_owned()), (*target).to_owned(), false),
            [source, target, "ro"] => (Some((*source).to_owned()), (*target).to_owned(), true),
            _ => return Err(Failure::unsupported(format!("the mount options of `{}`", field.path))),
        }
    };
    if name.as_ref().is_some_and(|name| name.starts_with(['.', '~']) || name.contains(['/', '\\'])) {
        return Err(of_host());
    } else if !target.starts_with('/') {
        return Err(field.invalid("needs an absolute path in the container"));
    }
    Ok(VolumeUse { name, target, read_only })
}

fn dependencies(field: &Field) -> Result<BTreeMap<String, Condition>> {
    if field.value.is_array() {
        return Ok(field.words()?.into_iter().flatten().map(|name| (name, Condition::Started)).collect());
    }
    let condition = |field: &Field| {
        field.only(&["condition"])?;
        match field.get("condition").text()?.as_deref() {
            None | Some("service_started") => Ok(Condition::Started),
            Some("service_healthy") => Ok(Condition::Healthy),
            Some("service_completed_successfully") => Ok(Condition::Completed),
            Some(other) => Err(field.invalid(&format!("has the unknown condition `{other}`"))),
        }
    };
    field.members()?.into_iter().map(|(name, field)| Ok((name, condition(&field)?))).collect()
}

fn health(field: &Field) -> Result<HealthCheck> {
    field.only(&["disable", "interval", "retries", "start_interval", "start_period", "test", "timeout"])?;
    let (test, retries) = (field.get("test"), field.get("retries"));
    let test = match test.value {
        _ if field.get("disable").flag()? => Some(vec!["NONE".into()]),
        Value::String(_) => test.text()?.map(|script| vec!["CMD-SHELL".into(), script]),
        _ => test.words()?,
    };
    Ok(HealthCheck {
        test,
        interval: field.get("interval").duration()?,
        timeout: field.get("timeout").duration()?,
        start_period: field.get("start_period").duration()?,
        retries: retries
            .text()?
            .map(|text| text.parse().map_err(|_| retries.invalid("must be a count")))
            .transpose()?,
    })
}

fn in_order(mut waiting: BTreeMap<String, Service>) -> Result<Vec<(String, Service)>> {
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
