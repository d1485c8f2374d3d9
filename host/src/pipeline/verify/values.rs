//! A fingerprint of the values of `--env` and `--build-arg`, by which `--resume` notices a change.

use anyhow::Result;
use programgen_model::Level;
use programgen_tree::Digest;

use crate::pipeline::settings::Settings;
use crate::system::key::keyed_digest;

/// Returns `None` if no container gets a value.
pub fn fingerprint(settings: &Settings) -> Result<Option<Digest>> {
    if settings.level != Level::Full || (settings.env.is_empty() && settings.build_args.is_empty()) {
        return Ok(None);
    }
    keyed_digest(&(&settings.env, &settings.build_args)).map(Some)
}
