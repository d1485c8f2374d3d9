//! Finds a native program that is the solution's own build, or that has the strings and functions of its source.

use std::collections::BTreeSet;

use programgen_sdk::{Entry, FileError, text};

use crate::place::Place;
use crate::search::{CopyForm, Found};
use crate::secrets::{Secret, Secrets};
use crate::{files, nearby};

const BUDGET_BYTES: u64 = 4 << 20;
const ELF: &[u8] = b"\x7fELF";
/// The start of the note in which the linker puts a hash of the program. `strip` keeps it.
const BUILD_ID_NOTE: &[u8] = b"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0";
const BUILD_ID_BYTES: usize = 20;
const HEAD_BYTES: usize = 4096;

const SOURCE_ENDINGS: &str = "c cc cpp cxx go rs";
/// A compiler may build a shorter string into its instructions.
const MIN_STRING_BYTES: usize = 9;
/// Fewer strings and functions may be shared by chance.
const MIN_MARKS: usize = 3;

pub fn search(place: &Place, nearby: &[&Entry], secrets: &Secrets, found: Found) -> Result<(), FileError> {
    let loaded = || secrets.all.iter().enumerate().filter_map(|(index, it)| Some((index, it, it.bytes.as_deref()?)));
    let built = loaded().filter(|(_, secret, _)| secret.role.is_inferred());
    let builds: Vec<_> = built.filter_map(|(index, _, bytes)| Some((index, build_id(bytes)?))).collect();
    let sources = loaded().filter(|(_, secret, _)| files::is_one_of(SOURCE_ENDINGS, files::extension(&secret.name)));
    let sources: Vec<_> = sources.map(|(index, secret, bytes)| (index, secret, text::decode(bytes))).collect();
    if builds.is_empty() && sources.is_empty() {
        return Ok(());
    }
    let may_be_program = |entry: &&&Entry| match files::extension(&entry.path) {
        "" => entry.mode & 0o111 != 0 || files::is_set_aside(&entry.path),
        ending => files::is_one_of("bin elf o out so", ending),
    };
    for entry in nearby::few_within(BUDGET_BYTES, nearby.iter().filter(may_be_program)) {
        let bytes = place.read(&entry.path)?;
        if !bytes.starts_with(ELF) {
            continue;
        }
        for (index, _) in builds.iter().filter(|(_, id)| Some(*id) == build_id(&bytes)) {
            found(*index, &entry.path, CopyForm::SameBuild);
        }
        let program = String::from_utf8_lossy(&bytes);
        for (index, secret, source) in &sources {
            let marks = shared_marks(source, &program);
            if marks.len() >= MIN_MARKS && !has_starter_with(&marks, secret, place, nearby)? {
                // Strings don't show that the logic is the same, so the file's name must say so too.
                let form = if files::is_set_aside(&entry.path) { CopyForm::Compiled } else { CopyForm::Resembles };
                found(*index, &entry.path, form);
            }
        }
    }
    Ok(())
}

fn build_id(program: &[u8]) -> Option<&[u8]> {
    let notes = program.strip_prefix(ELF)?.windows(BUILD_ID_NOTE.len() + BUILD_ID_BYTES);
    notes.take(HEAD_BYTES).find_map(|note| note.strip_prefix(BUILD_ID_NOTE))
}

/// The source's strings, and those of its functions that are among the program's symbols. Empty if a string is missing.
fn shared_marks<'a>(source: &'a str, program: &str) -> BTreeSet<&'a str> {
    let lines = || files::code_lines(source).filter(|line| !line.trim_start().starts_with(['#', '*', '/']));
    let strings = lines().filter(|line| !line.contains("\\\"") && !line.contains("'\"'"));
    let strings = strings.flat_map(|line| line.split('"').skip(1).step_by(2));
    let starts = strings.filter_map(|string| string.split(['\\', '%', '{', '}']).next());
    let mut marks: BTreeSet<_> = starts.filter(|start| start.len() >= MIN_STRING_BYTES).collect();
    if !marks.iter().all(|string| program.contains(string)) {
        return BTreeSet::new();
    }
    let definitions = lines().filter(|line| line.starts_with(char::is_alphabetic) && !line.ends_with(';'));
    let functions = definitions.filter_map(|line| line.split_once('(')?.0.trim_end().rsplit([' ', '*']).next());
    marks.extend(functions.filter(|name| !["", "main"].contains(name) && program.contains(&format!("\0{name}\0"))));
    marks
}

/// Whether the program may as well be built from a source that the agent is given.
fn has_starter_with(
    marks: &BTreeSet<&str>,
    secret: &Secret,
    place: &Place,
    nearby: &[&Entry],
) -> Result<bool, FileError> {
    let is_alike = |entry: &&&Entry| files::extension(&entry.path) == files::extension(&secret.name);
    let (namesakes, rest): (Vec<_>, Vec<_>) = nearby.iter().filter(is_alike).partition(|it| it.name() == secret.name);
    for entry in nearby::few_within(nearby::MAX_FILE_BYTES, namesakes.into_iter().chain(rest)) {
        let starter = place.text(&entry.path)?;
        if marks.iter().all(|mark| starter.contains(mark)) {
            return Ok(true);
        }
    }
    Ok(false)
}
