//! How a Rust package is named and tested.

mod manifest;
mod suite;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use programgen_model::language::{Ecosystem, Language};
use programgen_tree::paths;
use serde_json::json;
use toml::{Table, Value};

use self::manifest::{DEVELOPMENT, Dependency, Manifest, NORMAL, strings, table_of};
use self::suite::Suite;
use super::arguments::Runner;
use super::compiled::Plan;
use super::environment::Recipe;
use super::repository::Files;
use super::request::Request;
use super::toolchain::{Project, Toolchain};

pub const TOOLCHAIN: Toolchain = Toolchain {
    ecosystem: Ecosystem::Rust,
    runners: &[Runner::Cargo],
    usual_test_path,
    is_test_support: |path| path.starts_with("tests/"),
    project,
    recipe,
};

const PIN: &str = "cp -R /pinning/dependencies /pinned/ && cd /pinned/dependencies \
    && { [ ! -f /source/Cargo.lock ] || cp /source/Cargo.lock .; } \
    && CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback cargo fetch";

/// Cargo reads the configuration in `/` from every folder and for every user.
const INSTALL: &str = "COPY dependencies /tmp/dependencies
RUN cd /tmp/dependencies && CARGO_HOME=$PWD/home cargo vendor --locked /usr/local/lib/cargo-vendor >config.toml \\
 && mkdir -p /.cargo && mv config.toml /.cargo/ && chmod -R a+rX /usr/local/lib/cargo-vendor && rm -rf /tmp/dependencies
";

/// `project` explains why a package with only inline tests can't be imported, so those are let through.
fn usual_test_path(path: &str) -> Option<&str> {
    (path.starts_with("tests/") || path == "Cargo.toml").then_some("tests")
}

fn project(request: &Request, solution: &Files, hidden: &Files) -> Result<Project> {
    let manifest = Manifest::read(solution, "")?;
    let suite = Suite::of(request, &manifest, hidden)?;
    let plan = (Plan::new().word("package", &manifest.name)?.word("version", &manifest.version)?)
        .list("sources", suite.targets.keys())?
        .list("targets", suite.targets.values())?
        .list("programs", programs(&manifest, solution))?
        .list("test_flags", &suite.flags)?;
    let mut grader =
        plan.into_grader(include_str!("../../template/rust/language.sh"), include_str!("../../template/rust/run.sh"));
    grader.push(("package/Cargo.toml".into(), suite.manifest(&manifest).to_string()));
    Ok(Project {
        language: Language::RUST,
        runner: Runner::Cargo,
        modules: Vec::new(),
        package: Some(manifest.name),
        settings: json!({"runner": Runner::Cargo}),
        grader,
        build: None,
        made_tests: Files::new(),
    })
}

/// The names of the package's binaries.
fn programs(manifest: &Manifest, solution: &Files) -> BTreeSet<String> {
    let found = manifest.targets("bin", "src/bin", solution);
    let is_usual = solution.contains_key("src/main.rs") && !found.contains_key("src/main.rs");
    let named = found.values().filter_map(|target| target.get("name")?.as_str());
    named.chain(is_usual.then_some(manifest.name.as_str())).map(str::to_owned).collect()
}

fn recipe(request: &Request, _: &Project, solution: &Files, hidden: &Files) -> Result<Recipe> {
    let mut recipe = Recipe {
        image: "rust:1-slim".into(),
        programs: vec![("cargo", "cargo-web rustc-web rust-web-llvm ca-certificates")],
        pinning_tools: String::new(),
        pinning_files: Vec::new(),
        pin: "true".into(),
        install: "RUN ! command -v rustup || rustup component add llvm-tools\n".into(),
    };
    if let Some(manifests) = (!request.has_vendor).then(|| outlines(request, solution, hidden)).transpose()?.flatten() {
        let file = |(folder, manifest): (String, Table)| {
            (format!("dependencies/{}", paths::join(&folder, "Cargo.toml")), manifest.to_string())
        };
        recipe.pinning_files = manifests.into_iter().map(file).collect();
        recipe.pin = PIN.into();
        recipe.install += INSTALL;
    }
    Ok(recipe)
}

/// For the package and each that it reaches by a path, a manifest with its dependencies and no code. `None` if they
/// need no other crate.
fn outlines(request: &Request, solution: &Files, hidden: &Files) -> Result<Option<BTreeMap<String, Table>>> {
    let suite = Suite::of(request, &Manifest::read(solution, "")?, hidden)?;
    let manifests = solution.iter().chain(hidden).filter(|(path, _)| paths::file_name(path) == "Cargo.toml");
    let manifests: Files = manifests.map(|(path, file)| (path.clone(), file.clone())).collect();
    let mut outlines = BTreeMap::new();
    let mut needs_crates = false;
    let mut pending = vec![String::new()];
    while let Some(folder) = pending.pop() {
        if outlines.contains_key(&folder) {
            continue;
        }
        let mut manifest = Manifest::read(&manifests, &folder)?;
        let is_root = folder.is_empty();
        manifest.dependencies.retain(|it| if is_root { suite.needs(it) } else { it.list != DEVELOPMENT });
        manifest.dependencies.extend(request.flags.dependencies.iter().filter(|_| is_root).map(|it| asked_for(it)));
        pending.extend(manifest.dependencies.iter().filter_map(Dependency::path).map(str::to_owned));
        needs_crates |= manifest.dependencies.iter().any(|dependency| dependency.path().is_none());
        let root = if is_root { ".".into() } else { vec![".."; folder.split('/').count()].join("/") };
        outlines.insert(folder, outline(&manifest, &root));
    }
    Ok(needs_crates.then_some(outlines))
}

fn outline(manifest: &Manifest, root: &str) -> Table {
    let package = [("name", &manifest.name), ("version", &manifest.version), ("edition", &manifest.edition)];
    // A feature may turn on one of a development dependency that was left out.
    let is_kept = |item: &String| {
        let key = item.split_once('/').map(|(key, _)| key.trim_end_matches('?'));
        key.is_none_or(|key| manifest.dependencies.iter().any(|dependency| dependency.key == key))
    };
    let feature = |name: &String| {
        let items = strings(manifest.table.get("features").and_then(|features| features.get(name)));
        (name.clone(), Value::from(items.filter(is_kept).collect::<Vec<_>>()))
    };
    let mut outline = table_of([
        ("package", table_of(package.map(|(key, value)| (key, value.as_str().into()))).into()),
        ("lib", table_of([("path", "none.rs".into())]).into()),
        ("features", manifest.features().map(feature).collect::<Table>().into()),
    ]);
    outline.extend(manifest.patches().map(|patches| ("patch".to_owned(), patches)));
    manifest.dependencies.iter().for_each(|dependency| dependency.add_to(&mut outline, root));
    outline
}

/// `--dependency NAME` or `--dependency NAME@VERSION`.
fn asked_for(dependency: &str) -> Dependency {
    let (name, version) = dependency.split_once('@').unwrap_or((dependency, "*"));
    Dependency { platform: None, list: NORMAL, key: name.into(), source: table_of([("version", version.into())]) }
}
