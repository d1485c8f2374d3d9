//! A package's `Cargo.toml`, with what it inherits from the workspace filled in.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use programgen_tree::paths;
use toml::{Table, Value};

use crate::make::nl2repo::import::repository::{Files, text_of};

pub const NORMAL: &str = "dependencies";
pub const DEVELOPMENT: &str = "dev-dependencies";
pub const BUILD: &str = "build-dependencies";

pub struct Manifest {
    pub table: Table,
    pub name: String,
    pub version: String,
    pub edition: String,
    pub dependencies: Vec<Dependency>,
}

#[derive(Clone)]
pub struct Dependency {
    /// The `cfg` or target for which it is needed, unless that is all of them.
    pub platform: Option<String>,
    /// The table that lists it.
    pub list: &'static str,
    pub key: String,
    /// Its `path`, if it has one, is relative to the repository's root.
    pub source: Table,
}

impl Manifest {
    pub fn read(files: &Files, folder: &str) -> Result<Self> {
        let path = paths::join(folder, "Cargo.toml");
        let table = read_table(files, &path)?;
        let root = read_table(files, "Cargo.toml")?;
        let shared = |list: &str, key: &str| root.get("workspace")?.get(list)?.get(key);
        let field = |key: &str| {
            let own = table.get("package").or(table.get("project"))?.get(key)?;
            own.as_str().or_else(|| shared("package", key)?.as_str()).map(str::to_owned)
        };
        let name = field("name").with_context(|| {
            format!("{path} names no package. A task is for one package, so pass a package's own folder as --source")
        })?;

        let platforms = table.get("target").and_then(Value::as_table).into_iter().flatten();
        let platforms = platforms.filter_map(|(platform, lists)| Some((Some(platform), lists.as_table()?)));
        let mut dependencies = Vec::new();
        for (platform, lists) in [(None, &table)].into_iter().chain(platforms) {
            for list in [NORMAL, DEVELOPMENT, BUILD] {
                let listed = lists.get(list).or(lists.get(&list.replace('-', "_"))).and_then(Value::as_table);
                for (key, own) in listed.into_iter().flatten() {
                    let source = source_of(own, shared(NORMAL, key), folder)
                        .with_context(|| format!("{path} takes the dependency {key} from outside the source"))?;
                    dependencies.push(Dependency { platform: platform.cloned(), list, key: key.clone(), source });
                }
            }
        }
        let version = field("version").unwrap_or_else(|| "0.0.0".into());
        let edition = field("edition").unwrap_or_else(|| "2015".into());
        Ok(Self { table, name, version, edition, dependencies })
    }

    /// The name by which tests refer to the library.
    pub fn library(&self) -> String {
        let named = self.table.get("lib").and_then(|library| library.get("name")?.as_str());
        named.unwrap_or(&self.name).replace('-', "_")
    }

    /// The targets of one kind, such as `test`, by their paths. `folder` is where Cargo finds them by itself.
    pub fn targets(&self, kind: &str, folder: &str, files: &Files) -> BTreeMap<String, Table> {
        let found = files.keys().filter_map(|path| {
            let below = paths::below(folder, path)?;
            let name = below.strip_suffix("/main.rs").or(below.strip_suffix(".rs"))?;
            (!name.contains('/') && !name.starts_with('.')).then_some((name, path))
        });
        let found: BTreeMap<&str, &String> = found.collect();
        let stated = self.table.get(kind).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_table);
        let mut targets = BTreeMap::new();
        let mut names = BTreeSet::new();
        for target in stated {
            let name = target.get("name").and_then(Value::as_str).unwrap_or_default();
            let path = target.get("path").and_then(Value::as_str).and_then(paths::normalize);
            targets.extend(path.or(found.get(name).map(|path| (*path).clone())).map(|path| (path, target.clone())));
            names.insert(name);
        }
        let switch = self.table.get("package").and_then(|package| package.get(format!("auto{kind}s"))?.as_bool());
        if switch.unwrap_or(self.edition != "2015" || names.is_empty()) {
            for (name, path) in found.into_iter().filter(|(name, _)| !names.contains(name)) {
                targets.entry(path.clone()).or_insert_with(|| table_of([("name", name.into())]));
            }
        }
        targets
    }

    /// The features and optional dependencies that are on, if these are.
    pub fn enabled(&self, wanted: impl IntoIterator<Item = String>) -> BTreeSet<String> {
        let mut pending: Vec<String> = wanted.into_iter().collect();
        let mut enabled = BTreeSet::new();
        while let Some(item) = pending.pop() {
            let name = item.split('/').next().unwrap_or_default();
            let is_feature = !item.contains('/') || self.is_optional(name);
            if is_feature && enabled.insert(name.to_owned()) {
                pending.extend(strings(self.table.get("features").and_then(|features| features.get(name))));
            }
        }
        enabled
    }

    pub fn features(&self) -> impl Iterator<Item = &String> {
        self.table.get("features").and_then(Value::as_table).into_iter().flat_map(Table::keys)
    }

    pub fn is_optional(&self, key: &str) -> bool {
        self.dependencies.iter().any(|dependency| dependency.key == key && dependency.is_optional())
    }

    /// The patches that lead to no folder of the repository.
    pub fn patches(&self) -> Option<Value> {
        let mut patches = self.table.get("patch")?.clone();
        for (_, registry) in patches.as_table_mut()?.iter_mut() {
            registry.as_table_mut()?.retain(|_, source| source.get("path").is_none());
        }
        Some(patches)
    }
}

impl Dependency {
    pub fn path(&self) -> Option<&str> {
        self.source.get("path")?.as_str()
    }

    pub fn is_optional(&self) -> bool {
        self.source.get("optional").and_then(Value::as_bool) == Some(true)
    }

    /// Lists it in a manifest from whose folder `root` leads to the repository's root.
    pub fn add_to(&self, manifest: &mut Table, root: &str) {
        let mut source = self.source.clone();
        source.extend(self.path().map(|path| ("path".to_owned(), format!("{root}/{path}").into())));
        let above = self.platform.iter().flat_map(|platform| ["target", platform.as_str()]);
        let list = above
            .chain([self.list])
            .try_fold(manifest, |table, key| table.entry(key).or_insert_with(|| Table::new().into()).as_table_mut());
        if let Some(list) = list {
            list.insert(self.key.clone(), source.into());
        }
    }
}

/// `None` if the dependency comes from a workspace or a folder that the source doesn't have.
fn source_of(own: &Value, shared: Option<&Value>, folder: &str) -> Option<Table> {
    let as_table = |value: &Value| value.as_table().cloned().unwrap_or_else(|| table_of([("version", value.clone())]));
    let mut source = as_table(own);
    let mut folder = folder;
    if source.remove("workspace").is_some() {
        let shared = as_table(shared?);
        let features: Vec<_> = strings(shared.get("features")).chain(strings(source.get("features"))).collect();
        source.extend(shared);
        source.insert("features".into(), features.into());
        folder = "";
    }
    if let Some(path) = source.get("path").and_then(Value::as_str) {
        let path = paths::normalize(&paths::join(folder, path))?;
        source.insert("path".into(), path.into());
    }
    Some(source)
}

fn read_table(files: &Files, path: &str) -> Result<Table> {
    let text = text_of(files, path).with_context(|| format!("the source has no {path}"))?;
    text.parse().with_context(|| format!("the source's {path} is malformed"))
}

pub fn strings(list: Option<&Value>) -> impl Iterator<Item = String> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).map(str::to_owned)
}

pub fn table_of<const N: usize>(entries: [(&str, Value); N]) -> Table {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}
