//! An environment's services, with their images at hand.

use futures_util::future::try_join_all;
use programgen_harbor::{Container, ImageSource, MAIN_SERVICE, Os, Variables, duration};
use programgen_tree::paths;

use super::Runner;
use crate::compose::{self, BuildKeys, Service};
use crate::{Build, Failure, Image, Result};

pub(super) struct Project {
    /// In the order in which they start.
    pub members: Vec<Member>,
    /// `[environment.env]`, filled in.
    pub env: Variables,
}

pub(super) struct Member {
    pub name: String,
    pub service: Service,
    pub image: Image,
}

impl Project {
    pub async fn prepare(runner: &Runner, container: &Container) -> Result<Self> {
        let config = &container.config;
        if config.os() == Os::Windows {
            return Err(Failure::unsupported("Windows containers (`os` in task.toml)"));
        } else if config.gpus.is_some_and(|count| count > 0) {
            return Err(Failure::unsupported("GPUs (`gpus` in task.toml)"));
        } else if config.tpu.is_some() {
            return Err(Failure::unsupported("TPUs (`tpu` in task.toml)"));
        }
        let env = runner.expand(&config.env)?;
        let members = services(runner, container, &env)?.into_iter().map(|(name, service)| async move {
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

fn services(runner: &Runner, container: &Container, env: &Variables) -> Result<Vec<(String, Service)>> {
    let Some(file) = &container.compose else { return Ok(vec![(MAIN_SERVICE.into(), Service::default())]) };
    let config = &container.config;
    let lookup = |name: &str| {
        let harbors_own = match name {
            "CONTEXT_DIR" => Some(".".to_owned()),
            "MAIN_IMAGE_NAME" => Some(MAIN_SERVICE.to_owned()),
            "PREBUILT_IMAGE_NAME" => config.docker_image.clone(),
            "CPUS" => config.cpus.map(|cpus| cpus.to_string()),
            "MEMORY" => config.memory_mb.map(|megabytes| format!("{megabytes}M")),
            "ENV_VERIFIER_LOGS_PATH" => Some("/logs/verifier".to_owned()),
            "ENV_AGENT_LOGS_PATH" => Some("/logs/agent".to_owned()),
            "ENV_ARTIFACTS_PATH" => Some("/logs/artifacts".to_owned()),
            _ => None,
        };
        harbors_own.or_else(|| env.get(name).or_else(|| runner.options.env.get(name)).cloned())
    };
    let bytes = runner.task.read(file)?;
    let text = programgen_tree::unicode(&bytes).map_err(|error| Failure::invalid(format!("{file}: {error}")))?;
    compose::parse(file, &text, &lookup)
}

async fn image(runner: &Runner, container: &Container, name: &str, service: &Service) -> Result<Image> {
    let agents = &runner.plan.environment;
    let is_agents = name == MAIN_SERVICE && container.folder == agents.folder && container.image == agents.image;
    let (reference, keys) = match &container.image {
        _ if is_agents && runner.options.image.is_some() => (runner.options.image.clone(), None),
        ImageSource::Prebuilt(own) if name == MAIN_SERVICE => (service.image.clone().or(Some(own.clone())), None),
        ImageSource::Dockerfile(_) if name == MAIN_SERVICE => (None, Some(service.build.clone().unwrap_or_default())),
        _ => (service.image.clone(), service.build.clone()),
    };
    let timeout = duration(container.config.build_timeout_sec);
    match (keys, reference) {
        (Some(keys), _) => {
            let (dockerfile, build) = build(runner, container, keys)?;
            runner.bases().add_those_of(&build);
            runner.say(&format!("building {dockerfile}"));
            let built = runner.engine.build(&Build { timeout, rebuild: runner.options.rebuild, ..build }).await;
            built.map_err(|failure| Failure { message: format!("{dockerfile}: {failure}"), ..failure })
        }
        (None, Some(reference)) => {
            runner.bases().names.insert(reference.clone());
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
fn build(runner: &Runner, container: &Container, keys: BuildKeys) -> Result<(String, Build)> {
    let within = |folder: &str, path: &str, what: &str| {
        let inside = !path.starts_with(['/', '~']) && !path.contains(':');
        let found = paths::normalize(&paths::join(folder, path)).filter(|_| inside);
        found.ok_or_else(|| Failure::unsupported(format!("a build with {what} (`{path}`)")))
    };
    let context = within(&container.folder, keys.context.as_deref().unwrap_or("."), "a context outside the task")?;
    let dockerfile =
        within("", keys.dockerfile.as_deref().unwrap_or("Dockerfile"), "a Dockerfile outside its context")?;
    let path = paths::join(&context, &dockerfile);
    // As a link, the Dockerfile may lead out of its context; the engine needs its bytes.
    let files = match runner.task.subtree(&context)? {
        files if files.is_file(&dockerfile) => files,
        files => files.with_file(&dockerfile, runner.task.read(&path)?),
    };
    let args = keys.args.into_iter().chain(runner.options.build_args.clone()).collect();
    Ok((path, Build { dockerfile, args, target: keys.target, cache: runner.options.cache_images, ..Build::new(files) }))
}
