//! The generation record and its retained files, as a check reads them.
//!
//! What is missing leaves a check unverified. What is malformed or was edited fails it, under one of the [`RULES`].

#[cfg(not(target_family = "wasm"))]
pub mod testing;

use programgen_model::language::Language;
use programgen_model::task::is_importable_nl2repobench;
use programgen_record::nl2repo::{self, FileRole};
use programgen_record::{FILE, Record, SCHEMA};
use programgen_sdk::{FileError, Finding, Kind, Outcome, Stop, Subject, Tree, text};
use serde::de::DeserializeOwned;

/// A record, with the folder that contains its files.
pub struct Generation {
    pub record: Record,
    pub tree: Tree,
}

/// A retained file whose digest is the recorded one.
pub struct Retained {
    pub path: String,
    pub bytes: Vec<u8>,
}

/// Stops on a folder of NL2RepoBench itself, which has neither a solution nor tests.
pub fn require_imported(subject: &Subject) -> Outcome<()> {
    let task = subject.task()?;
    if subject.kind == Kind::Nl2repo && is_importable_nl2repobench(|path| task.is_file(path)) {
        return Err(Stop::unverified(
            "an NL2RepoBench folder holds no solution and no tests; make a task from its start.md and the \
             repository with `programgen import nl2repo`",
        ));
    }
    Ok(())
}

fn malformed(message: String) -> Finding {
    RECORD_MALFORMED.error(message).in_file(FILE)
}

impl Generation {
    pub fn load(subject: &Subject) -> Outcome<Self> {
        require_imported(subject)?;
        Self::optional(subject)?
            .ok_or_else(|| Stop::unverified(format!("{FILE} is missing; write it with `programgen record`")))
    }

    /// For checks that can go on without a record.
    pub fn optional(subject: &Subject) -> Outcome<Option<Self>> {
        let tree = subject.generation()?;
        let bytes = match tree.read(FILE) {
            Err(FileError::NotFound(_)) => return Ok(None),
            other => other?,
        };
        let source = text::unicode(&bytes)
            .map_err(|error| malformed(format!("{FILE} is not valid UTF-8; save it as UTF-8")).at_line(error.line))?;
        let record = parse(&source)?;
        if record.kind != subject.kind && subject.kind != Kind::Harbor {
            let message = format!("{FILE} records a task of kind {}, but this one is {}", record.kind, subject.kind);
            return Err(malformed(message).into());
        }
        Ok(Some(Self { record, tree }))
    }

    /// Checks a retained file against its recorded digest, without reading it.
    pub fn confirm(&self, path: &str) -> Outcome<()> {
        let Some(recorded) = self.record.files.get(path) else {
            return Err(Stop::unverified(format!("{FILE} holds no digest for {path}; run `programgen record` again")));
        };
        let entry = self.tree.stat(path).map_err(|error| match error {
            FileError::NotFound(_) => Stop::unverified(format!("{path} is missing, though {FILE} lists it")),
            other => other.into(),
        })?;
        match entry.digest {
            Some(actual) if actual.eq_ignore_ascii_case(recorded) => Ok(()),
            Some(actual) => {
                let message =
                    format!("{path} changed after it was recorded: {FILE} has {recorded}, the file is {actual}");
                Err(RETAINED_FILE_CHANGED.error(message).in_file(path).into())
            }
            None => Err(Stop::unverified(format!("{path} is not a readable file"))),
        }
    }

    /// A retained file, by its path, which starts with `generation/`.
    pub fn read(&self, path: &str) -> Outcome<Retained> {
        self.confirm(path)?;
        Ok(Retained { path: path.to_owned(), bytes: self.tree.read(path)? })
    }

    pub fn nl2repo(&self) -> Outcome<&nl2repo::Measured> {
        let absent = || Stop::unverified(format!("{FILE} holds no measurement; run `programgen record`"));
        self.record.nl2repo.as_ref().ok_or_else(absent)
    }

    /// The task's language. An unknown language leaves the check unverified, with a reason that names it.
    pub fn language(&self) -> Outcome<Language> {
        let measured = self.nl2repo()?;
        measured.known_language().ok_or_else(|| match measured.language.trim() {
            "" => Stop::unverified(format!("{FILE} names no language")),
            name => Stop::unverified(format!("this check can't read the language `{name}`")),
        })
    }

    /// The retained file that plays a role.
    pub fn role(&self, role: FileRole) -> Outcome<Retained> {
        let absent = || Stop::unverified(format!("{FILE} retains no {role} file; run `programgen record`"));
        self.read(self.nl2repo()?.role(role).ok_or_else(absent)?)
    }
}

fn parse(source: &str) -> Outcome<Record> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        schema: String,
    }
    let invalid = |error: serde_json::Error| {
        malformed(format!("{FILE} is malformed: {error}")).at_line(u32::try_from(error.line()).unwrap_or(1).max(1))
    };
    let Versioned { schema } = serde_json::from_str(source).map_err(invalid)?;
    if schema != SCHEMA {
        return Err(Stop::unverified(format!("{FILE} has the schema `{schema}`; this version reads `{SCHEMA}`")));
    }
    Ok(serde_json::from_str(source).map_err(invalid)?)
}

impl Retained {
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        text::decode(&self.bytes)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Outcome<T> {
        serde_json::from_str(&self.text()).map_err(|error| {
            RECORD_MALFORMED.error(format!("{} is malformed: {error}", self.path)).in_file(&self.path).into()
        })
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The generation record, or a file that it retains, can't be read.
    ///
    /// The record is `generation.json`, with the files that it retains in `generation/`. Checks learn from it how the
    /// task was made and measured, and can compare nothing with a record that doesn't parse. A record is also malformed
    /// if it is for another kind of task, lists a file outside `generation/`, or gives a source that is not a hash.
    ///
    /// ### Example
    /// A merge left conflict markers in `generation.json`.
    ///
    /// ### Fix
    /// Restore the file, or measure the task again with `programgen record --force`.
    #[rule(id = "record_malformed")]
    pub const RECORD_MALFORMED: Rule;

    /// A file in `generation/` no longer has the digest that the record gives it.
    ///
    /// `programgen record` keeps its raw results there, and writes their digests to `generation.json`. A file that was
    /// edited afterwards is no evidence of what was measured.
    ///
    /// ### Example
    /// A formatter rewrote a JSON report in `generation/`.
    ///
    /// ### Fix
    /// Restore the file, or measure the task again with `programgen record --force`.
    #[rule(id = "retained_file_changed")]
    pub const RETAINED_FILE_CHANGED: Rule;
}
