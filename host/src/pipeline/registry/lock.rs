//! A lock pins components by hash. The locks of all releases are embedded, and say which built-in components to trust.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_evidence::json;
use programgen_model::CheckDeclaration;
use programgen_tree::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Component, Registry};

const SCHEMA: &str = "programgen.lock/1";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Lock {
    pub schema: String,
    /// The version of programgen that wrote it.
    pub version: String,
    pub components: Vec<Locked>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Locked {
    pub name: String,
    pub digest: Digest,
    pub built_in: bool,
    /// Where a third party's component is, relative to the lock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// Its checks, as it declares them. An audit requires those that apply.
    #[schemars(with = "Vec<serde_json::Map<String, serde_json::Value>>")]
    pub checks: Vec<CheckDeclaration>,
}

impl Lock {
    /// Pins a registry's components, for a lock that will be in `folder`.
    pub fn of(registry: &Registry, folder: &Path) -> Result<Self> {
        let locked = |component: &Component| {
            let unsummarised = |check: &CheckDeclaration| CheckDeclaration { summary: String::new(), ..check.clone() };
            Ok(Locked {
                name: component.declaration.name.clone(),
                digest: component.digest,
                built_in: component.built_in,
                path: component.path.as_deref().map(|path| relative(path, folder)).transpose()?,
                checks: component.declaration.checks.iter().map(unsummarised).collect(),
            })
        };
        let components = registry.components().iter().map(locked).collect::<Result<_>>()?;
        Ok(Self { schema: SCHEMA.into(), version: crate::VERSION.into(), components })
    }

    /// Reads a lock, and makes its paths usable from here.
    pub fn read(path: &Path) -> Result<Self> {
        let mut lock: Self =
            json::read_file(path).context("--lock needs a file that `programgen checks lock` wrote")?;
        ensure!(
            lock.schema == SCHEMA,
            "{} has the format {}, which needs a later programgen",
            path.display(),
            lock.schema
        );
        for locked in &mut lock.components {
            locked.path = locked.path.take().map(|own| path.with_file_name("").join(own));
        }
        Ok(lock)
    }

    /// The built-in components of every release, oldest first.
    pub fn releases() -> Result<Vec<Self>> {
        programgen_components::RELEASES
            .lines()
            .map(|line| json::parse("the list of releases", line.as_bytes()))
            .collect()
    }

    pub fn pins(&self, digest: Digest) -> Option<&Locked> {
        self.components.iter().find(|locked| locked.digest == digest)
    }
}

fn relative(path: &Path, folder: &Path) -> Result<PathBuf> {
    let (path, folder) = (programgen_evidence::files::resolve(path)?, programgen_evidence::files::resolve(folder)?);
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| std::path::Component::ParentDir);
    Ok(up.chain(path.components().skip(shared)).collect())
}
