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
    let everywhere = ["/dependencies", "/build-dependencies"].into_iter().flat_map(|list| table(&document, list));
    let by_platform = table(&document, "/target").flat_map(|(_, platform)| table(platform, "/dependencies"));
    for ((name, own), is_by_platform) in everywhere.map(|it| (it, false)).chain(by_platform.map(|it| (it, true))) {
        let inherited = own.get("workspace").and(document.pointer(&format!("/workspace/dependencies/{name}")));
        let source = inherited.unwrap_or(own);
        let pinned = source.as_str().or(string(source, "/version")).and_then(|version| version.strip_prefix('='));
        let conditional =
            is_by_platform || own.get("optional") == Some(&Value::Bool(true)) || source.get("git").is_some();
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

/// rustup keeps Cargo at `toolchains/VERSION/bin/cargo`. Debian has a package such as `libstd-rust-web-1.85`.
fn runtime(_: &Tree, entry: &Entry) -> Result<Option<String>, FileError> {
    if let Some(list) =
        entry.path.strip_prefix("var/lib/dpkg/info/libstd-rust-").and_then(|it| it.strip_suffix(".list"))
    {
        let version = list.split(':').next().unwrap_or_default().trim_start_matches("web-");
        return Ok(version.starts_with("1.").then(|| version.to_owned()));
    }
    let toolchain = parent(parent(&entry.path));
    let is_cargo = entry.name() == "cargo" && file_name(parent(toolchain)) == "toolchains";
    Ok(is_cargo.then(|| file_name(toolchain).to_owned()))
}
