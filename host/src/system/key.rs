//! Digests that only this user can compute, so that a reader of the evidence can neither test guesses nor forge one.

use anyhow::{Context, Result, anyhow};
use programgen_evidence::{files, json};
use programgen_tree::Digest;

use super::folders;

/// If the user's key can't be stored, a random one is used. No later digest then matches.
pub fn keyed_digest(value: &impl serde::Serialize) -> Result<Digest> {
    json::digest(&(users_key().or_else(|_| new_key())?, value))
}

fn users_key() -> Result<Vec<u8>> {
    let folder = folders::data().context("there is no home folder")?;
    let path = folder.join("values.key");
    if !path.exists() {
        std::fs::create_dir_all(folder)?;
        // This fails if another run wrote a key first. Both runs then read that key.
        let _ = files::write(&path, &new_key()?, 0o600, false);
    }
    files::read(&path)
}

fn new_key() -> Result<Vec<u8>> {
    let mut key = vec![0; 32];
    getrandom::fill(&mut key).map_err(|error| anyhow!("no randomness: {error}"))?;
    Ok(key)
}
