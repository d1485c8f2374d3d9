//! The tool that summarises raw files for a record. A figure that can't be read stays absent, and the answer says why.

use programgen_generation::Retained;
use programgen_record::Record;
use programgen_record::nl2repo::{Denominator, Derived, FileRole, GRADER_SETTINGS, Metrics};
use programgen_reports::TestOutcome;
use programgen_sdk::{Outcome, Stop};
use programgen_tools::Open;

use crate::raw::{self, Enumeration, TestRun};
use crate::source::{SourceLines, main_language};

/// Takes a record whose roles are filled in, and the trees `task` and `generation`.
pub fn derive(open: Open, record: Record) -> Outcome<Derived> {
    let task = open("task")?;
    let generation = open("generation")?;
    let threshold = record.hard_min_source_lines();
    let mut measured = record.nl2repo.unwrap_or_default();
    if measured.language.is_empty() {
        measured.language = main_language(&task).map(|language| language.to_string()).unwrap_or_default();
    }
    let read = |role: FileRole| -> Outcome<Retained> {
        let path = measured.role(role).ok_or_else(|| Stop::unverified(format!("there is no {role} file")))?;
        Ok(Retained { path: path.to_owned(), bytes: generation.read(path)? })
    };
    let mut gaps = Vec::new();

    let run = or_gap(&mut gaps, read(FileRole::Measurement).and_then(|file| TestRun::parse(&file)));
    let unloaded = run.iter().flat_map(|run| run.report.collection_errors()).take(5);
    gaps.extend(unloaded.map(|case| format!("{} did not load: {}", case.id, case.message)));
    let named = run.as_ref().filter(|run| run.names_all());
    let denominator = named.map(|run| {
        let enumeration =
            or_gap(&mut gaps, read(FileRole::Enumeration).and_then(|file| Enumeration::parse(&file, run)));
        // Only a grader that `import` wrote reads the list.
        let failures = run.failures().filter(|_| task.is_file(GRADER_SETTINGS)).cloned().collect();
        Denominator {
            tests: enumeration.unwrap_or_else(|| Enumeration::of(run)).scored(run, &failures).into_iter().collect(),
            reference_failures: failures.into_iter().collect(),
            reference_skips: run.ids_with(TestOutcome::Skipped).cloned().collect(),
        }
    });
    let unknown = || Stop::unverified(format!("the language `{}` can't be read", measured.language));
    let lines = measured.known_language().ok_or_else(unknown).and_then(|language| SourceLines::of(&task, language));
    let lines = or_gap(&mut gaps, lines);
    let coverage = or_gap(&mut gaps, read(FileRole::Coverage).and_then(|file| raw::coverage(&file)));
    let test_seconds = or_gap(&mut gaps, read(FileRole::Timing).and_then(|file| raw::seconds(&file)));

    measured.metrics = Metrics {
        tests: run.as_ref().map(TestRun::metrics),
        coverage: lines.as_ref().zip(coverage).map(|(lines, report)| lines.coverage(&report).metrics),
        source_lines: lines.as_ref().map(SourceLines::total),
        test_seconds,
    };
    measured.hard_pool = measured.metrics.source_lines.map(|lines| lines >= threshold);
    measured.reference_skips = run.iter().flat_map(|run| run.ids_with(TestOutcome::Skipped)).cloned().collect();
    Ok(Derived { measured, denominator, gaps })
}

fn or_gap<T>(gaps: &mut Vec<String>, outcome: Outcome<T>) -> Option<T> {
    outcome.map_err(|stop| gaps.push(stop.to_string())).ok()
}
