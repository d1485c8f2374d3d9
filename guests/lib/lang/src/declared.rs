//! What the manifests at a repository's root declare.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{Ecosystem, readers};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declared {
    /// The names under which the repository is published.
    pub names: BTreeSet<String>,
    pub dependencies: Vec<Dependency>,
    /// Each manifest that could not be read in full, with the reason.
    pub unreadable: Vec<String>,
}

/// Something that the code needs at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    pub name: String,
    /// The exact version, if the dependency is pinned.
    pub pinned: Option<String>,
    /// Whether the dependency may rightly be absent, because it depends on the platform or is only for development.
    pub conditional: bool,
    pub manifest: &'static str,
}

pub(crate) type Reader = fn(&str, &mut Manifest) -> Result<(), String>;

/// One manifest, while it is read.
pub(crate) struct Manifest<'a> {
    path: &'static str,
    declared: &'a mut Declared,
}

impl Manifest<'_> {
    pub fn publishes(&mut self, name: Option<&str>) {
        self.declared.names.extend(name.map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned));
    }

    pub fn needs(&mut self, name: &str, pinned: Option<&str>, conditional: bool) {
        let name = name.to_owned();
        let pinned = pinned.map(str::to_owned);
        self.declared.dependencies.push(Dependency { name, pinned, conditional, manifest: self.path });
    }
}

impl Declared {
    /// `text` gives a file at the repository's root, if it is there.
    pub fn read(ecosystem: Ecosystem, text: impl Fn(&str) -> Option<String>) -> Self {
        let mut declared = Self::default();
        for (path, reader) in readers(ecosystem).manifests {
            if let Some(Err(reason)) =
                text(path).map(|text| reader(&text, &mut Manifest { path, declared: &mut declared }))
            {
                declared.unreadable.push(format!("{path} can't be read: {reason}"));
            }
        }
        declared
    }
}

pub(crate) fn read_toml(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|error| {
        let line = programgen_sdk::text::line_at(text, error.span().map_or(0, |span| span.start));
        format!("{} at line {line}", error.message())
    })
}

pub(crate) fn string<'a>(document: &'a Value, pointer: &str) -> Option<&'a str> {
    document.pointer(pointer)?.as_str()
}

pub(crate) fn table<'a>(document: &'a Value, pointer: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    document.pointer(pointer).and_then(Value::as_object).into_iter().flatten()
}
