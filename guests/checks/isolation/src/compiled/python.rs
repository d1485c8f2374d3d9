//! Finds the bytecode of a secret, under any name.

use std::cell::LazyCell;

use programgen_sdk::{Entry, FileError, paths, text};
use programgen_trial::image::Format;

use super::marshal::Bytecode;
use super::outline::Outline;
use crate::archives::Formats;
use crate::place::Place;
use crate::search::{CopyForm, Found};
use crate::secrets::{Secret, Secrets};
use crate::{files, nearby};

const BUDGET_BYTES: u64 = 2 << 20;
/// Two programs with fewer names and constants may share them all by chance.
const MIN_ATOMS: usize = 6;
/// Bytecode still resembles a source if one in this many names and constants differs.
const ATOMS_PER_DIFFERENCE: usize = 10;

pub fn search(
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
    let outlines = LazyCell::new(|| {
        let outlined =
            sources().filter_map(|(index, it)| Some((index, it, Outline::of(&text::decode(it.bytes.as_ref()?))?)));
        outlined.filter(|(.., outline)| outline.atoms.len() >= MIN_ATOMS).collect::<Vec<_>>()
    });
    let is_bytecode =
        |entry: &Entry| entry.path.ends_with(".pyc") || formats.of_file(place, entry) == Some(Format::Bytecode);
    let mut budget = BUDGET_BYTES;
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
        // The header still states the source's size after the source is deleted.
        let stated = bytes.get(12..).and_then(<[u8]>::first_chunk).map(|size| u64::from(u32::from_le_bytes(*size)));
        if stated == source {
            continue;
        }
        let is_its_source =
            |secret: &Secret| secret.size == stated && (secret.name == name || has_functions_of(secret, &bytes));
        let mut exact = sources().filter(|(_, secret)| is_its_source(secret)).peekable();
        if exact.peek().is_some() {
            exact.for_each(|(index, _)| found(index, &entry.path, CopyForm::Bytecode));
            continue;
        }
        let Some(bytecode) = Bytecode::parse(&bytes) else { continue };
        for (index, secret, outline) in outlines.iter() {
            let distance = outline.distance(&bytecode);
            let names = [name.as_str(), &secret.name, paths::file_name(&bytecode.source)];
            if distance <= outline.atoms.len() / ATOMS_PER_DIFFERENCE
                && !has_source_as_near(place, others, &names, &bytecode, distance)?
            {
                found(*index, &entry.path, if distance == 0 { CopyForm::Compiled } else { CopyForm::Resembles });
            }
        }
    }
    Ok(())
}

/// Whether the bytecode may as well be a starter file's, since a bug's fix often changes no name and no constant.
fn has_source_as_near(
    place: &Place,
    others: &[&Entry],
    names: &[&str],
    bytecode: &Bytecode,
    distance: usize,
) -> Result<bool, FileError> {
    for entry in nearby::few_within(BUDGET_BYTES, others.iter().filter(|entry| names.contains(&entry.name()))) {
        if Outline::of(&place.text(&entry.path)?).is_some_and(|starter| starter.distance(bytecode) <= distance) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_functions_of(source: &Secret, bytecode: &[u8]) -> bool {
    let source = text::decode(source.bytes.as_deref().unwrap_or_default());
    let bytecode = String::from_utf8_lossy(bytecode);
    let mut names =
        source.lines().filter_map(|line| Some(line.trim_start().strip_prefix("def ")?.split_once('(')?.0)).peekable();
    names.peek().is_some() && names.all(|name| bytecode.contains(name))
}
