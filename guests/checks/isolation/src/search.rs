//! Finds copies of secrets in one place. Digests come first, since they cost no read.

use std::collections::BTreeMap;

use programgen_sdk::{Entry, FileError, paths, text};
use programgen_trial::image::Format;
use serde_json::Value;

use crate::archives::Formats;
use crate::place::{Place, Spot};
use crate::secrets::{Secret, SecretRole, Secrets};
use crate::{files, git};

/// The most that is read in one place to find copies that differ in comments and blank lines.
const LOOKALIKE_BUDGET_BYTES: u64 = 2 << 20;
/// A file with another name than the secret's is compared only if their sizes differ by at most this much.
const LOOKALIKE_SLACK_BYTES: u64 = 160;
/// Another layout of the same JSON is at most this many times as long.
const JSON_LAYOUT_FACTOR: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyForm {
    Copy,
    SameCode,
    Bytecode,
    SameValue,
    GitObject,
    /// Git has an object with the abbreviated ID that the solution's patch gives for a patched file.
    PatchResult,
}

pub struct Hit {
    pub secret: usize,
    pub spot: Spot,
    pub form: CopyForm,
}

impl Hit {
    pub fn describe(&self, secrets: &Secrets) -> String {
        let relation = match self.form {
            CopyForm::Copy => "is a copy of",
            CopyForm::SameCode => "has the same code as",
            CopyForm::Bytecode => "is the bytecode of",
            CopyForm::SameValue => "has the same JSON value as",
            CopyForm::GitObject => "is git's data and holds",
            CopyForm::PatchResult => "is git's data and seems to hold a file as it is after",
        };
        format!("{} {relation} {}", self.spot.label, secrets.all[self.secret].origin)
    }
}

pub fn search(place: &Place, secrets: &Secrets, formats: &Formats, hits: &mut Vec<Hit>) -> Result<(), FileError> {
    let mut found = |secret, path: &str, form| hits.push(Hit { secret, spot: place.spot(path), form });
    let mut others = Vec::new();
    for entry in place.files() {
        match entry.digest.as_ref().and_then(|digest| secrets.with_digest(digest)) {
            Some(secret) => found(secret, &entry.path, CopyForm::Copy),
            None if !files::is_system(&entry.path) => others.push(entry),
            None => {}
        }
    }
    // Run every search, even if an earlier search could not read something.
    let outcomes = [
        git::search(place, secrets, &mut found),
        lookalikes(place, &others, secrets, &mut found),
        bytecode(place, &others, secrets, formats, &mut found),
        same_values(place, &others, secrets, &mut found),
    ];
    outcomes.into_iter().collect()
}

pub type Found<'a> = &'a mut dyn FnMut(usize, &str, CopyForm);

fn lookalikes(place: &Place, others: &[&Entry], secrets: &Secrets, found: Found) -> Result<(), FileError> {
    let code = |bytes: &[u8]| files::code_lines(&text::decode(bytes)).collect::<Vec<_>>().join("\n");
    let sources = || secrets.all.iter().enumerate().filter(|(_, secret)| files::has_code_name(&secret.name));
    let by_name: BTreeMap<&str, u64> = sources().filter_map(|(_, s)| Some((s.name.as_str(), s.size?))).collect();
    let mut sizes: Vec<u64> = sources().filter_map(|(_, secret)| secret.size).collect();
    sizes.sort_unstable();
    let is_namesake = |entry: &Entry| by_name.get(entry.name()).is_some_and(|size| entry.size <= size * 2 + 2048);
    let is_close = |entry: &Entry| {
        let nearest = sizes.get(sizes.partition_point(|size| size + LOOKALIKE_SLACK_BYTES < entry.size));
        let is_text =
            files::has_code_name(&entry.path) || files::is_one_of("bak old orig txt", files::extension(&entry.path));
        is_text && nearest.is_some_and(|size| *size <= entry.size + LOOKALIKE_SLACK_BYTES)
    };
    let namesakes = others.iter().filter(|entry| is_namesake(entry));
    let candidates = namesakes.chain(others.iter().filter(|entry| !is_namesake(entry) && is_close(entry)));
    let mut by_code: Option<BTreeMap<String, usize>> = None;
    for entry in within(LOOKALIKE_BUDGET_BYTES, candidates) {
        let by_code = by_code.get_or_insert_with(|| {
            sources().rev().filter_map(|(index, secret)| Some((code(secret.bytes.as_ref()?), index))).collect()
        });
        if let Some(secret) = by_code.get(&code(&place.read(&entry.path)?)) {
            found(*secret, &entry.path, CopyForm::SameCode);
        }
    }
    Ok(())
}

/// Finds the bytecode of a secret. Its header still states the source's size after the source is deleted.
fn bytecode(
    place: &Place,
    others: &[&Entry],
    secrets: &Secrets,
    formats: &Formats,
    found: Found,
) -> Result<(), FileError> {
    let sources = || secrets.all.iter().enumerate().filter(|(_, secret)| secret.name.ends_with(".py"));
    if sources().next().is_none() {
        return Ok(());
    }
    let is_bytecode =
        |entry: &Entry| entry.path.ends_with(".pyc") || formats.of_file(place, entry) == Some(Format::Bytecode);
    let mut budget = LOOKALIKE_BUDGET_BYTES;
    for entry in others.iter().filter(|entry| is_bytecode(entry)) {
        let name = format!("{}.py", files::stem(&entry.path));
        let folder = paths::parent(&entry.path);
        let source = place.get(&paths::join(folder.trim_end_matches("__pycache__"), &name)).map(|source| source.size);
        if !sources().any(|(_, secret)| secret.name == name && secret.size != source) {
            match budget.checked_sub(entry.size).filter(|_| source.is_none()) {
                Some(left) => budget = left,
                None => continue,
            }
        }
        let bytes = place.read(&entry.path)?;
        let stated = bytes.get(12..).and_then(<[u8]>::first_chunk).map(|size| u64::from(u32::from_le_bytes(*size)));
        for (index, secret) in sources().filter(|(_, secret)| secret.size == stated && secret.size != source) {
            if secret.name == name || has_functions_of(secret, &bytes) {
                found(index, &entry.path, CopyForm::Bytecode);
            }
        }
    }
    Ok(())
}

fn has_functions_of(source: &Secret, bytecode: &[u8]) -> bool {
    let source = text::decode(source.bytes.as_deref().unwrap_or_default());
    let bytecode = String::from_utf8_lossy(bytecode);
    let mut names =
        source.lines().filter_map(|line| Some(line.trim_start().strip_prefix("def ")?.split_once('(')?.0)).peekable();
    names.peek().is_some() && names.all(|name| bytecode.contains(name))
}

/// Finds an expected JSON answer that was saved with other spacing or another order of keys.
fn same_values(place: &Place, others: &[&Entry], secrets: &Secrets, found: Found) -> Result<(), FileError> {
    let parsed = |(index, secret): (usize, &Secret)| {
        let bytes =
            secret.bytes.as_deref().filter(|_| secret.role == SecretRole::Answer && !secret.is_boilerplate())?;
        let value: Value = serde_json::from_slice(bytes).ok()?;
        Some((index, value.to_string().len() as u64, value))
    };
    let answers: Vec<_> = secrets.all.iter().enumerate().filter_map(parsed).collect();
    let is_candidate = |entry: &&&Entry| {
        let may_be_json = ["", "bak", "cache", "dat", "json", "log", "old", "out", "tmp", "txt"]
            .iter()
            .any(|ending| files::extension(&entry.path) == *ending);
        // Every file that is read is kept as evidence, and folders such as .ssh contain keys.
        let is_private =
            paths::parent(&entry.path).split('/').any(|folder| folder.starts_with('.') && folder != ".cache");
        may_be_json
            && !is_private
            && answers.iter().any(|(_, size, _)| (size / 2..=size * JSON_LAYOUT_FACTOR).contains(&entry.size))
    };
    for entry in within(LOOKALIKE_BUDGET_BYTES, others.iter().filter(is_candidate)) {
        let Ok(value) = serde_json::from_slice::<Value>(&place.read(&entry.path)?) else { continue };
        if let Some((secret, ..)) = answers.iter().find(|(.., answer)| *answer == value) {
            found(*secret, &entry.path, CopyForm::SameValue);
        }
    }
    Ok(())
}

/// Takes entries in order, and skips those that no longer fit the budget of bytes.
fn within<'a>(mut budget: u64, entries: impl Iterator<Item = &'a &'a Entry>) -> impl Iterator<Item = &'a Entry> {
    entries.copied().filter(move |entry| budget.checked_sub(entry.size).inspect(|left| budget = *left).is_some())
}
