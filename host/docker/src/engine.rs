use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use bollard::Docker;
use programgen_trial::Cause;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::client::ClientSettings;
use crate::failure::{Answer, explain};
use crate::image::Details;
use crate::login::{Logins, mend_login_header};
use crate::owner::Owner;
use crate::proxy::Proxies;
use crate::{Failure, Result, engine_address};

/// This label on every container, network and volume names the run that made it.
pub const RUN_LABEL: &str = "programgen.run";
/// This label names the process that made the object, as `MACHINE.PID.START`.
pub const OWNER_LABEL: &str = "programgen.owner";

/// Docker 19.03, the first whose BuildKit builds real tasks.
const OLDEST_API: (usize, usize) = (1, 40);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// Saving or committing a large image sends its first byte late.
const FIRST_BYTE_TIMEOUT: Duration = Duration::from_secs(1800);
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(120);

/// A connection to Docker. Clones are cheap and share it.
///
/// What it makes is removed in the background when its last handle drops. Await [`Engine::settle`] before the process
/// ends.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub docker: Docker,
    pub address: String,
    pub version: Version,
    pub logins: Logins,
    pub proxies: Proxies,
    pub owner: Owner,
    pub run: String,
    pub cancel: CancellationToken,
    pub background: TaskTracker,
    pub runtime: tokio::runtime::Handle,
    /// One lock for each image, so that it is built or pulled once.
    pub images: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Weak<Details>>>>>,
    /// Each removal of a tag locks this for reading, so a writer waits for those that are under way.
    pub untagging: Arc<tokio::sync::RwLock<()>>,
    pub registry_digests: crate::bases::RegistryDigests,
    names: AtomicU64,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Version {
    /// Podman serves Docker's API, but builds without BuildKit.
    pub is_podman: bool,
    pub engine: String,
    pub api: (usize, usize),
    pub os: String,
    pub architecture: String,
}

impl Version {
    /// Whether the engine's Dockerfile syntax has here-documents and `COPY --link`. Docker 23 added both.
    pub fn has_modern_syntax(&self) -> bool {
        self.api >= (1, 42)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", if self.is_podman { "Podman" } else { "Docker" }, self.engine)
    }
}

impl Engine {
    /// Connects to the engine that the `docker` command would use. `cancel` interrupts every later request.
    pub async fn connect(cancel: CancellationToken) -> Result<Self> {
        let client = ClientSettings::of_user();
        let address = engine_address()?;
        let absent = |why: String| {
            let advice = if why.to_lowercase().contains("permission denied") {
                "add your user to the `docker` group"
            } else {
                "start Docker, or set DOCKER_HOST"
            };
            Failure::new(Cause::NoDocker, format!("no Docker engine answers at {address} ({why}); {advice}"))
        };
        let greeting = async {
            let docker = Docker::connect_with_host(&address)?.negotiate_version().await?;
            Answer::Ok((
                docker.version().await?,
                docker.with_timeout(FIRST_BYTE_TIMEOUT).with_request_modifier(mend_login_header),
            ))
        };
        let (about, docker) = match cancel.run_until_cancelled(tokio::time::timeout(CONNECT_TIMEOUT, greeting)).await {
            None => return Err(interrupted()),
            Some(Err(_)) => return Err(absent(format!("silent for {} s", CONNECT_TIMEOUT.as_secs()))),
            Some(Ok(Err(bollard::errors::Error::SocketNotFoundError(_)))) => return Err(absent("no socket".into())),
            Some(Ok(answer)) => answer.map_err(|error| absent(explain(&error)))?,
        };
        let api = docker.client_version();
        let version = Version {
            is_podman: about.components.iter().flatten().any(|part| part.name.starts_with("Podman")),
            engine: about.version.unwrap_or_default(),
            api: (api.major_version, api.minor_version),
            os: about.os.unwrap_or_default(),
            architecture: about.arch.unwrap_or_default(),
        };
        if version.api < OLDEST_API {
            let message = format!("{version} is too old; programgen needs Docker 19.03 or later");
            return Err(Failure::new(Cause::EngineTooOld, message));
        }
        if version.os == "windows" {
            return Err(Failure::unsupported("Windows containers; switch Docker to Linux containers"));
        }
        let run = getrandom::u64().map_err(|error| Failure::host("get random bytes", error))?;
        Ok(Self(Arc::new(Shared {
            docker,
            version,
            logins: Logins::new(&client.config),
            proxies: Proxies::new(&client.config, &address),
            address,
            owner: Owner::this_process(),
            run: format!("{run:016x}"),
            cancel,
            background: TaskTracker::new(),
            runtime: tokio::runtime::Handle::current(),
            images: Mutex::default(),
            untagging: Arc::default(),
            registry_digests: Default::default(),
            names: AtomicU64::new(0),
        })))
    }

    pub fn address(&self) -> &str {
        &self.0.address
    }

    pub fn version(&self) -> &Version {
        &self.0.version
    }

    /// Waits until every dropped object is removed. If that takes too long, a later [`Engine::sweep`] removes the rest.
    pub async fn settle(&self) {
        self.0.background.close();
        if tokio::time::timeout(CLEANUP_TIMEOUT, self.0.background.wait()).await.is_err() {
            tracing::warn!("Docker is slow to remove what has the label {RUN_LABEL}={}", self.0.run);
        }
    }

    /// Runs `work` for at most `limit`. `what` is a noun phrase for the message.
    pub async fn within<T>(&self, limit: Duration, what: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.interruptible(tokio::time::timeout(limit, work)).await?.unwrap_or_else(|_| Err(timed_out(what, limit)))
    }

    pub(crate) fn docker(&self) -> &Docker {
        &self.0.docker
    }

    pub async fn interruptible<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.0.cancel.cancelled() => Err(interrupted()),
            done = work => Ok(done),
        }
    }

    /// Makes one request. `what` completes "Docker could not …".
    pub(crate) async fn call<T>(&self, what: &str, request: impl Future<Output = Answer<T>>) -> Result<T> {
        self.interruptible(request).await?.map_err(|error| Failure::engine(what, &error))
    }

    /// Returns a new word for naming an object. No other run produces the same word.
    pub fn unique(&self) -> String {
        format!("{}-{}", self.0.run, self.0.names.fetch_add(1, Ordering::Relaxed))
    }

    pub(crate) fn labels(&self) -> HashMap<String, String> {
        HashMap::from([(RUN_LABEL.into(), self.0.run.clone()), (OWNER_LABEL.into(), self.0.owner.to_string())])
    }
}

fn interrupted() -> Failure {
    Failure::new(Cause::Interrupted, "the run was interrupted")
}

pub fn timed_out(what: &str, limit: Duration) -> Failure {
    Failure::new(Cause::TimedOut, format!("{what} timed out after {} s", limit.as_secs_f64()))
}
