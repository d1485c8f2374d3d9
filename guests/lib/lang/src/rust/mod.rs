//! Rust: `Cargo.toml`, Cargo's registry and vendored crates.

use programgen_sdk::paths::{file_name, join, parent};
use programgen_sdk::{Entry, EntryKind, FileError, Tree};
use serde_json::Value;

use crate::declared::{Manifest, read_toml, string, table};
use crate::installed::value_after;
use crate::{Readers, Release, split_version};

pub(crate) const READERS: Readers = Readers { manifests: &[("Cargo.toml", cargo_toml)], package, runtime };

fn cargo_toml(text: &str, manifest: &mut Manifest) -> Result<(), String> {
    let document = read_toml(text)?;
    manifest.publishes(string(&document, "/package/name"));
    for (name, own) in table(&document, "/dependencies") {
        let inherited = own.get("workspace").and(document.pointer(&format!("/workspace/dependencies/{name}")));
        let source = inherited.unwrap_or(own);
        let pinned = source.as_str().or(string(source, "/version")).and_then(|version| version.strip_prefix('='));
        let conditional = own.get("optional") == Some(&Value::Bool(true)) || source.get("git").is_some();
        if source.get("path").is_none() {
            manifest.needs(string(source, "/package").unwrap_or(name), pinned.map(str::trim), conditional);
        }
    }
    Ok(())
}

fn package(image: &Tree, entry: &Entry) -> Result<Option<Release>, FileError> {
    let folder = parent(&entry.path);
    let name = entry.name();
    let stem = match entry.kind {
        EntryKind::File if name == ".cargo-checksum.json" => {
            let manifest = image.optional_text(&join(folder, "Cargo.toml"))?.unwrap_or_default();
            return Ok(value_after(&manifest, "name =").zip(value_after(&manifest, "version =")));
        }
        EntryKind::File => name.strip_suffix(".crate").filter(|_| parent(folder).ends_with("registry/cache")),
        _ => parent(folder).ends_with("registry/src").then_some(name),
    };
    Ok(stem.and_then(split_version).map(|(name, version)| (name.into(), version.into())))
}

/// rustup keeps Cargo at `toolchains/VERSION/bin/cargo`.
fn runtime(_: &Tree, entry: &Entry) -> Result<Option<String>, FileError> {
    let toolchain = parent(parent(&entry.path));
    let is_cargo = entry.name() == "cargo" && file_name(parent(toolchain)) == "toolchains";
    Ok(is_cargo.then(|| file_name(toolchain).to_owned()))
}
