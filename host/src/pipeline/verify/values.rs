//! A fingerprint of the values of `--env` and `--build-arg`, by which `--resume` notices a change.

use anyhow::{Context, Result, anyhow};
use programgen_evidence::{files, json};
use programgen_model::Level;
use programgen_tree::Digest;

use crate::pipeline::settings::Settings;
use crate::system::folders;

/// Returns `None` if no container gets a value.
///
/// The digest includes a key that stays on the user's machine, so a reader of the evidence can't test guesses against
/// it.
pub fn fingerprint(settings: &Settings) -> Result<Option<Digest>> {
    if settings.level != Level::Full || (settings.env.is_empty() && settings.build_args.is_empty()) {
        return Ok(None);
    }
    // If the key can't be stored, a random one is used. No later run then matches, so nothing is wrongly reused.
    let key = users_key().or_else(|_| new_key())?;
    json::digest(&(key, &settings.env, &settings.build_args)).map(Some)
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
