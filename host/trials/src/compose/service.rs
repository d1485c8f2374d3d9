//! A service, as its container is made.

use std::collections::BTreeMap;

use programgen_docker::{HealthCheck, Settings};
use programgen_dockerfiles::compose::{self, Build, Condition, Field};

use super::refusal::{Refusal, allow_only};
use super::{Context, NetworkUse, VolumeUse, env_files, keys, mounts, networks, settings};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Service {
    pub image: Option<String>,
    pub build: Option<Build>,
    pub platform: Option<String>,
    pub entrypoint: Option<Vec<String>>,
    pub command: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub user: Option<String>,
    pub workdir: Option<String>,
    pub hostname: Option<String>,
    pub init: bool,
    /// For `main`, this limit and the next take the place of those in task.toml.
    pub cpus: Option<f64>,
    pub memory_bytes: Option<u64>,
    pub settings: Settings,
    /// Empty for `network_mode: none`.
    pub networks: Vec<NetworkUse>,
    pub volumes: Vec<VolumeUse>,
    pub depends_on: BTreeMap<String, Condition>,
    pub health: HealthCheck,
}

impl Service {
    /// `main` in a task that has no Compose file.
    pub fn plain() -> Self {
        Self { networks: vec![NetworkUse::of_default()], ..Self::default() }
    }

    /// The network by which it may reach the outside: its first that isn't internal.
    pub fn way_out(&self) -> Option<&NetworkUse> {
        self.networks.iter().find(|network| !network.is_internal)
    }

    pub(super) fn read(name: &str, field: &Field, context: &Context) -> Result<Self, Refusal> {
        let (volumes, tmpfs) = mounts::read(field, context)?;
        let (cpus, memory_bytes) = settings::cpus_and_memory(field)?;
        Ok(Self {
            image: field.get("image").text()?,
            build: build(&field.get("build"))?,
            platform: field.get("platform").text()?.filter(|platform| !platform.is_empty()),
            entrypoint: field.get("entrypoint").words()?,
            command: field.get("command").words()?,
            env: env_files::environment(field, context.task)?,
            user: field.get("user").text()?,
            workdir: field.get("working_dir").text()?,
            hostname: field.get("hostname").text()?,
            init: field.get("init").flag()?,
            cpus,
            memory_bytes,
            settings: Settings { tmpfs, ..settings::read(name, field)? },
            networks: networks::read(field, context)?,
            volumes,
            depends_on: dependencies(field, context)?,
            health: health(&field.get("healthcheck"))?,
        })
    }
}

fn build(field: &Field) -> Result<Option<Build>, Refusal> {
    if field.is_map() {
        allow_only(field, keys::BUILD)?;
    }
    Ok(Build::read(field)?)
}

/// `depends_on`, and the services of `links`.
fn dependencies(service: &Field, context: &Context) -> Result<BTreeMap<String, Condition>, Refusal> {
    let linked = networks::links(service)?.into_iter();
    let mut conditions: BTreeMap<_, _> = linked.map(|(name, _)| (name, Condition::Started)).collect();
    for (name, dependency) in compose::named(&service.get("depends_on"))? {
        allow_only(&dependency, keys::DEPENDENCY)?;
        let required = dependency.get("required");
        if context.started.contains_key(&name) || !required.has_value() || required.flag()? {
            conditions.insert(name, Condition::read(&dependency)?);
        }
    }
    Ok(conditions)
}

fn health(field: &Field) -> Result<HealthCheck, Refusal> {
    allow_only(field, keys::HEALTHCHECK)?;
    let compose::Healthcheck { test, interval, timeout, start_period, retries } = compose::Healthcheck::read(field)?;
    Ok(HealthCheck { test, interval, timeout, start_period, retries })
}
