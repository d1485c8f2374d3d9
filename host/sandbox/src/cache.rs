//! Caches compiled code between runs. A forged entry would run as native code, so the folder must be private.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use programgen_tree::Digest;
use wasmtime::Engine;
use wasmtime::component::Component;

pub(crate) struct Cache {
    folder: PathBuf,
    /// A hash of wasmtime's version, its settings and the CPU's features.
    engine: u64,
}

impl Cache {
    pub(crate) fn open(folder: &Path, engine: &Engine) -> Option<Self> {
        let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
        let private = |metadata: fs::Metadata| {
            metadata.is_dir() && metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
        };
        if !created.and_then(|()| fs::symlink_metadata(folder)).is_ok_and(private) {
            tracing::warn!("{} is not a private folder, so checks are compiled on every run", folder.display());
            return None;
        }
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Some(Self { folder: folder.to_owned(), engine: hasher.finish() })
    }

    pub(crate) fn get_or_compile(
        &self,
        engine: &Engine,
        wasm: Digest,
        compile: impl FnOnce() -> wasmtime::Result<Component>,
    ) -> wasmtime::Result<Component> {
        let path = self.folder.join(format!("{}-{:016x}.cwasm", wasm.hex(), self.engine));
        if let Some(component) = read(engine, &path, wasm) {
            return Ok(component);
        }
        // The lock lets processes that start together compile once. Going on without it only wastes time.
        let _lock = File::create(path.with_extension("lock")).and_then(|file| file.lock().map(|()| file));
        if let Some(component) = read(engine, &path, wasm) {
            return Ok(component);
        }
        let component = compile()?;
        if let Err(error) = self.write(&path, wasm, &component.serialize()?) {
            tracing::debug!("{} was not cached: {error}", path.display());
        }
        Ok(component)
    }

    fn write(&self, path: &Path, wasm: Digest, code: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(code)?;
        file.write_all(&checksum(wasm, code))?;
        file.persist(path).map(drop).map_err(|error| error.error)
    }
}

/// Returns `None` for an entry that is damaged, or that was made for another component.
#[expect(unsafe_code)]
fn read(engine: &Engine, path: &Path, wasm: Digest) -> Option<Component> {
    let bytes = fs::read(path).ok()?;
    let (code, stored) = bytes.split_last_chunk()?;
    // SAFETY: only this user can write the folder, and the checksum shows that these are the bytes that `write` stored.
    (checksum(wasm, code) == *stored).then(|| unsafe { Component::deserialize(engine, code) }.ok())?
}

/// It shows damage. No checksum could show forgery, and SHA-256 of this much code would slow every start.
fn checksum(wasm: Digest, code: &[u8]) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new();
    sum.update(wasm.as_bytes());
    sum.update(code);
    sum.finalize().to_le_bytes()
}
