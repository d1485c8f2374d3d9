//! An environment's services, with their images built or pulled.

use futures_util::future::try_join_all;
use programgen_docker::{Build, Failure, Image, Result, idle_command};
use programgen_dockerfiles::compose::Build as BuildKeys;
use programgen_dockerfiles::dotenv;
use programgen_harbor::{Container, ImageSource, MAIN_SERVICE, Os, Variables, duration, log_mounts};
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
        let members = services.into_iter().map(|(name, service)| async move {
            Ok::<_, Failure>(Member { image: image(runner, container, &name, &service).await?, name, service })
        });
        Ok(Self { members: try_join_all(members).await?, env })
    }

    pub fn main(&self) -> Result<&Member> {
        self.members
            .iter()
            .find(|member| member.name == MAIN_SERVICE)
            .ok_or_else(|| Failure::invalid("no service `main`"))
    }
}

/// The services, and the variables that task.toml gives `main`.
fn services(runner: &HarborRunner, container: &Container) -> Result<(Vec<(String, Service)>, Variables)> {
    let config = &container.config;
    let env = runner.expand(&config.env)?;
    let given = |name: &str| {
        let harbors_own = match name {
            "CONTEXT_DIR" => Some(".".to_owned()),
            "MAIN_IMAGE_NAME" => Some(MAIN_SERVICE.to_owned()),
            "PREBUILT_IMAGE_NAME" => config.docker_image.clone(),
            "CPUS" => config.cpus.map(|cpus| cpus.to_string()),
            "MEMORY" => config.memory_mb.map(|megabytes| format!("{megabytes}M")),
            _ => None,
        };
        harbors_own.or_else(|| env.get(name).or_else(|| runner.options.env.get(name)).cloned())
    };
    // Harbor starts every task through Compose, which reads this file even if the task has no Compose file.
    let dotenv = paths::join(&container.folder, dotenv::FILE);
    let bytes = if runner.task.is_file(&dotenv) { runner.task.read(&dotenv)? } else { Vec::new() };
    let defaults = compose::defaults(&dotenv, &bytes, &given)?;
    let Some(file) = &container.compose else { return Ok((vec![(MAIN_SERVICE.into(), Service::default())], env)) };
    let lookup = |name: &str| {
        let never_set = || log_mounts::VARIABLES.contains(&name).then(String::new);
        given(name).or_else(|| defaults.get(name).cloned()).or_else(never_set)
    };
    let bytes = runner.task.read(file)?;
    let text = programgen_tree::unicode(&bytes).map_err(|error| Failure::invalid(format!("{file}: {error}")))?;
    let services = compose::parse(file, &text, &lookup)?;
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
        ImageSource::Dockerfile(_) if name == MAIN_SERVICE => (None, Some(service.build.clone().unwrap_or_default())),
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
            let (dockerfile, build) = build(runner, container, keys)?;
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
fn build(runner: &HarborRunner, container: &Container, keys: BuildKeys) -> Result<(String, Build)> {
    let within = |folder: &str, path: &str, what: &str| {
        let inside = !path.starts_with(['/', '~']) && !path.contains(':');
        let found = paths::normalize(&paths::join(folder, path)).filter(|_| inside);
        found.ok_or_else(|| Failure::unsupported(format!("a build with {what} (`{path}`)")))
    };
    let context = within(&container.folder, keys.context.as_deref().unwrap_or("."), "a context outside the task")?;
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
