//! Runs WebAssembly components with read-only trees, an inert WASI and hard limits.

mod cache;
mod files;
mod guest;
mod inert;
mod limits;
mod plan;
mod state;

use std::path::Path;

pub use files::Reads;
pub use guest::{Execution, Fault, Guest, NOT_EXPORTED, Request, Verdict};
pub use limits::Limits;
pub use programgen_tree::ArchiveFormats;
use programgen_tree::Digest;
use wasmtime::component::{Component, HasSelf, Linker};
use wasmtime::{Config, Engine};

use crate::cache::Cache;
use crate::state::State;

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "check",
        imports: { default: trappable },
        exports: { default: async },
        with: { "programgen:check/files.tree": crate::files::Handle },
    });
}

const PACKAGE: &str = "programgen:check";
const VERSION: &str = "1.0.0";

/// Why a component can't be used at all.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LoadError {
    #[error("the sandbox can't start: {0}")]
    Engine(String),
    #[error("it is not a valid component: {0}")]
    Invalid(String),
    #[error(
        "it was built for {PACKAGE}@{0}, and this programgen has {PACKAGE}@{VERSION}; \
         build it again with the WIT that `programgen checks new` writes, or use a programgen that has its version"
    )]
    Version(String),
    #[error("it doesn't fit {PACKAGE}@{VERSION}; build it with the WIT that `programgen checks new` writes: {0}")]
    World(String),
}

pub struct Sandbox {
    linker: Linker<State>,
    cache: Option<Cache>,
    limits: Limits,
}

impl Sandbox {
    /// Compiled code is kept under `cache`, if that is a folder that only this user can write.
    pub fn new(cache: Option<&Path>, limits: Limits) -> Result<Self, LoadError> {
        let linker = linker().map_err(|error| LoadError::Engine(format!("{error:#}")))?;
        let cache = cache.and_then(|folder| Cache::open(folder, linker.engine()));
        Ok(Self { linker, cache, limits })
    }

    /// Compiles a component, or takes it from the cache by the `digest` of its bytes. No guest code runs.
    pub fn load(&self, wasm: &[u8], digest: Digest) -> Result<Guest, LoadError> {
        let engine = self.linker.engine();
        let compile = || Component::new(engine, wasm);
        let component = match &self.cache {
            Some(cache) => cache.get_or_compile(engine, digest, compile),
            None => compile(),
        };
        let component = component.map_err(|error| LoadError::Invalid(format!("{error:#}")))?;
        for (name, _) in component.component_type().imports(engine) {
            let version = name.strip_prefix(PACKAGE).and_then(|rest| Some(rest.split_once('@')?.1));
            if let Some(version) = version.filter(|version| *version != VERSION) {
                return Err(LoadError::Version(version.to_owned()));
            }
        }
        let linked = self.linker.instantiate_pre(&component).and_then(bindings::CheckPre::new);
        Ok(Guest::new(linked.map_err(|error| LoadError::World(format!("{error:#}")))?, self.limits))
    }
}

fn linker() -> wasmtime::Result<Linker<State>> {
    let mut config = Config::new();
    config
        .consume_fuel(true)
        .cranelift_nan_canonicalization(true)
        .relaxed_simd_deterministic(true)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .max_wasm_stack(2 << 20)
        .async_stack_size(4 << 20);
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // Under `ulimit -v` there is no room to reserve 4 GiB for each memory, so bounds are checked in code.
        config.memory_reservation(0).memory_guard_size(64 << 10).memory_reservation_for_growth(32 << 20);
    }
    let mut linker = Linker::new(&Engine::new(&config)?);
    inert::add_to_linker(&mut linker)?;
    bindings::Check::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| &mut state.files)?;
    Ok(linker)
}
