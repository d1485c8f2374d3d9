//! Finds an answer that was saved in another layout, or inside a longer text.

use std::collections::{BTreeMap, BTreeSet};

use programgen_outputs::Output;
use programgen_sdk::{Entry, FileError, text};

use crate::answers::Strength;
use crate::place::{Place, Site};
use crate::search::{CopyForm, Found};
use crate::secrets::{Secret, SecretRole, Secrets};
use crate::{files, nearby};

const DATA_BUDGET_BYTES: u64 = 2 << 20;
/// One layout of some data is at most this many times as long as another.
const LAYOUT_FACTOR: u64 = 4;
const DATA_ENDINGS: &str = "bak cache csv dat json jsonl log old orig out tmp toml tsv txt yaml yml";

const TEXT_BUDGET_BYTES: u64 = 512 << 10;
const MAX_TEXT_BYTES: u64 = 64 << 10;
const TEXT_ENDINGS: &str = "cfg conf html ini md rst xml";

/// Finds the same data with other spacing, another order of keys or another spelling of numbers.
pub fn same_data(place: &Place, nearby: &[&Entry], secrets: &Secrets, found: Found) -> Result<(), FileError> {
    let answers: Vec<_> = secrets.all.iter().enumerate().filter(|(_, secret)| is_data_answer(secret)).collect();
    let may_hold = |entry: &Entry, answer: &Secret| {
        let size = answer.size.unwrap_or_default();
        (size / LAYOUT_FACTOR..=size * LAYOUT_FACTOR).contains(&entry.size)
            && (has_data_name(&entry.path) || files::extension(&entry.path) == files::extension(&answer.name))
            && (answer.strength == Strength::Distinctive || files::is_set_aside(&entry.path))
    };
    let candidates = nearby.iter().filter(|entry| answers.iter().any(|(_, answer)| may_hold(entry, answer)));
    let mut known = BTreeMap::new();
    for entry in nearby::few_within(DATA_BUDGET_BYTES, candidates) {
        let bytes = place.read(&entry.path)?;
        let alike = || answers.iter().filter(|(_, answer)| may_hold(entry, answer));
        // The copy's name may hide its format, so it is also read in each answer's.
        let endings: BTreeSet<_> =
            alike().map(|(_, answer)| files::extension(&answer.name)).chain([files::extension(&entry.path)]).collect();
        let readings: Vec<_> =
            endings.iter().filter_map(|ending| Output::read(&format!("copy.{ending}"), &bytes).canonical()).collect();
        for (index, answer) in alike() {
            let data =
                known.entry(*index).or_insert_with(|| Output::read(&answer.name, answer.bytes.as_ref()?).canonical());
            if data.as_ref().is_some_and(|data| readings.contains(data)) {
                found(*index, &entry.path, CopyForm::SameValue);
            }
        }
    }
    Ok(())
}

/// Finds an answer among other text, as in a log or in the script that made the task's data.
pub fn quoted(place: &Place, nearby: &[&Entry], secrets: &Secrets, found: Found) -> Result<(), FileError> {
    if secrets.quotable.is_empty() || place.site == Site::LowerLayer {
        return Ok(());
    }
    let is_text = |path: &str| {
        has_data_name(path) || files::has_code_name(path) || files::is_one_of(TEXT_ENDINGS, files::extension(path))
    };
    let candidates = nearby.iter().filter(|entry| entry.size <= MAX_TEXT_BYTES && is_text(&entry.path));
    for entry in nearby::few_within(TEXT_BUDGET_BYTES, candidates) {
        let content = text::decode(&place.read(&entry.path)?).replace("\r\n", "\n");
        for (_, index) in secrets.quotable.iter().filter(|(answer, _)| files::mentions(&content, answer)) {
            found(*index, &entry.path, CopyForm::Quoted);
        }
    }
    Ok(())
}

fn is_data_answer(secret: &Secret) -> bool {
    secret.bytes.is_some()
        && match secret.role {
            SecretRole::Answer => !secret.is_boilerplate(),
            role => role.is_inferred() && secret.strength > Strength::Common && !secret.is_code(),
        }
}

fn has_data_name(path: &str) -> bool {
    let ending = files::extension(path);
    // `.answer` and `result.2` have no real ending.
    files::stem(path).is_empty()
        || ending.bytes().all(|it| it.is_ascii_digit())
        || files::is_one_of(DATA_ENDINGS, ending)
}
