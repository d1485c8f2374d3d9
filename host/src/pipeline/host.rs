use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use programgen_tree::Trees;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::pipeline::docker::Docker;
use crate::pipeline::registry::Registry;
use crate::system::progress::Progress;

/// What all the work of one process shares: the components, the async runtime and the signal to stop.
pub struct Host {
    pub(crate) registry: Registry,
    pub(crate) progress: Progress,
    pub(crate) cancel: CancellationToken,
    /// This field comes before `runtime`, which it needs when it drops.
    pub(crate) docker: Docker,
    runtime: Runtime,
}

impl Host {
    /// A host with the built-in components alone.
    pub fn new() -> Result<Arc<Self>> {
        Self::with(Registry::built_in()?)
    }

    pub(crate) fn with(registry: Registry) -> Result<Arc<Self>> {
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        Ok(Arc::new(Self {
            registry,
            progress: Progress::default(),
            cancel: CancellationToken::new(),
            docker: Docker::default(),
            runtime,
        }))
    }

    /// Stops running work. Containers are removed, and what didn't run is reported as unverified.
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Cancels on Ctrl-C, SIGTERM or SIGHUP.
    pub(crate) fn cancel_on_signals(&self) -> Result<()> {
        let _inside = self.runtime.enter();
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            let mut signals = signal(kind)?;
            let cancel = self.cancel.clone();
            self.runtime.spawn(async move {
                signals.recv().await;
                cancel.cancel();
                tracing::warn!("interrupted: cleaning up; a second signal ends at once and may leave containers");
                // `timeout` and job control can deliver one signal twice, so a quick repeat is ignored.
                let echo = std::time::Duration::from_millis(500);
                while tokio::time::timeout(echo, signals.recv()).await.is_ok() {}
                signals.recv().await;
                std::process::exit(crate::system::exit::Exit::Unverified as i32);
            });
        }
        Ok(())
    }

    pub(crate) async fn engine(&self) -> programgen_docker::Result<programgen_docker::Engine> {
        self.docker.engine(&self.cancel).await
    }

    /// Runs async work from a thread that isn't itself async.
    pub(crate) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    /// Asks a built-in component to parse something in the sandbox. This blocks, so async code calls [`Host::tool`].
    pub(crate) fn tool_blocking<R: DeserializeOwned>(
        &self,
        component: &str,
        operation: &str,
        arguments: &impl Serialize,
        trees: &Trees,
    ) -> Result<R> {
        let guest = self.registry.guest(self.registry.named(component)?)?;
        let answer = guest.call_tool(operation, &serde_json::to_string(arguments)?, trees).answer;
        let answer = answer.with_context(|| format!("the component {component} gave no answer to `{operation}`"))?;
        programgen_evidence::json::parse(
            format!("the answer to `{operation}`"),
            answer.map_err(|error| anyhow!(error))?.as_bytes(),
        )
    }

    pub(crate) async fn tool<R: DeserializeOwned + Send + 'static>(
        self: &Arc<Self>,
        component: &'static str,
        operation: &'static str,
        arguments: &impl Serialize,
        trees: &Trees,
    ) -> Result<R> {
        let host = Arc::clone(self);
        let arguments = serde_json::to_value(arguments)?;
        let trees = trees.clone();
        tokio::task::spawn_blocking(move || host.tool_blocking(component, operation, &arguments, &trees)).await?
    }
}
