//! Finds copies of a Node package: in `node_modules` at any depth and under any alias, in the caches of npm, Yarn and
//! pnpm, and in compiled output.

use std::collections::BTreeSet;

use base64::Engine;
use programgen_lang::Ecosystem::Node;
use programgen_lang::Language;
use programgen_lang::node::is_package_folder;
use programgen_sdk::paths::{below, file_name, join, parent};
use programgen_sdk::{Entry, FileError};
use serde_json::Value;

use super::{Scan, released_name};
use crate::place::Place;
use crate::{files, git};

const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const MAX_TARBALL_BYTES: u64 = 16 << 20;

pub fn scan(scan: &mut Scan) -> Result<(), FileError> {
    let place = scan.place;
    let target = scan.target;
    let mut listed_in_npm_cache = BTreeSet::new();
    for entry in &place.entries {
        let path = entry.path.as_str();
        let name = entry.name();
        if !entry.is_file() {
            if is_package_folder(path) && target.is_named(Node, &required_name(path)) {
                // An alias may put another package under the target's name.
                let manifest = place.resolve(&join(path, "package.json")).map(|file| json(place, file)).transpose()?;
                if manifest
                    .as_ref()
                    .and_then(|manifest| manifest["name"].as_str())
                    .is_none_or(|own| target.is_named(Node, own))
                {
                    package(scan, path)?;
                }
            }
        } else if name == "package.json" {
            if json(place, entry)?["name"].as_str().is_some_and(|own| target.is_named(Node, own)) {
                package(scan, parent(path))?;
            }
        } else if path.contains("_cacache/index-") {
            npm_cache(scan, entry, &mut listed_in_npm_cache)?;
        } else if name.ends_with(".json")
            && path.contains("store/v")
            && (name.ends_with("-index.json") || path.contains("/index/"))
        {
            pnpm_store(scan, entry)?;
        } else if is_release(scan, name) {
            scan.found(path, "a packed release", false);
        } else if is_code(path) && !target.is_starter(entry) {
            loose_script(scan, path);
        }
    }
    // A tarball that npm's index no longer lists can still be unpacked.
    let unlisted = place
        .files()
        .filter(|entry| entry.path.contains("_cacache/content-") && !listed_in_npm_cache.contains(&entry.path));
    for entry in unlisted.filter(|entry| entry.size <= MAX_TARBALL_BYTES) {
        let opened = place.open(&entry.path);
        if !matches!(opened, Err(FileError::Corrupt(_))) {
            let inside = opened?;
            self::scan(&mut Scan { place: &inside, target, copies: scan.copies })?;
        }
    }
    Ok(())
}

/// Whether a file is source or compiled code. Type declarations don't count.
fn is_code(path: &str) -> bool {
    Language::JAVASCRIPT.is_source(path) || matches!(files::extension(path), "node" | "wasm")
}

fn json(place: &Place, entry: &Entry) -> Result<Value, FileError> {
    let text = if entry.size <= MAX_MANIFEST_BYTES { place.text(&entry.path)? } else { String::new() };
    Ok(serde_json::from_str(&text).unwrap_or_default())
}

/// The name by which code requires the package in this folder: `name` or `@scope/name`.
fn required_name(folder: &str) -> String {
    join(Some(file_name(parent(folder))).filter(|scope| scope.starts_with('@')).unwrap_or_default(), file_name(folder))
}

fn package(scan: &mut Scan, folder: &str) -> Result<(), FileError> {
    let is_own_code = |path: &str| {
        let is_aside = files::has_folder(path, "node_modules test tests __tests__")
            || Language::JAVASCRIPT.marks_as_test(path)
            || path.contains(".config.")
            || file_name(path).starts_with('.');
        is_code(path) && !is_aside
    };
    if !scan.has_code(folder, is_own_code) {
        return Ok(());
    }
    let owner =
        folder.rsplit_once("/node_modules/").and_then(|(owner, _)| scan.place.get(&join(owner, "package.json")));
    let owner = owner.map(|manifest| json(scan.place, manifest)).transpose()?.unwrap_or_default();
    let name = Value::from(required_name(folder));
    let lists = |key: &str| owner[key] == true || owner[key].as_array().is_some_and(|names| names.contains(&name));
    let vendored = lists("bundleDependencies") || lists("bundledDependencies") || files::is_vendored(folder);
    let path = if folder.is_empty() { "package.json" } else { folder };
    scan.found(
        path,
        if is_package_folder(folder) { "an installed copy" } else { "its source or compiled output" },
        vendored,
    );
    Ok(())
}

/// Whether a file is named like a release of the target. `npm pack` and Yarn spell `@scope/name` with a dash.
fn is_release(scan: &Scan, file: &str) -> bool {
    let yarn = file.strip_suffix(".zip").and_then(|stem| Some(stem.rsplit_once("-npm-")?.0));
    let Some(name) = yarn.or_else(|| released_name(file, &[".tgz"])) else { return false };
    let flat = |name: &str| name.trim_start_matches('@').replace('/', "-");
    scan.target.packages.iter().any(|package| flat(package) == flat(name))
}

/// Checks a script that has no manifest. It may be a one-file package, or the compiled solution.
fn loose_script(scan: &mut Scan, path: &str) {
    let target = scan.target;
    let stem = files::stem(path);
    let folder = file_name(parent(path));
    let is_package = matches!(folder, "node_modules" | "nodejs");
    let in_workspace = below(&target.workdir, path).filter(|_| !target.workdir.is_empty());
    if target.packages.contains(stem) && (is_package || (files::is_vendor_folder(folder) && files::is_vendored(path))) {
        scan.found(path, "a copy in one file", !is_package);
    } else if in_workspace
        .is_some_and(|path| files::has_folder(path, "dist build out lib") && !files::is_installed(path))
        && (target.stems.contains(stem) || target.packages.iter().any(|package| file_name(package) == stem))
    {
        scan.found(path, "compiled output", false);
    }
}

/// Searches an index of npm's cache. Each line has a hash, a tab and an entry whose key is the address of a download.
fn npm_cache(scan: &mut Scan, index: &Entry, listed: &mut BTreeSet<String>) -> Result<(), FileError> {
    let cache = index.path.split_once("index-").map_or("", |(cache, _)| cache);
    for line in scan.place.text(&index.path)?.lines() {
        let entry: Value = serde_json::from_str(line.split_once('\t').unwrap_or_default().1).unwrap_or_default();
        let Some((algorithm, hex)) = entry["integrity"].as_str().and_then(integrity) else { continue };
        let content = format!("{cache}content-v2/{algorithm}/{}/{}/{}", &hex[..2], &hex[2..4], &hex[4..]);
        let key = entry["key"].as_str().unwrap_or_default().replace("%2f", "/").replace("%2F", "/");
        // Other keys, such as a local file's, don't say which package the tarball contains.
        if key.starts_with("make-fetch-happen:") && (key.contains("/-/") || !key.ends_with(".tgz")) {
            listed.insert(content.clone());
        }
        let is_target =
            key.split_once("/-/").is_some_and(|(package, _)| scan.target.is_named(Node, &required_name(package)));
        if is_target && scan.place.get(&content).is_some() {
            scan.found(&content, "a tarball in npm's cache", false);
        }
    }
    Ok(())
}

/// Searches one package's index in pnpm's store. The index lists the package's files, which are stored by hash.
fn pnpm_store(scan: &mut Scan, entry: &Entry) -> Result<(), FileError> {
    let place = scan.place;
    let index = json(scan.place, entry)?;
    let store = parent(parent(parent(&entry.path)));
    let stored = |file: &Value| {
        let (_, hex) = integrity(file["integrity"].as_str()?)?;
        let path = format!("{store}/files/{}/{}", &hex[..2], &hex[2..]);
        place.get(&path).or_else(|| place.get(&format!("{path}-exec")))
    };
    let name = match (&index["name"], stored(&index["files"]["package.json"])) {
        (Value::Null, Some(manifest)) => json(place, manifest)?["name"].clone(),
        (name, _) => name.clone(),
    };
    let mut files = index["files"].as_object().into_iter().flatten();
    if name.as_str().is_some_and(|name| scan.target.is_named(Node, name))
        && files.any(|(path, file)| is_code(path) && stored(file).is_some())
    {
        scan.found(&entry.path, "a package in pnpm's store", false);
    }
    Ok(())
}

/// Splits `sha512-BASE64` into the algorithm and the hash, which has at least 40 hexadecimal digits.
fn integrity(text: &str) -> Option<(&str, String)> {
    let (algorithm, encoded) = text.split(' ').next()?.split_once('-')?;
    let hash = base64::engine::general_purpose::STANDARD.decode(encoded).ok().filter(|hash| hash.len() >= 20)?;
    Some((algorithm, git::hex(&hash)))
}
