//! A task's files as three separate maps, so that a changed byte, mode and link can be told apart.

use std::collections::BTreeMap;

use anyhow::Result;
use programgen_tree::{Digest, EntryKind, Tree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::format::Format;
use crate::json;

const SCHEMA: &str = "programgen.manifest/1";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Inventory {
    /// The digest of each regular file; null if it couldn't be read.
    pub files: BTreeMap<String, Option<Digest>>,
    /// For all but links: `f` (file), `d` (folder) or `o` (other), then the mode in octal.
    pub permissions: BTreeMap<String, String>,
    /// What each link points to, as written.
    pub links: BTreeMap<String, String>,
}

/// The SHA-256 of each map of an inventory, in canonical JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Payload {
    pub bytes: Digest,
    pub permissions: Digest,
    pub links: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub schema: String,
    pub payload: Payload,
    pub harbor: Option<Digest>,
    #[serde(flatten)]
    pub inventory: Inventory,
}

impl Inventory {
    pub fn of(task: &Tree) -> Self {
        let mut inventory = Self::default();
        for entry in task.entries() {
            let path = || entry.path.clone();
            let letter = match entry.kind {
                EntryKind::Link => {
                    inventory.links.insert(path(), entry.target.clone().unwrap_or_default());
                    continue;
                }
                EntryKind::File => {
                    inventory.files.insert(path(), entry.digest);
                    'f'
                }
                EntryKind::Directory => 'd',
                EntryKind::Other => 'o',
            };
            inventory.permissions.insert(path(), format!("{letter}{:04o}", entry.mode));
        }
        inventory
    }

    pub fn lists(&self, path: &str) -> bool {
        self.permissions.contains_key(path) || self.links.contains_key(path)
    }

    pub fn payload(&self) -> Result<Payload> {
        Ok(Payload {
            bytes: json::digest(&self.files)?,
            permissions: json::digest(&self.permissions)?,
            links: json::digest(&self.links)?,
        })
    }
}

impl Manifest {
    pub fn of(task: &Tree, format: Format) -> Result<Self> {
        let inventory = Inventory::of(task);
        Ok(Self { schema: SCHEMA.into(), payload: inventory.payload()?, harbor: format.harbor_digest(task), inventory })
    }
}
