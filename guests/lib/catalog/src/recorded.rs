//! The runs that the generation record keeps.

use std::collections::BTreeMap;

use programgen_record::Record;
use programgen_record::programbench::{EXECUTABLE, LIBRARY_FOLDER};
use programgen_sdk::plan::{File, Piece, REFERENCE_TREE};
use programgen_sdk::{FileError, Outcome, Stop, Tree, paths};

use crate::{BranchRecount, Catalog, Measured, RecordedControl, Recount, Suite, TestId, TestOutcome};

const HOW_TO_RECORD: &str = "run `programgen record`, or pass a record with --generation";

/// The generation record, if there is one. The `generation-record` check is the one that fails a malformed record.
pub fn record(generation: &Tree) -> Outcome<Option<Record>> {
    match generation.json(programgen_record::FILE) {
        Err(FileError::NotFound(_)) => Ok(None),
        other => Ok(Some(other?)),
    }
}

/// The record's ProgramBench part, if there is a record and it has one.
pub fn measured(generation: &Tree) -> Outcome<Option<Measured>> {
    Ok(record(generation)?.and_then(|record| record.programbench))
}

/// A record's runs, each of which may be absent.
pub struct Runs<'a> {
    catalog: &'a Catalog,
    generation: Tree,
    measured: Measured,
    digests: BTreeMap<String, String>,
}

impl<'a> Runs<'a> {
    /// Stops as unverified if there is no record, or if an archive has changed since the runs.
    pub fn open(suite: &'a Suite, generation: &Tree) -> Outcome<Self> {
        let Some(Record { programbench: Some(measured), files: digests, .. }) = record(generation)? else {
            return Err(Stop::unverified(format!("the task has no recorded runs; {HOW_TO_RECORD}")));
        };
        for branch in suite.catalog.active_branches() {
            let path = suite.form.archive_path(&branch.name);
            if let Ok(archives) = suite.archives() {
                unchanged(archives, &path, measured.archives.get(&branch.name))?;
            }
        }
        Ok(Self { catalog: &suite.catalog, generation: generation.clone(), measured, digests })
    }

    pub fn recount(&self, control: RecordedControl) -> Outcome<Recount<'a>> {
        let absent = |what: String| Stop::unverified(format!("the record has no {what}; {HOW_TO_RECORD}"));
        let run = self.measured.runs.get(&control).ok_or_else(|| absent(format!("{control} run")))?;
        Recount::of(self.catalog, |branch| match run.reports.get(&branch.name) {
            Some(Some(path)) => {
                unchanged(&self.generation, path, self.digests.get(path))?;
                Ok(BranchRecount::of_report(branch, path, &self.generation.text(path)?))
            }
            None if branch.active_count() > 0 => Err(absent(format!("{control} run of the branch `{}`", branch.name))),
            _ => Ok(BranchRecount::without_report(branch)),
        })
    }
}

fn unchanged(tree: &Tree, path: &str, recorded: Option<&String>) -> Outcome<()> {
    match (tree.stat(path).ok().and_then(|entry| entry.digest), recorded) {
        (Some(actual), Some(recorded)) if !actual.eq_ignore_ascii_case(recorded) => {
            Err(Stop::unverified(format!("{path} changed after the runs were recorded; {HOW_TO_RECORD}")))
        }
        _ => Ok(()),
    }
}

/// The recorded gold, rerun and dummy runs, recounted against today's catalog.
pub struct Recorded<'a> {
    pub gold: Recount<'a>,
    pub rerun: Recount<'a>,
    pub dummy: Recount<'a>,
}

/// What became of one active test in the three runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Validation<'a> {
    pub test: TestId<'a>,
    pub gold: TestOutcome,
    pub rerun: TestOutcome,
    pub dummy: TestOutcome,
}

impl Validation<'_> {
    pub fn is_validated(&self) -> bool {
        self.gold.passed() && self.rerun.passed() && !self.dummy.passed()
    }
}

impl<'a> Recorded<'a> {
    /// Stops as unverified if any part is absent, or if an archive has changed since the runs.
    pub fn load(suite: &'a Suite, generation: &Tree) -> Outcome<Self> {
        let runs = Runs::open(suite, generation)?;
        let [gold, rerun, dummy] = [RecordedControl::Gold, RecordedControl::Rerun, RecordedControl::Dummy]
            .map(|control| runs.recount(control));
        Ok(Self { gold: gold?, rerun: rerun?, dummy: dummy? })
    }

    /// Every active test, in the order of [`Catalog::active`].
    pub fn tests(&self) -> impl Iterator<Item = Validation<'a>> {
        let runs = self.gold.tests().zip(self.rerun.tests()).zip(self.dummy.tests());
        runs.map(|(((test, gold), (_, rerun)), (_, dummy))| Validation { test, gold, rerun, dummy })
    }

    /// The active tests that passed gold and rerun, and did not pass dummy.
    pub fn validated(&self) -> impl Iterator<Item = TestId<'a>> {
        self.tests().filter(Validation::is_validated).map(|validation| validation.test)
    }
}

/// Copies of the files that the recorded reference needs beside it, each at its own relative path.
pub fn companion_files(generation: &Tree) -> Outcome<Vec<File>> {
    let reference = measured(generation)?.and_then(|measured| measured.reference).unwrap_or_default();
    let names = reference.companions.keys().filter(|name| *name != EXECUTABLE);
    let copy = |name: &String| {
        let mut file = File::copy(name, REFERENCE_TREE, name).executable();
        // The hash guard would delete an exact copy of a private library, and the loader ignores an extra byte.
        file.content.extend(paths::below(LIBRARY_FOLDER, name).map(|_| Piece::Bytes("\n".into())));
        file
    };
    Ok(names.map(copy).collect())
}
