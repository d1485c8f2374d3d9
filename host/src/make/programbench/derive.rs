//! The second stage of `record` derives the record's ProgramBench part from the retained files. It runs nothing.

use std::collections::BTreeMap;

use anyhow::Result;
use programgen_evidence::json;
use programgen_record::programbench::{
    EXECUTABLE, Measured, REFERENCE_FOLDER, RecordedControl, RecordedRun, Reference,
};
use programgen_tree::{Tree, paths};

use super::{ARCHIVE_ENDING, ARCHIVE_FOLDER, CATEGORIES, NO_REPORT_ENDING, RUNS_FOLDER};

/// Describes the files that `retained` has under `generation/`. A part whose files are missing stays absent.
///
/// The archives' digests are left out, since only the caller knows which archives were run.
pub fn derive(retained: &Tree) -> Result<Measured> {
    let runs = RecordedControl::ALL.iter().filter_map(|control| Some((*control, run(retained, *control)?)));
    Ok(Measured {
        reference: reference(retained),
        runs: runs.collect(),
        categories: if retained.is_file(CATEGORIES) { json::read(retained, CATEGORIES)? } else { BTreeMap::new() },
        ..Measured::default()
    })
}

/// The digest of each branch's archive in a task.
pub(super) fn archives(task: &Tree) -> BTreeMap<String, String> {
    let archives = files(task, ARCHIVE_FOLDER).filter(|(name, _)| !name.contains('/'));
    archives.filter_map(|(name, digest)| Some((name.strip_suffix(ARCHIVE_ENDING)?.to_owned(), digest))).collect()
}

fn reference(retained: &Tree) -> Option<Reference> {
    let mut companions: BTreeMap<_, _> =
        files(retained, REFERENCE_FOLDER).map(|(name, digest)| (name.into(), digest)).collect();
    Some(Reference { digest: companions.remove(EXECUTABLE)?, companions })
}

fn run(retained: &Tree, control: RecordedControl) -> Option<RecordedRun> {
    let folder = format!("{RUNS_FOLDER}/{control}");
    let mut run = RecordedRun {
        log: Some(format!("{folder}.log")).filter(|log| retained.is_file(log)),
        ..RecordedRun::default()
    };
    for (name, _) in files(retained, &folder).filter(|(name, _)| !name.contains('/')) {
        if let Some(branch) = name.strip_suffix(".xml") {
            run.reports.insert(branch.into(), Some(control.report_path(branch)));
        } else if let Some(branch) = name.strip_suffix(NO_REPORT_ENDING) {
            run.reports.entry(branch.into()).or_default();
        }
    }
    (!run.reports.is_empty()).then_some(run)
}

/// Each file below a folder, by its path from there, with its digest.
fn files<'a>(tree: &'a Tree, folder: &'a str) -> impl Iterator<Item = (&'a str, String)> {
    tree.below(folder, None).filter_map(move |entry| {
        Some((paths::below(folder, &entry.path)?, tree.stat(&entry.path, true).ok()?.digest?.to_string()))
    })
}
