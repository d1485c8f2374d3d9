//! Finds copies of a Go, Cargo or Maven package in caches, vendor folders, checkouts and build output.

use programgen_lang::go::cached_module;
use programgen_lang::java::cached_artifact;
use programgen_lang::{Declared, Ecosystem};
use programgen_sdk::paths::{file_name, parent};
use programgen_sdk::{Entry, FileError};

use super::{Scan, released_name};
use crate::files;

pub fn go(scan: &mut Scan) -> Result<(), FileError> {
    let place = scan.place;
    let target = scan.target;
    let is_code =
        |path: &str| path.ends_with(".go") && !path.ends_with("_test.go") && !files::has_folder(path, "vendor");
    let is_target =
        |module: &str| target.packages.iter().any(|package| without_major(package) == without_major(module));
    for entry in &place.entries {
        let path = entry.path.as_str();
        let after = |folder: &str| {
            path.rsplit_once(folder).is_some_and(|(_, module)| module.contains('.') && is_target(module))
        };
        if cached_module(path).is_some_and(|(module, _)| is_target(&module)) {
            if entry.is_file() || scan.has_code(path, is_code) {
                scan.found(path, "a copy in Go's module cache", false);
            }
        } else if !entry.is_file() && (after("vendor/") || after("src/")) {
            if scan.has_code(path, is_code) {
                scan.found(path, "its source", after("vendor/"));
            }
        } else if entry.name() == "go.mod"
            && declares(scan, entry, Ecosystem::Go, is_target)?
            && scan.has_code(parent(path), is_code)
        {
            scan.found(parent(path), "its source", false);
        }
    }
    Ok(())
}

/// `example.com/m/v2` is a later version of `example.com/m`, and `gopkg.in/m.v3` of `gopkg.in/m.v2`.
fn without_major(module: &str) -> &str {
    let mark = if module.starts_with("gopkg.in/") { ".v" } else { "/v" };
    module.rsplit_once(mark).filter(|(_, major)| major.parse::<u32>().is_ok()).map_or(module, |(module, _)| module)
}

pub fn cargo(scan: &mut Scan) -> Result<(), FileError> {
    let place = scan.place;
    let target = scan.target;
    let is_code =
        |path: &str| path.ends_with(".rs") && path != "build.rs" && !files::has_folder(path, "vendor target tests");
    let is_target = |name: &str| target.is_named(Ecosystem::Rust, name);
    for entry in &place.entries {
        let path = entry.path.as_str();
        let name = entry.name();
        // A procedural macro is compiled to a shared library.
        let shared = name.strip_suffix(".so").filter(|_| file_name(parent(path)) == "deps");
        let library =
            name.strip_suffix(".rlib").or(shared).and_then(|stem| stem.strip_prefix("lib")?.split('-').next());
        if released_name(name, &[".crate"]).is_some_and(is_target) {
            scan.found(path, "a packed crate", false);
        } else if library.is_some_and(is_target) {
            // Rust's standard library ships compiled copies of some public crates, which count as vendored.
            scan.found(path, "compiled output", files::has_folder(path, "rustlib"));
        } else if parent(parent(path)).ends_with("registry/src") {
            if released_name(name, &[""]).is_some_and(is_target) && scan.has_code(path, is_code) {
                scan.found(path, "a copy in Cargo's registry", false);
            }
        } else if name == "Cargo.toml"
            && declares(scan, entry, Ecosystem::Rust, is_target)?
            && scan.has_code(parent(path), is_code)
        {
            scan.found(parent(path), "its source", files::has_folder(path, "vendor rustlib"));
        }
    }
    Ok(())
}

/// Finds the target's jars. The target is named `group:artifact`, or just `artifact` for any group.
pub fn maven(scan: &mut Scan) {
    let place = scan.place;
    let target = scan.target;
    let has_artifact = |name: &str| target.packages.iter().any(|package| package.rsplit(':').next() == Some(name));
    for entry in place.files().filter(|entry| entry.path.ends_with(".jar") && !entry.path.ends_with("-javadoc.jar")) {
        let name = file_name(&entry.path);
        let is_target = match cached_artifact(&entry.path) {
            Some((full, _)) => {
                target.packages.iter().any(|package| *package == full || full.ends_with(&format!(":{package}")))
            }
            None => has_artifact(released_name(name, &[".jar"]).unwrap_or(name.trim_end_matches(".jar"))),
        };
        if is_target {
            // A tool such as Maven itself carries its libraries in its own `lib`.
            scan.found(
                &entry.path,
                "a jar",
                files::has_folder(&entry.path, "lib") && !entry.path.contains("repository/"),
            );
        }
    }
}

/// Whether a manifest publishes the target. A manifest in a cache isn't read, since its path already names the package.
fn declares(
    scan: &Scan,
    manifest: &Entry,
    ecosystem: Ecosystem,
    is_target: impl Fn(&str) -> bool,
) -> Result<bool, FileError> {
    if !manifest.is_file() || ["pkg/mod/", "registry/src/"].iter().any(|cache| manifest.path.contains(cache)) {
        return Ok(false);
    }
    let text = scan.place.text(&manifest.path)?;
    Ok(Declared::read(ecosystem, |_| Some(text.clone())).names.iter().any(|name| is_target(name)))
}
