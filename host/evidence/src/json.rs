//! Reads JSON, and writes it in an indented or a canonical form.

use anyhow::{Context, Result};
use programgen_tree::{Digest, Tree, unicode};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Writes indented JSON, for files that people open.
pub fn pretty(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Writes the canonical JSON of RFC 8785, for values that are hashed.
pub fn canonical(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(serde_json_canonicalizer::to_vec(value)?)
}

pub fn digest(value: &impl Serialize) -> Result<Digest> {
    Ok(Digest::of(canonical(value)?))
}

/// `name` is for the error.
pub fn parse<T: DeserializeOwned>(name: impl std::fmt::Display, bytes: &[u8]) -> Result<T> {
    let malformed = || format!("{name} is malformed");
    serde_json::from_str(&unicode(bytes).with_context(malformed)?).with_context(malformed)
}

pub fn read<T: DeserializeOwned>(tree: &Tree, path: &str) -> Result<T> {
    parse(path, &tree.read(path)?)
}

pub fn read_file<T: DeserializeOwned>(path: &std::path::Path) -> Result<T> {
    parse(path.display(), &crate::files::read(path)?)
}
