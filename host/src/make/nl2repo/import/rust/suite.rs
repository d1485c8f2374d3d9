//! The hidden tests as a package of their own, which depends on the submission.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use toml::{Table, Value};

use super::manifest::{BUILD, DEVELOPMENT, Dependency, Manifest, NORMAL, strings, table_of};
use crate::make::nl2repo::import::compiled::require_plain;
use crate::make::nl2repo::import::repository::{Files, text_of};
use crate::make::nl2repo::import::request::Request;

const WORKSPACE: &str = "/workspace";

#[derive(Default)]
pub struct Suite {
    /// The name of each test target, by its path.
    pub targets: BTreeMap<String, String>,
    /// The arguments for the test binaries.
    pub flags: Vec<String>,
    /// The dependencies that the tests use.
    pub dependencies: Vec<Dependency>,
    /// The features that are asked of the submission, besides its default ones.
    asked: BTreeSet<String>,
    has_defaults: bool,
    enabled: BTreeSet<String>,
}

impl Suite {
    pub fn of(request: &Request, manifest: &Manifest, hidden: &Files) -> Result<Self> {
        let mut suite = Self::from_arguments(request.runner_arguments(), manifest)?;
        let defaults = suite.has_defaults.then(|| "default".to_owned());
        suite.enabled = manifest.enabled(suite.asked.iter().cloned().chain(defaults));
        for (path, target) in manifest.targets("test", "tests", hidden) {
            let lacking = strings(target.get("required-features")).find(|feature| !suite.enabled.contains(feature));
            if !request.hides(&path) || !hidden.contains_key(&path) {
                continue;
            } else if target.get("harness").and_then(Value::as_bool) == Some(false) {
                tracing::warn!("{path} is not scored: it has no test harness, so only its exit status could be read");
            } else if let Some(feature) = lacking {
                tracing::warn!("{path} is not scored without --runner-arg=--features={feature}");
            } else {
                require_plain(&path)?;
                suite.targets.insert(path, target.get("name").and_then(Value::as_str).unwrap_or_default().to_owned());
            }
        }
        ensure!(
            !suite.targets.is_empty(),
            "the source has no integration test to hide, such as tests/NAME.rs. Inline #[cfg(test)] tests and doctests \
             are a part of the solution; move those that use only the public API to tests/"
        );
        let code: String =
            hidden.keys().filter(|path| path.ends_with(".rs")).filter_map(|it| text_of(hidden, it)).collect();
        let code = squeezed(&code);
        let used = manifest.dependencies.iter().filter(|dependency| suite.uses(dependency, &code));
        suite.dependencies = used.cloned().collect();
        Ok(suite)
    }

    /// Cargo's flags for features are settled here. All others are for the test binaries.
    fn from_arguments(arguments: Vec<String>, manifest: &Manifest) -> Result<Self> {
        // A package that is its own development dependency turns features on for its tests.
        let itself = manifest.dependencies.iter().filter(|dependency| dependency.path() == Some(""));
        let mut asked: BTreeSet<_> = itself.flat_map(|itself| strings(itself.source.get("features"))).collect();
        let optional = manifest.dependencies.iter().filter(|it| it.is_optional()).map(|dependency| &dependency.key);
        // An optional dependency is a feature, unless a feature names it with `dep:`.
        let named = manifest.enabled(manifest.features().cloned());
        let implicit = optional.filter(|key| !named.contains(&format!("dep:{key}")));
        let known: BTreeSet<&String> = manifest.features().chain(implicit).collect();
        let mut flags = Vec::new();
        let mut has_defaults = true;
        for argument in arguments {
            match argument.split_once('=').unwrap_or((&argument, "")) {
                ("--all-features", _) => asked.extend(known.iter().map(|name| (*name).clone())),
                ("--no-default-features", _) => has_defaults = false,
                ("--features", list) => {
                    ensure!(!list.is_empty(), "--runner-arg {argument} needs its value, as in --features=std");
                    asked.extend(list.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned));
                }
                ("--", _) => {}
                _ => flags.push(argument.clone()),
            }
        }
        if let Some(unknown) = asked.iter().find(|name| !known.contains(name)) {
            bail!("the package {} has no feature `{unknown}`", manifest.name);
        }
        Ok(Self { flags, asked, has_defaults, ..Self::default() })
    }

    /// Benchmarks and examples have development dependencies too, which are large and may bring the package itself.
    fn uses(&self, dependency: &Dependency, squeezed_code: &str) -> bool {
        let key = &dependency.key;
        let is_on =
            !dependency.is_optional() || self.enabled.contains(key) || self.enabled.contains(&format!("dep:{key}"));
        let name = squeezed(key.trim_start_matches("rust-").trim_end_matches("-rs"));
        dependency.list != BUILD && dependency.path() != Some("") && is_on && squeezed_code.contains(&name)
    }

    /// The package's `Cargo.toml`. template/rust/run.sh knows its name.
    pub fn manifest(&self, own: &Manifest) -> Table {
        let mut package = table_of([("name", "hidden-tests".into()), ("version", "0.0.0".into())]);
        package.insert("edition".into(), own.edition.as_str().into());
        let target = |(path, name): (&String, &String)| {
            table_of([("name", name.as_str().into()), ("path", format!("{WORKSPACE}/{path}").into())])
        };
        // The tests' `cfg(feature)` must see what it saw in the package.
        let names: Vec<_> =
            self.enabled.iter().filter(|name| !name.starts_with("dep:") && *name != "default").collect();
        let mut features: Table = names.iter().map(|name| ((*name).clone(), Value::Array(Vec::new()))).collect();
        features.insert("default".into(), names.iter().map(|name| name.as_str()).collect::<Vec<_>>().into());
        let mut manifest = table_of([
            ("package", package.into()),
            ("workspace", Table::new().into()),
            ("features", features.into()),
            ("test", self.targets.iter().map(target).collect::<Vec<_>>().into()),
        ]);
        manifest.extend(own.table.get("profile").map(|profile| ("profile".to_owned(), profile.clone())));
        manifest.extend(own.patches().map(|patches| ("patch".to_owned(), patches)));

        let source = table_of([
            ("package", own.name.as_str().into()),
            ("path", "".into()),
            ("default-features", self.has_defaults.into()),
            ("features", self.asked.iter().map(String::as_str).collect::<Vec<_>>().into()),
        ]);
        Dependency { platform: None, list: NORMAL, key: own.library(), source }.add_to(&mut manifest, WORKSPACE);
        for mut dependency in self.dependencies.iter().cloned() {
            dependency.source.remove("optional");
            dependency.add_to(&mut manifest, WORKSPACE);
        }
        manifest
    }

    pub fn needs(&self, dependency: &Dependency) -> bool {
        dependency.list != DEVELOPMENT || self.dependencies.iter().any(|used| used.key == dependency.key)
    }
}

/// A library's name often differs from its package's only in punctuation and case, as `md5` does from `md-5`.
fn squeezed(text: &str) -> String {
    text.replace(['-', '_'], "").to_lowercase()
}
