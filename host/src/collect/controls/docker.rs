//! The process's connection to Docker, and each task's runner on it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use programgen_docker::{Engine, Options, Result, Runner};
use programgen_model::Policy;
use programgen_tree::Tree;
use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use crate::collect::Collection;
use crate::{Host, Settings};

/// Connects on first use. When it drops, it waits until all that the process made in the engine is gone.
#[derive(Default)]
pub struct Docker {
    engine: OnceCell<Result<(Engine, Handle)>>,
    no_cache: AtomicBool,
}

impl Docker {
    /// Has each built image removed with its task. Over a batch they would only push each other out of the cache.
    pub fn stop_caching_images(&self) {
        self.no_cache.store(true, Ordering::Relaxed);
    }
}

impl Drop for Docker {
    fn drop(&mut self) {
        if let Some(Ok((engine, runtime))) = self.engine.get() {
            runtime.block_on(engine.settle());
        }
    }
}

impl Host {
    pub(crate) async fn engine(&self) -> Result<Engine> {
        let connect = || async {
            let engine = Engine::connect(self.cancel.clone()).await?;
            engine.sweep_in_background();
            Ok((engine, Handle::current()))
        };
        self.docker.engine.get_or_init(connect).await.clone().map(|(engine, _)| engine)
    }

    /// Runs a Harbor task under these flags and this effective policy. `name` labels its progress.
    pub(crate) async fn runner(
        self: &Arc<Self>,
        name: &str,
        task: &Tree,
        settings: &Settings,
        policy: &Policy,
    ) -> Result<Runner> {
        let (host, name) = (Arc::downgrade(self), name.to_owned());
        let shown = Mutex::new((Vec::new(), None));
        // Controls run side by side through the same stages, and each stage is shown once.
        let progress = move |doing: &str| {
            let (said, current) = &mut *shown.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(host) = host.upgrade().filter(|_| !said.contains(&doing.to_owned())) {
                said.push(doing.to_owned());
                *current = Some(host.progress.step(format!("{name}: {doing}")));
            }
        };
        let options = Options {
            env: settings.env.clone(),
            build_args: settings.build_args.clone(),
            image: settings.options.image.clone(),
            solution: settings.solution.clone(),
            allow_network: settings.options.allow_network,
            solution_network: policy.controls.solution_network,
            cache_images: !self.docker.no_cache.load(Ordering::Relaxed),
            rebuild: settings.rebuild,
            progress: Some(Arc::new(progress)),
        };
        Runner::new(self.engine().await?, task.clone(), options)
    }
}

impl Collection<'_> {
    /// This task's runner. All collectors share it, and so one build of each image.
    pub async fn runner(&self) -> Result<&Runner> {
        let make = || self.host.runner(&self.task.path.name, self.task.tree(), self.settings, self.policy);
        self.runner.get_or_init(make).await.as_ref().map_err(Clone::clone)
    }
}
