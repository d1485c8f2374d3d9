use programgen_sdk::{EntryKind, FileError, Outcome, Tree};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Inventory;

/// generation/final-image.json: the image in which a record was measured.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FinalImage {
    pub schema: String,
    /// The image's ID.
    pub image: String,
    /// See [`environment_digest`].
    pub environment: String,
    pub inventory: Inventory,
}

impl FinalImage {
    pub const SCHEMA: &str = "programgen.final-image/1";

    pub fn measure(task: &Tree, image: &Tree, id: &str, language: &str) -> Outcome<Self> {
        Ok(Self {
            schema: Self::SCHEMA.into(),
            image: id.into(),
            environment: environment_digest(task)?,
            inventory: Inventory::of(image, programgen_lang::ecosystem_of(language)?)?,
        })
    }
}

/// One digest for the names, bytes and links under `environment/`. Modes and empty folders, which copies and
/// checkouts lose, are left out.
pub fn environment_digest(task: &Tree) -> Result<String, FileError> {
    let mut hasher = Sha256::new();
    for entry in task.walk("environment")? {
        let content = match (entry.kind, entry.digest, entry.target) {
            (EntryKind::File, Some(digest), _) => digest,
            (EntryKind::File, None, _) => return Err(FileError::Unavailable(format!("{} can't be read", entry.path))),
            (EntryKind::Link, _, Some(target)) => format!("link:{target}"),
            _ => continue,
        };
        hasher.update(format!("{}\0{content}\0", entry.path));
    }
    Ok(format!("sha256:{:x}", hasher.finalize()))
}
