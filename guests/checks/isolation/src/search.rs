//! Finds copies of secrets in one place. Digests come first, since they cost no read.

use std::collections::BTreeMap;

use programgen_sdk::{Entry, FileError, text};

use crate::archives::Formats;
use crate::compiled::{native, python};
use crate::place::{Place, Spot};
use crate::secrets::{Secret, Secrets};
use crate::{files, git, nearby, values};

/// The most that is read in one place to find copies that differ in comments and blank lines.
const LOOKALIKE_BUDGET_BYTES: u64 = 2 << 20;
/// A file with another name than the secret's is compared only if their sizes differ by at most this much.
const LOOKALIKE_SLACK_BYTES: u64 = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyForm {
    Copy,
    SameCode,
    Bytecode,
    /// A compiled program with all of the secret's names and constants.
    Compiled,
    /// A compiled program with most of them, or with only its strings.
    Resembles,
    /// A native program with the same build ID.
    SameBuild,
    SameValue,
    /// The secret is a part of the file's text.
    Quoted,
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
        self.describe_as(&secrets.all[self.secret])
    }

    pub fn describe_as(&self, secret: &Secret) -> String {
        let relation = match self.form {
            CopyForm::Copy => "is a copy of",
            CopyForm::SameCode => "has the same code as",
            CopyForm::Bytecode => "is the bytecode of",
            CopyForm::Compiled => "is compiled code with the names and constants of",
            CopyForm::Resembles => "is compiled code that resembles",
            CopyForm::SameBuild => "is the same build as",
            CopyForm::SameValue => "has the same data as",
            CopyForm::Quoted => "contains",
            CopyForm::GitObject => "is git's data and holds",
            CopyForm::PatchResult => "is git's data and seems to hold a file as it is after",
        };
        format!("{} {relation} {}", self.spot.label, secret.origin)
    }
}

pub fn search(place: &Place, secrets: &Secrets, formats: &Formats, hits: &mut Vec<Hit>) -> Result<(), FileError> {
    let mut found = |secret, path: &str, form| hits.push(Hit { secret, spot: place.spot(path), form });
    let mut others = Vec::new();
    for entry in place.files() {
        match entry.digest.as_ref().and_then(|digest| secrets.with_digest(digest)) {
            Some(secret) => found(secret, &entry.path, CopyForm::Copy),
            None => others.push(entry),
        }
    }
    let nearby = nearby::ranked(others.iter().copied());
    others.retain(|entry| !files::is_system(&entry.path));
    // Run every search, even if an earlier search could not read something.
    let outcomes = [
        git::search(place, secrets, &mut found),
        lookalikes(place, &others, secrets, &mut found),
        python::search(place, &others, secrets, formats, &mut found),
        native::search(place, &nearby, secrets, &mut found),
        values::same_data(place, &nearby, secrets, &mut found),
        values::quoted(place, &nearby, secrets, &mut found),
    ];
    outcomes.into_iter().collect()
}

pub type Found<'a> = &'a mut dyn FnMut(usize, &str, CopyForm);

fn lookalikes(place: &Place, others: &[&Entry], secrets: &Secrets, found: Found) -> Result<(), FileError> {
    let code = |bytes: &[u8]| files::code_lines(&text::decode(bytes)).collect::<Vec<_>>().join("\n");
    let sources = || {
        secrets
            .all
            .iter()
            .enumerate()
            .filter(|(_, secret)| secret.bytes.is_some() && files::has_code_name(&secret.name))
    };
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
    for entry in nearby::within(LOOKALIKE_BUDGET_BYTES, candidates) {
        let by_code = by_code.get_or_insert_with(|| {
            sources().rev().filter_map(|(index, secret)| Some((code(secret.bytes.as_ref()?), index))).collect()
        });
        if let Some(secret) = by_code.get(&code(&place.read(&entry.path)?)) {
            found(*secret, &entry.path, CopyForm::SameCode);
        }
    }
    Ok(())
}
