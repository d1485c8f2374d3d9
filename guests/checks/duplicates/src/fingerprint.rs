//! What is kept of a task in order to compare it. It depends on no other task, and not on the task's name.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use programgen_model::language::Language;
use programgen_model::task::{Form, NL2REPOBENCH_COMMANDS, NL2REPOBENCH_INSTRUCTION};
use programgen_sdk::{Entry, EntryKind, FileError, Kind, Outcome, Stop, Tree, paths};

use crate::sketch::Sketch;
use crate::words;

pub const INSTRUCTION: usize = 0;
pub const TESTS: usize = 1;
pub const SOLUTION: usize = 2;
pub const PARTS: [usize; 3] = [INSTRUCTION, TESTS, SOLUTION];
pub const PART_NAMES: [&str; 3] = ["instruction", "tests", "solution"];

/// How many hashes each part keeps.
pub const CAPACITY: [usize; 3] = [256, 128, 64];

/// Evidence keeps fingerprints, so any change to how they are made needs a new version.
const VERSION: u8 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    pub parts: [Sketch; 3],
    /// A bit for each language of the solution's source files.
    pub languages: u64,
}

impl Fingerprint {
    pub fn of(task: &Tree, kind: Kind) -> Outcome<Self> {
        let mut fingerprint = Self::default();
        for (part, places) in places(task, kind)?.into_iter().enumerate() {
            let mut files = Vec::new();
            for place in places {
                files.extend(files_at(task, &place)?);
            }
            if part == SOLUTION {
                fingerprint.languages = files.iter().filter_map(language_bit).fold(0, |all, bit| all | bit);
            }
            fingerprint.parts[part] = Sketch::of(task, files, CAPACITY[part])?;
        }
        Ok(fingerprint)
    }

    pub fn digests(&self) -> [u64; 3] {
        PARTS.map(|part| self.parts[part].digest)
    }

    pub fn encode(&self) -> String {
        let mut bytes = vec![VERSION];
        bytes.extend(self.languages.to_le_bytes());
        for sketch in &self.parts {
            bytes.extend(sketch.digest.to_le_bytes());
            bytes.extend((sketch.hashes.len() as u16).to_le_bytes());
            sketch.hashes.iter().for_each(|hash| bytes.extend_from_slice(&hash.to_le_bytes()));
        }
        STANDARD_NO_PAD.encode(bytes)
    }

    pub fn decode(text: &str) -> Outcome<Self> {
        let parsed = STANDARD_NO_PAD.decode(text).ok().and_then(|bytes| Self::parse(&bytes));
        parsed.ok_or_else(|| Stop::unverified("a fingerprint is malformed, or was made by a later programgen"))
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let (languages, mut rest) = bytes.strip_prefix(&[VERSION])?.split_first_chunk()?;
        let mut fingerprint = Self { languages: u64::from_le_bytes(*languages), ..Self::default() };
        for (sketch, capacity) in fingerprint.parts.iter_mut().zip(CAPACITY) {
            let (digest, after_digest) = rest.split_first_chunk()?;
            let (length, after_length) = after_digest.split_first_chunk()?;
            let length = Some(usize::from(u16::from_le_bytes(*length))).filter(|length| *length <= capacity)?;
            let hashes;
            (hashes, rest) = after_length.split_at_checked(4 * length)?;
            sketch.digest = u64::from_le_bytes(*digest);
            sketch.hashes = hashes.as_chunks().0.iter().map(|hash| u32::from_le_bytes(*hash)).collect();
        }
        rest.is_empty().then_some(fingerprint)
    }
}

/// The files and folders of each part.
fn places(task: &Tree, kind: Kind) -> Outcome<[Vec<String>; 3]> {
    let steps = if task.is_dir("steps") { task.list("steps")? } else { Vec::new() };
    let in_each_step = |name: &str| steps.iter().map(|step| paths::join(&step.path, name)).collect::<Vec<_>>();
    let mut places =
        ["instruction.md", "tests", "solution"].map(|name| [vec![name.into()], in_each_step(name)].concat());
    match kind {
        Kind::Harbor => {}
        Kind::Nl2repo => {
            places[INSTRUCTION].push(NL2REPOBENCH_INSTRUCTION.into());
            places[TESTS].extend([NL2REPOBENCH_COMMANDS, "test_files.json"].map(String::from));
        }
        Kind::Programbench => {
            // Every such task has the same instruction.
            places[INSTRUCTION].clear();
            places[TESTS].extend([Form::Official.catalog_path(), Form::Official.descriptor_path()].map(String::from));
        }
    }
    Ok(places)
}

/// The file at a path, or the files below it. Other checks report what is missing or leads out of the task.
fn files_at(task: &Tree, path: &str) -> Outcome<Vec<Entry>> {
    let entries = match task.stat(path) {
        Ok(entry) if entry.kind == EntryKind::Directory => task.walk(&entry.path)?,
        Ok(entry) => vec![entry],
        Err(FileError::NotFound(_) | FileError::Outside(_)) => Vec::new(),
        Err(error) => return Err(error.into()),
    };
    let is_litter = |entry: &Entry| entry.path.contains("/__pycache__/") || entry.name() == ".DS_Store";
    let followed = |entry: Entry| if entry.kind == EntryKind::Link { task.stat(&entry.path).ok() } else { Some(entry) };
    Ok(entries.into_iter().filter(|entry| !is_litter(entry)).filter_map(followed).filter(Entry::is_file).collect())
}

/// Shell is not in the table, which suits: a script may start a solution in any language.
fn language_bit(file: &Entry) -> Option<u64> {
    let extension = file.name().rsplit_once('.')?.1;
    let language = Language::ALL.iter().find(|language| language.extensions.contains(&extension))?;
    Some(1 << (words::hash(language.title) % 64))
}
