//! JavaScript and TypeScript: `package.json`, `node_modules` and Yarn's archives.

use programgen_sdk::paths::{file_name, join, parent};
use programgen_sdk::{Entry, FileError, Tree};
use serde_json::Value;

use crate::declared::{Manifest, string, table};
use crate::installed::value_after;
use crate::{Readers, Release};

pub(crate) const READERS: Readers = Readers { manifests: &[("package.json", package_json)], package, runtime };

fn package_json(text: &str, manifest: &mut Manifest) -> Result<(), String> {
    let document: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    manifest.publishes(string(&document, "/name"));
    for (name, range) in table(&document, "/dependencies") {
        let range = range.as_str().unwrap_or_default();
        let exact = range.split('.').count() == 3 && range.chars().all(|c| c.is_ascii_digit() || c == '.');
        let optional = table(&document, "/optionalDependencies").any(|(other, _)| other == name);
        if !["file:", "link:", "workspace:"].iter().any(|local| range.starts_with(local)) {
            manifest.needs(name, exact.then_some(range), optional);
        }
    }
    Ok(())
}

/// Whether Node resolves a package's name to this folder.
pub fn is_package_folder(path: &str) -> bool {
    let above = parent(path);
    let modules = if file_name(above).starts_with('@') { parent(above) } else { above };
    !file_name(path).starts_with(['@', '.']) && matches!(file_name(modules), "node_modules" | "nodejs")
}

fn package(image: &Tree, entry: &Entry) -> Result<Option<Release>, FileError> {
    let manifest = join(&entry.path, "package.json");
    if entry.is_file() {
        // Yarn's Plug'n'Play loads packages straight from zip files.
        let release = entry.name().strip_suffix(".zip").and_then(|stem| stem.split_once("-npm-"));
        let archive = release.filter(|_| entry.path.contains("yarn/"));
        return Ok(archive.map(|(name, rest)| {
            let name = if name.starts_with('@') { name.replacen('-', "/", 1) } else { name.to_owned() };
            (name, rest.split('-').next().unwrap_or_default().to_owned())
        }));
    }
    if !is_package_folder(&entry.path) || !image.is_file(&manifest) {
        return Ok(None);
    }
    // Code requires a package by its folder's name, even if that is an alias.
    let scope = Some(file_name(parent(&entry.path))).filter(|name| name.starts_with('@'));
    let manifest: Value = serde_json::from_str(&image.text(&manifest)?).unwrap_or_default();
    let version = manifest.get("version").and_then(Value::as_str).unwrap_or_default();
    Ok(Some((join(scope.unwrap_or_default(), entry.name()), version.into())))
}

fn runtime(image: &Tree, entry: &Entry) -> Result<Option<String>, FileError> {
    if entry.name() != "node_version.h" {
        return Ok(None);
    }
    Ok(value_after(&image.text(&entry.path)?, "#define NODE_MAJOR_VERSION"))
}
