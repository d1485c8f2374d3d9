//! Stores components by their hash, as `HEX.wasm` in the user's data folder or in a bundle's `components/`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use programgen_evidence::files;
use programgen_tree::Digest;

use super::Component;
use crate::system::folders;

/// The store's folder in a bundle.
pub const IN_BUNDLE: &str = "components";

pub fn user_store() -> Option<PathBuf> {
    Some(folders::data()?.join("components"))
}

pub fn path_in(store: &Path, digest: Digest) -> PathBuf {
    store.join(format!("{}.wasm", digest.hex()))
}

pub(super) fn keep(component: &Component) -> Result<()> {
    let store = user_store().context("there is no home folder")?;
    let path = path_in(&store, component.digest);
    if path.metadata().is_ok_and(|metadata| metadata.len() == component.wasm.len() as u64) {
        return Ok(());
    }
    std::fs::create_dir_all(store)?;
    files::write(&path, &component.wasm, 0o644, true)
}

/// The first copy whose bytes have the digest.
pub fn find(stores: &[PathBuf], digest: Digest) -> Option<Vec<u8>> {
    stores.iter().filter_map(|store| files::read(&path_in(store, digest)).ok()).find(|wasm| Digest::of(wasm) == digest)
}
