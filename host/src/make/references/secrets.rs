//! Keeps keys out of references, which are copied into evidence. An agent may have printed its own key into a file.

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use programgen_evidence::credentials;
use programgen_harbor::template::{Template, is_sensitive};
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use serde_json::Value;

use super::action::{Action, Work};
use super::artifacts::Content;
use crate::jobs::Trial;

/// A shorter value is a placeholder, and would match ordinary text.
const MIN_KEY_BYTES: usize = 8;
const CHUNK_BYTES: u64 = 16 << 20;
/// Chunks overlap by more than any key is long.
const OVERLAP_BYTES: u64 = 16 << 10;

/// The keys of the usual providers of models, and GitHub's tokens.
static PROVIDERS_KEY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern =
        r"\b(?:sk-[\w-]{20,}\d[\w-]*|sk-[\w-]*\d[\w-]{20,}|AIza[\w-]{35}|(?:xai-|gsk_|hf_|gh[opsu]_)[A-Za-z0-9]{30})";
    Regex::builder().syntax(syntax::Config::new().unicode(false).utf8(false)).build(pattern).ok()
});

pub struct Secrets {
    /// The values that the trial's configuration gives to names such as `api_key`.
    configured: Vec<String>,
    allows_look_alikes: bool,
}

impl Secrets {
    pub fn of(trial: &Trial, allows_look_alikes: bool) -> Self {
        let mut configured = Vec::new();
        gather(&trial.config, &mut configured);
        Self { configured, allows_look_alikes }
    }

    /// The error names the place, and never the key.
    pub fn refuse_in(&self, work: &Work) -> Result<()> {
        let mut texts = work.actions.iter().flat_map(Action::texts);
        texts.try_for_each(|text| self.refuse("a command", "", text.as_bytes()))?;
        for (_, content) in &work.artifacts {
            match content {
                Content::File { name, bytes, .. } => self.refuse(&format!("the artifact {name}"), name, bytes)?,
                Content::Folder(tree) => {
                    for file in tree.entries().filter(|entry| entry.is_file()) {
                        for offset in (0..file.size).step_by(CHUNK_BYTES as usize) {
                            let bytes = tree.read_at(&file.path, offset, CHUNK_BYTES + OVERLAP_BYTES)?;
                            self.refuse(&format!("the artifact {}", file.path), &file.path, &bytes)?;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn refuse(&self, place: &str, path: &str, bytes: &[u8]) -> Result<()> {
        if !self.configured.is_empty() {
            let text = String::from_utf8_lossy(bytes);
            ensure!(!self.configured.iter().any(|key| text.contains(key)), "{place} holds a key of the job");
        }
        let what = match credentials::kind(path, bytes) {
            _ if self.allows_look_alikes => return Ok(()),
            Some(kind) => format!("is {kind}"),
            None if credentials::contains_private_key(bytes) => "holds a private key".into(),
            None if PROVIDERS_KEY.as_ref().is_some_and(|key| key.is_match(bytes)) => "seems to hold an API key".into(),
            None => return Ok(()),
        };
        bail!("{place} {what} (if it is the task's own, pass --allow-keys)")
    }
}

fn gather(value: &Value, found: &mut Vec<String>) {
    for (name, value) in value.as_object().into_iter().flatten() {
        // Such a member holds the name of a variable, and not its value.
        let is_key = is_sensitive(name) && !name.ends_with("_name");
        match value.as_str() {
            Some(text) if is_key && text.len() >= MIN_KEY_BYTES && Template::parse(text).is_none() => {
                found.push(text.strip_prefix("Bearer ").unwrap_or(text).to_owned());
            }
            _ => gather(value, found),
        }
    }
}
