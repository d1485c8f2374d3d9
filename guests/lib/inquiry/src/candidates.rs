//! Picks, from all that a solution wrote, the files that the grader is most likely to read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use programgen_model::language::Language;
use programgen_sdk::plan::File;
use programgen_sdk::trials::{Change, FinishedTrial, Footprint, PathChange};
use programgen_sdk::{Kind, Outcome, Subject, paths};

use crate::{Given, paths_named_in};

const SYSTEM: [&str; 17] = [
    "bin",
    "boot",
    "dev",
    "etc",
    "lib",
    "lib64",
    "logs/agent",
    "proc",
    "run",
    "sbin",
    "sys",
    "usr",
    "var/cache",
    "var/lib",
    "var/log",
    "var/run",
    "var/spool",
];
const CACHES: [&str; 16] = [
    ".cache",
    ".cargo",
    ".git",
    ".gradle",
    ".m2",
    ".mypy_cache",
    ".npm",
    ".pytest_cache",
    ".rustup",
    ".venv",
    "CMakeFiles",
    "__pycache__",
    "dist-packages",
    "node_modules",
    "site-packages",
    "venv",
];
/// Of many like files in one folder, a few stand for all.
const MAX_ALIKE: usize = 2;

/// A file that the solution added or changed.
#[derive(Clone, Debug)]
pub struct Written {
    /// The step that wrote it, counted from 0.
    pub step: usize,
    /// With no `/` in front.
    pub path: String,
    pub size: u64,
    pub digest: String,
    /// The file as the solution left it.
    pub copy: File,
    /// The tree that has the file as the solution found it. `None` if the solution made it.
    pub found_in: Option<String>,
    pub is_in_instruction: bool,
    pub is_in_grader: bool,
    /// Whether gold, a run of its own, left the same bytes there.
    pub is_repeatable: bool,
}

/// Whether package managers and tools keep their own files at this path.
pub fn is_installed_or_cached(path: &str) -> bool {
    SYSTEM.iter().any(|folder| paths::below(folder, path).is_some()) || is_in_cache(path)
}

fn is_in_cache(path: &str) -> bool {
    path.split('/').any(|name| CACHES.contains(&name) || name.ends_with(".egg-info"))
}

/// The likeliest first. `footprints` has each step's.
pub(crate) fn ranked(
    subject: &Subject,
    given: &Given,
    footprints: &[Footprint],
    gold: &FinishedTrial,
) -> Outcome<Vec<Written>> {
    let (grader, solution) = (given.grader_texts()?, given.solution_texts()?);
    let grader_words = words(&grader);
    let scripts = grader.iter().chain(&solution).map(|(_, text)| text).chain([&given.instruction]);
    let spelled_out: BTreeSet<String> = scripts.flat_map(|text| paths_named_in(text)).map(|it| it.spelled).collect();
    let is_wanted = |path: &str| match subject.kind {
        Kind::Nl2repo => !is_installed_or_cached(path) && Language::of(path).is_some_and(|it| it.is_source(path)),
        _ => !is_installed_or_cached(path) || spelled_out.contains(&format!("/{path}")),
    };

    let mut written = Vec::new();
    for (step, footprint) in footprints.iter().enumerate() {
        let in_gold = gold.trial.steps.get(step).and_then(|step| gold.footprint_of(step, subject).ok());
        let all = footprint.changes.iter().map(|it| it.path.as_str()).filter(|_| subject.kind == Kind::Nl2repo);
        let bundles = programgen_bundles::bundles(all);
        let wanted = footprint.changes.iter().filter(|it| is_wanted(&it.path) && !bundles.contains(it.path.as_str()));
        for PathChange { path, change, now } in wanted {
            // A plan can't place a file whose bytes were not kept, or one with a set-ID bit.
            let Some(now) = now.as_ref().filter(|now| now.digest.is_some() && now.mode <= 0o777) else { continue };
            let earlier = footprints[..step].iter().rfind(|earlier| earlier.tree.is_file(path));
            let (found, found_in) = earlier.map_or((&given.files, given.tree_name), |it| (&it.tree, it.tree_name()));
            let before = found.stat(path).ok().filter(|entry| entry.is_file() && *change == Change::Changed);
            if before.as_ref().is_some_and(|before| before.digest == now.digest) {
                continue;
            }
            let name = paths::file_name(path);
            let is_imported =
                Language::of(path).is_some() && name.split('.').next().is_some_and(|it| grader_words.contains(it));
            written.push(Written {
                step,
                path: path.clone(),
                size: now.size,
                digest: now.digest.clone().unwrap_or_default(),
                copy: footprint.copy(path)?,
                found_in: before.map(|_| found_in.into()),
                is_in_instruction: given.names(path),
                is_in_grader: grader_words.contains(name) || is_imported,
                is_repeatable: in_gold
                    .as_ref()
                    .and_then(|it| it.tree.stat(path).ok())
                    .is_some_and(|it| it.digest == now.digest),
            });
        }
    }
    written.sort_by_key(|file| {
        let code_bytes = if Language::of(&file.path).is_some() { file.size } else { 0 };
        let mentions = 2 * u8::from(file.is_in_instruction) + u8::from(file.is_in_grader);
        // A library's tests reach most of its modules without naming them.
        let mentions = if subject.kind == Kind::Nl2repo { 0 } else { mentions };
        (Reverse(mentions), paths::below(given.workdir(), &file.path).is_none(), Reverse(code_bytes))
    });
    Ok(few_of_each_sort(written))
}

/// Moves all but the first few like files to the end.
fn few_of_each_sort(written: Vec<Written>) -> Vec<Written> {
    let mut counts = BTreeMap::<_, usize>::new();
    let (mut first, rest): (Vec<_>, Vec<_>) = written.into_iter().partition(|file| {
        let extension = paths::file_name(&file.path).rsplit_once('.').map(|(_, end)| end.to_owned());
        let count = counts.entry((file.step, paths::parent(&file.path).to_owned(), extension)).or_default();
        *count += 1;
        *count <= MAX_ALIKE || Language::of(&file.path).is_some()
    });
    first.extend(rest);
    first.sort_by_key(|file| !(file.is_in_instruction || file.is_in_grader || Language::of(&file.path).is_some()));
    first
}

fn words(texts: &[(String, String)]) -> BTreeSet<&str> {
    let is_break = |letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter);
    let whole = texts.iter().flat_map(|(_, text)| text.split(is_break));
    whole.flat_map(|word| [word, word.split('.').next().unwrap_or_default()]).collect()
}
