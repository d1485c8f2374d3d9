use std::collections::BTreeMap;

use anyhow::{Context, Result};
use programgen_record::{FILE, Record};
use programgen_tree::{Tree, paths, unicode};

/// The record in a folder, if it has one.
pub fn read_record(folder: &Tree) -> Result<Option<Record>> {
    if folder.get(FILE).is_none() {
        return Ok(None);
    }
    let bytes = folder.read(FILE)?;
    let malformed = || format!("{FILE} is malformed; restore or remove it");
    serde_json::from_str(&unicode(&bytes).with_context(malformed)?).map(Some).with_context(malformed)
}

/// The digest of each file at or below `roots`.
pub fn digests(tree: &Tree, roots: &[&str]) -> BTreeMap<String, String> {
    let wanted = tree.entries().filter(|entry| roots.iter().any(|root| paths::below(root, &entry.path).is_some()));
    wanted.filter_map(|entry| Some((entry.path.clone(), entry.digest?.to_string()))).collect()
}
