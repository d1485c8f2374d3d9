//! The process's connection to Docker.

use std::sync::atomic::{AtomicBool, Ordering};

use programgen_docker::{Engine, Result};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

/// Connects on first use. When it drops, it waits until everything that this process made in the engine is removed.
#[derive(Default)]
pub struct Docker {
    engine: OnceCell<Result<(Engine, Handle)>>,
    no_cache: AtomicBool,
}

impl Docker {
    /// Makes each built image be removed with its task. In a batch, images would only push each other out of the cache.
    pub fn stop_caching_images(&self) {
        self.no_cache.store(true, Ordering::Relaxed);
    }

    pub fn caches_images(&self) -> bool {
        !self.no_cache.load(Ordering::Relaxed)
    }

    pub async fn engine(&self, cancel: &CancellationToken) -> Result<Engine> {
        let connect = || async {
            let engine = Engine::connect(cancel.clone()).await?;
            engine.sweep_in_background();
            Ok((engine, Handle::current()))
        };
        self.engine.get_or_init(connect).await.clone().map(|(engine, _)| engine)
    }
}

impl Drop for Docker {
    fn drop(&mut self) {
        if let Some(Ok((engine, runtime))) = self.engine.get() {
            runtime.block_on(engine.settle());
        }
    }
}
