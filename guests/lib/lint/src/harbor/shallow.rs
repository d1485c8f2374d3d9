//! Outputs of which only the existence or the length is checked.

use std::collections::BTreeSet;

use programgen_pytest::Module;
use programgen_sdk::{Report, Tree, paths};

use super::files::Files;
use super::risk::{Risk, Scan};
use crate::{Assertion, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// Only the existence or the length of an output is checked.
    ///
    /// Any text of the right size passes. The rule reports a Harbor task whose tests check nothing else, and a data
    /// file that the instruction asks for and that no test looks into. A test for a file's existence is fine beside one
    /// that reads the file.
    ///
    /// ### Example
    /// The instruction asks for `report.csv`, and the only line that names it is `assert Path("report.csv").exists()`.
    ///
    /// ### Fix
    /// Read the file, and compare its content with what the instruction asks for.
    #[rule(id = "only_existence_checked")]
    const ONLY_EXISTENCE_CHECKED: Rule;
}

/// Files of other kinds, such as programs and configuration, are often checked by what they make happen.
const DATA: [&str; 14] =
    ["csv", "html", "jpg", "json", "jsonl", "log", "md", "npy", "out", "pdf", "png", "svg", "tsv", "txt"];
const MAX_FILES: usize = 10;
const MAX_CANDIDATES: usize = 200;

/// `assertions` has all that can fail the task, if that is known. `other_code` is the rest of the grader.
pub fn check(
    task: &Tree,
    instructions: &[&str],
    modules: &[&Module],
    assertions: Option<&[Assertion]>,
    other_code: &str,
    report: &mut Report,
) {
    let files = Files::of(modules);
    let is_shallow = |found: &Assertion| {
        let mut measured = files.measured.iter().filter(|(_, place)| place.contains(&found.place));
        found.claim.is(Kind::FileExists) || measured.any(|(path, _)| !files.is_used(path))
    };
    if let Some(all @ [first, ..]) = assertions
        && all.len() <= MAX_CANDIDATES
        && all.iter().all(is_shallow)
        && modules.iter().all(|module| Scan::whole(module).risk < Risk::Any)
    {
        let finding = ONLY_EXISTENCE_CHECKED.warning("the tests check only that files exist, or how long they are");
        return report.add(finding.in_file(first.place.path()).at_line(first.place.line()));
    }

    let mut seen = BTreeSet::new();
    let is_data = |path: &str| path.rsplit_once('.').is_some_and(|(_, extension)| DATA.contains(&extension));
    let measured = files.measured.iter().filter(|(path, _)| is_data(path) && seen.insert(paths::file_name(path)));
    let mut unread: Vec<_> = measured.take(MAX_CANDIDATES).filter(|(path, _)| !files.is_used(path)).collect();
    if unread.is_empty() {
        return;
    }
    let told: String = instructions.iter().filter_map(|path| task.text(path).ok()).collect();
    let given = task.walk("environment").unwrap_or_default();
    let dockerfile = task.text("environment/Dockerfile").unwrap_or_default();
    unread.retain(|(path, _)| {
        let name = paths::file_name(path);
        let is_given = dockerfile.contains(name) || given.iter().any(|entry| entry.name() == name);
        told.contains(name) && !is_given && !other_code.contains(name)
    });
    for (path, place) in unread.into_iter().take(MAX_FILES) {
        let finding = ONLY_EXISTENCE_CHECKED.warning(format!("only the existence or the length of {path} is checked"));
        report.add(finding.in_file(place.path()).at_line(place.line()));
    }
}
