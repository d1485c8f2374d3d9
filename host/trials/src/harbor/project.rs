//! An environment's services, with their images built or pulled.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use programgen_docker::{Build, Failure, Image, Result, idle_command};
use programgen_dockerfiles::compose::{Build as BuildKeys, inside};
use programgen_dockerfiles::dotenv;
use programgen_harbor::compose_variables::{self, CONTEXT_DIR, LogFolder};
use programgen_harbor::{Container, ImageSource, MAIN_SERVICE, Os, Variables, duration};
use programgen_tree::paths;
use programgen_trial::Cause;

use super::{HarborRunner, startup};
use crate::compose;
use crate::compose::Service;

pub(super) struct Project {
    /// The services, in the order in which they start.
    pub members: Vec<Member>,
    /// `[environment.env]`, with its variables expanded.
    pub env: Variables,
}

pub(super) struct Member {
    pub name: String,
    pub service: Service,
    pub image: Image,
}

impl Member {
    /// Whether its container does anything but wait for commands.
    pub fn runs_a_program(&self) -> bool {
        let command = self.service.command.clone().or_else(|| (self.name == MAIN_SERVICE).then(idle_command));
        startup::runs_a_program(self.service.entrypoint.as_ref().unwrap_or(&self.image.entrypoint), command.as_deref())
    }

    pub fn has_health_check(&self) -> bool {
        self.service.health.over(&self.image.health).is_some()
    }

    /// Whether to give the service's program time to start. A sidecar with a health check needs no extra time.
    pub fn needs_time(&self) -> bool {
        self.runs_a_program() && (self.name == MAIN_SERVICE || !self.has_health_check())
    }
}

impl Project {
    pub async fn prepare(runner: &HarborRunner, container: &Container) -> Result<Self> {
        let config = &container.config;
        if config.os() == Os::Windows {
            return Err(Failure::unsupported("Windows containers (`os` in task.toml)"));
        } else if config.gpus.is_some_and(|count| count > 0) {
            return Err(Failure::unsupported("GPUs (`gpus` in task.toml)"));
        } else if config.tpu.is_some() {
            return Err(Failure::unsupported("TPUs (`tpu` in task.toml)"));
        }
        let (services, env) = services(runner, container)?;
        services.iter().try_for_each(|(name, service)| require_platform(runner, name, service))?;
        let images = services.iter().filter(|(name, _)| builder_of(&services, name).is_none()).map(
            |(name, service)| async move {
                Ok::<_, Failure>((name.clone(), image(runner, container, name, service).await?))
            },
        );
        let images: BTreeMap<_, _> = try_join_all(images).await?.into_iter().collect();
        let member = |(name, service): &(String, Service)| {
            let image = images.get(builder_of(&services, name).unwrap_or(name))?.clone();
            Some(Member { name: name.clone(), service: service.clone(), image })
        };
        Ok(Self { members: services.iter().filter_map(member).collect(), env })
    }

    pub fn main(&self) -> Result<&Member> {
        self.members
            .iter()
            .find(|member| member.name == MAIN_SERVICE)
            .ok_or_else(|| Failure::invalid("no service `main`"))
    }
}

/// The service that builds the image which the sidecar `name` only names.
fn builder_of<'a>(services: &'a [(String, Service)], name: &str) -> Option<&'a str> {
    let is_built = |(name, service): &&(String, Service)| name == MAIN_SERVICE || service.build.is_some();
    let (_, sidecar) = services.iter().find(|(own, _)| own == name).filter(|service| !is_built(service))?;
    let mut builders = services.iter().filter(is_built);
    builders
        .find(|(_, builder)| builder.image.is_some() && builder.image == sidecar.image)
        .map(|(name, _)| name.as_str())
}

/// Images are built and pulled for the engine's own platform, so a service can't ask for another.
fn require_platform(runner: &HarborRunner, name: &str, service: &Service) -> Result<()> {
    let Some(platform) = &service.platform else { return Ok(()) };
    let own = &runner.engine.version().architecture;
    let spelled = platform.to_lowercase().replace("x86_64", "amd64").replace("aarch64", "arm64");
    if spelled.split('/').filter(|part| *part != "linux").take(1).all(|architecture| architecture == own) {
        return Ok(());
    }
    Err(Failure::unsupported(format!("`services.{name}.platform: {platform}` on an engine for linux/{own}")))
}

/// The services, and the variables that task.toml gives `main`.
fn services(runner: &HarborRunner, container: &Container) -> Result<(Vec<(String, Service)>, Variables)> {
    let config = &container.config;
    let env = runner.expand(&config.env)?;
    let given = |name: &str| {
        let harbors_own = match name {
            CONTEXT_DIR => Some(".".to_owned()),
            _ => compose_variables::of_environment(config, name).or_else(|| LogFolder::variable(name)),
        };
        harbors_own.or_else(|| env.get(name).or_else(|| runner.options.env.get(name)).cloned())
    };
    // Harbor starts every task through Compose, which reads this file even if the task has no Compose file.
    let dotenv = paths::join(&container.folder, dotenv::FILE);
    let bytes = if runner.task.is_file(&dotenv) { runner.task.read(&dotenv)? } else { Vec::new() };
    let defaults = compose::defaults(&dotenv, &bytes, &given)?;
    let Some(file) = &container.compose else { return Ok((vec![(MAIN_SERVICE.into(), Service::plain())], env)) };
    let lookup = |name: &str| {
        let unset = || compose_variables::MAY_BE_UNSET.contains(&name).then(String::new);
        given(name).or_else(|| defaults.get(name).cloned()).or_else(unset)
    };
    let services = compose::services(&runner.task, file, &lookup)?;
    // With a Compose file, these variables pass through Compose, which also expands `$VAR` in them.
    let fill = |(name, value): (&String, &String)| {
        let is_tasks_own = config.env.get(name) == Some(value);
        Ok((name.clone(), if is_tasks_own { compose::interpolate(value, &lookup)? } else { value.clone() }))
    };
    Ok((services, env.iter().map(fill).collect::<Result<_>>()?))
}

async fn image(runner: &HarborRunner, container: &Container, name: &str, service: &Service) -> Result<Image> {
    let agents = &runner.plan.environment;
    let is_agents = name == MAIN_SERVICE && container.folder == agents.folder && container.image == agents.image;
    let (reference, keys) = match &container.image {
        _ if is_agents && runner.options.image.is_some() => (runner.options.image.clone(), None),
        ImageSource::Prebuilt(own) if name == MAIN_SERVICE => (service.image.clone().or(Some(own.clone())), None),
        ImageSource::Dockerfile(_) if name == MAIN_SERVICE => {
            let of_folder = || BuildKeys { folder: container.folder.clone(), ..BuildKeys::default() };
            (None, Some(service.build.clone().unwrap_or_else(of_folder)))
        }
        ImageSource::Undefined if name == MAIN_SERVICE && service.image.is_some() && service.build.is_none() => {
            let message = format!(
                "Harbor builds `main` from {}/Dockerfile, which doesn't exist; set `docker_image` in task.toml instead \
                 of `image` in the Compose file",
                container.folder
            );
            return Err(Failure::new(Cause::BuildFailed, message));
        }
        _ => (service.image.clone(), service.build.clone()),
    };
    let timeout = duration(container.config.build_timeout_sec);
    match (keys, reference) {
        (Some(keys), _) => {
            let (dockerfile, build) = build(runner, keys)?;
            runner.asked_for().add_those_of(&build);
            runner.say(&format!("building {dockerfile}"));
            let built = runner.engine.build(&Build { timeout, rebuild: runner.options.rebuild, ..build }).await;
            built.map_err(|failure| Failure { message: format!("{dockerfile}: {failure}"), ..failure })
        }
        (None, Some(reference)) => {
            runner.asked_for().names.insert(reference.clone());
            runner.say(&format!("getting the image {reference}"));
            runner.engine.within(timeout, &format!("pulling {reference}"), runner.engine.image(&reference)).await
        }
        (None, None) if name == MAIN_SERVICE => {
            Err(Failure::invalid(format!("there is no {}/Dockerfile and no `docker_image`", container.folder)))
        }
        (None, None) => Err(Failure::invalid(format!("the service `{name}` has neither `image` nor `build`"))),
    }
}

/// The Dockerfile's path in the task, and its build.
fn build(runner: &HarborRunner, keys: BuildKeys) -> Result<(String, Build)> {
    let within = |folder: &str, path: &str, what: &str| {
        inside(folder, path).ok_or_else(|| Failure::unsupported(format!("a build with {what} (`{path}`)")))
    };
    let context = within(&keys.folder, keys.context.as_deref().unwrap_or("."), "a context outside the task")?;
    let dockerfile =
        within("", keys.dockerfile.as_deref().unwrap_or("Dockerfile"), "a Dockerfile outside its context")?;
    let path = paths::join(&context, &dockerfile);
    // The Dockerfile may be a link that leads out of the context, so its bytes are put in the link's place.
    let files = match runner.task.subtree(&context)? {
        files if files.is_file(&dockerfile) => files,
        files => files.with_file(&dockerfile, runner.task.read(&path)?),
    };
    let args = keys.args.into_iter().chain(runner.options.build_args.clone()).collect();
    Ok((path, Build { dockerfile, args, target: keys.target, cache: runner.options.cache_images, ..Build::new(files) }))
}
