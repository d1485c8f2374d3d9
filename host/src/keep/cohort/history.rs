//! The cohort's folder: a log in which each line has the digest of the line before, and the documents that lines name.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_evidence::{files, json};
use programgen_model::Status;
use programgen_tree::{Digest, unicode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::event::{Event, SCHEMA};

pub const LOG: &str = "cohort.jsonl";
const DOCUMENTS: &str = "documents";
const LOCK: &str = ".lock";

/// A fault in a cohort, or a part of it that couldn't be checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub status: Status,
    /// The line of the log, counted from 1.
    pub line: Option<usize>,
    pub message: String,
}

pub struct Line {
    pub number: usize,
    pub digest: Digest,
    pub event: Event,
}

/// The log as far as it can be read and trusted.
#[derive(Default)]
pub struct History {
    pub lines: Vec<Line>,
    /// Why reading ended before the log did.
    pub broken: Option<Problem>,
}

impl History {
    pub fn parse(log: &[u8]) -> Self {
        let mut history = Self::default();
        let log = match unicode(log) {
            Ok(log) => log,
            Err(error) => {
                let broken = Problem { status: Status::Failed, line: None, message: error.to_string() };
                return Self { broken: Some(broken), ..history };
            }
        };
        for (text, number) in log.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
            match parse_line(text, history.head()) {
                Ok((digest, event)) => history.lines.push(Line { number, digest, event }),
                Err((status, message)) => {
                    history.broken = Some(Problem { status, line: Some(number), message });
                    break;
                }
            }
        }
        history
    }

    /// The digest of the last line, which covers every earlier line too.
    pub fn head(&self) -> Option<Digest> {
        self.lines.last().map(|line| line.digest)
    }

    /// The line that would follow, with its digest.
    pub fn next_line(&self, event: &Event) -> Result<(Digest, Vec<u8>)> {
        let mut line = serde_json::to_value(event)?;
        line["schema"] = SCHEMA.into();
        line["previous"] = serde_json::to_value(self.head())?;
        let digest = json::digest(&line)?;
        line["digest"] = digest.to_string().into();
        Ok((digest, format!("{line}\n").into_bytes()))
    }
}

/// Parses a line and checks its digest. The digest is of the canonical JSON, so it covers unknown fields but not line
/// endings.
fn parse_line(text: &str, head: Option<Digest>) -> Result<(Digest, Event), (Status, String)> {
    let failed = |message: String| (Status::Failed, message);
    let malformed = |error: serde_json::Error| failed(format!("the line is malformed: {error}"));
    let mut line: serde_json::Map<String, Value> = serde_json::from_str(text).map_err(malformed)?;
    let stated = line.remove("digest");
    let digest = json::digest(&line).map_err(|error| failed(error.to_string()))?;
    if stated != Some(digest.to_string().into()) {
        return Err(failed("the line was edited: its digest is not that of its contents".into()));
    }
    let line = Value::Object(line);
    if line["schema"] != SCHEMA {
        return Err((
            Status::Unverified,
            format!("the line has the format {}, which needs a later programgen", line["schema"]),
        ));
    }
    if Option::<Digest>::deserialize(&line["previous"]).map_err(malformed)? != head {
        return Err(failed(
            "the line does not follow the one before it: lines were removed, added or reordered".into(),
        ));
    }
    Ok((digest, Event::deserialize(&line).map_err(malformed)?))
}

pub struct Folder(pub PathBuf);

/// The right to append. Other writers wait until it drops.
pub struct Writer<'a> {
    folder: &'a Folder,
    log: Vec<u8>,
    pub history: History,
    _lock: File,
}

impl Folder {
    pub fn read(&self) -> Result<History> {
        ensure!(self.0.join(LOG).exists(), "{} is not a cohort: it has no {LOG}", self.0.display());
        Ok(History::parse(&files::read(&self.0.join(LOG))?))
    }

    /// Reads a stored document, and checks its digest.
    pub fn document(&self, digest: Digest) -> Result<Vec<u8>> {
        let bytes = files::read(&self.document_path(digest))?;
        ensure!(Digest::of(&bytes) == digest, "{DOCUMENTS}/{}.json was edited", digest.hex());
        Ok(bytes)
    }

    fn document_path(&self, digest: Digest) -> PathBuf {
        self.0.join(DOCUMENTS).join(format!("{}.json", digest.hex()))
    }

    /// Makes the cohort if there is none. The log is read under the lock, so no other writer's line is lost.
    pub fn writer(&self) -> Result<Writer<'_>> {
        let shown = self.0.display();
        let is_ours = |name: &str| [LOG, DOCUMENTS].contains(&name) || name.starts_with('.');
        let mut names = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let is_free = names.all(|name| is_ours(&name.to_string_lossy()));
        ensure!(
            is_free || self.0.join(LOG).exists(),
            "{shown} holds other files and no {LOG}; name a cohort, or a new folder"
        );
        let lock = || {
            fs::create_dir_all(self.0.join(DOCUMENTS))?;
            let lock = File::options().create(true).append(true).open(self.0.join(LOCK))?;
            lock.lock().map(|()| lock)
        };
        let lock = lock().with_context(|| format!("can't lock the cohort {shown}"))?;
        let log = if self.0.join(LOG).exists() { files::read(&self.0.join(LOG))? } else { Vec::new() };
        Ok(Writer { folder: self, history: History::parse(&log), log, _lock: lock })
    }
}

impl Writer<'_> {
    /// Appends an event and returns the new head. The log is replaced last and whole, so a crash leaves a valid cohort.
    pub fn append(self, event: &Event, documents: &[Vec<u8>]) -> Result<Digest> {
        for document in documents {
            put(&self.folder.document_path(Digest::of(document)), document)?;
        }
        let (head, line) = self.history.next_line(event)?;
        let mut log = unicode(&self.log).context(LOG)?.into_owned().into_bytes();
        log.extend(log.last().is_some_and(|byte| *byte != b'\n').then_some(b'\n'));
        log.extend(line);
        put(&self.folder.0.join(LOG), &log).map(|()| head)
    }
}

/// Replaces a file atomically, and flushes it to the disk.
fn put(path: &Path, bytes: &[u8]) -> Result<()> {
    let put = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(folder)?.sync_all()
    };
    put().with_context(|| format!("can't write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use programgen_test_support::proptest::prelude::*;
    use programgen_test_support::proptest::test_runner::RngSeed;

    use super::*;

    const FORMAT_1: &[u8] = include_bytes!("../../../../tests/cohort/format-1/cohort.jsonl");

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_changed_byte_changes_an_event_unnoticed(position in 0..FORMAT_1.len(), byte: u8) {
            let mut log = FORMAT_1.to_vec();
            log[position] = byte;
            let (changed, whole) = (History::parse(&log), History::parse(FORMAT_1));
            prop_assert!(changed.broken.is_some() || changed.head() == whole.head());
            prop_assert!(changed.lines.iter().zip(&whole.lines).all(|(one, other)| one.event == other.event));
        }
    }

    #[test]
    fn a_field_of_a_later_release_is_bound_and_a_later_format_is_unverified() {
        let with = |key: &str, value: &str| {
            let mut line: Value =
                serde_json::from_slice(FORMAT_1.split(|byte| *byte == b'\n').next().unwrap()).unwrap();
            line.as_object_mut().unwrap().remove("digest");
            line[key] = value.into();
            line["digest"] = json::digest(&line).unwrap().to_string().into();
            History::parse(line.to_string().as_bytes())
        };
        assert_eq!(with("note", "new").lines.len(), 1);
        assert_eq!(with("schema", "programgen.cohort/2").broken.unwrap().status, Status::Unverified);
    }
}
