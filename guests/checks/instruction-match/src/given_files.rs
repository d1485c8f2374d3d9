//! Reads the agent's files from which it could learn what the instruction leaves out.
//!
//! The evidence keeps each file of the image that is read. So a copy in the task is read instead where there is one, and
//! the rest have a small budget.

use std::collections::BTreeMap;

use programgen_inquiry::{Given, User, is_installed_or_cached};
use programgen_sdk::{Entry, FileError, Tree, paths, text};

const MAX_INDEX_ENTRIES: usize = 500_000;
const MAX_FILES: usize = 300;
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_BYTES: u64 = 2 << 20;
/// Outside the workspace, only files this near the root are likely to be the task's own.
const MAX_STRAY_DEPTH: usize = 3;

const DOCUMENTS: &[&str] = &["adoc", "md", "rst", "txt"];
const TABLES: &[&str] = &["csv", "dat", "db", "fasta", "jsonl", "log", "ndjson", "parquet", "sqlite", "tsv"];
/// No word can be found in these by a search.
const OPAQUE: &[&str] = &[
    "7z",
    "bin",
    "bz2",
    "ckpt",
    "docx",
    "gif",
    "gz",
    "h5",
    "jpeg",
    "jpg",
    "mp3",
    "mp4",
    "npy",
    "npz",
    "onnx",
    "pdf",
    "png",
    "pt",
    "pth",
    "safetensors",
    "tar",
    "tgz",
    "wav",
    "xlsx",
    "xz",
    "zip",
];

/// A text in lower case.
pub struct GivenFile {
    pub path: String,
    pub text: String,
}

#[derive(Default)]
pub struct GivenFiles {
    pub read: Vec<GivenFile>,
    /// The files that may say something, but were too many, too large or not text.
    pub unread: Vec<String>,
}

pub fn extension(path: &str) -> &str {
    paths::file_name(path).rsplit_once('.').map_or("", |(_, end)| end)
}

pub fn is_document(path: &str) -> bool {
    DOCUMENTS.contains(&extension(path)) || paths::file_name(path).starts_with("README")
}

pub fn is_table(path: &str) -> bool {
    TABLES.contains(&extension(path))
}

pub fn is_opaque(path: &str) -> bool {
    OPAQUE.contains(&extension(path))
}

impl GivenFiles {
    pub fn read(task: &Tree, given: &Given) -> Self {
        let mut files = Self::default();
        if files.fill(task, given).is_err() {
            files.unread.push(given.workdir().into());
        }
        files
    }

    fn fill(&mut self, task: &Tree, given: &Given) -> Result<(), FileError> {
        let own = task.walk(&given.plan.environment.folder)?.into_iter().filter(|entry| entry.size > 0);
        let copies: BTreeMap<_, _> = own.filter_map(|entry| Some((entry.digest?, entry.path))).collect();
        let copy_of = |entry: &Entry| copies.get(entry.digest.as_ref()?);
        let named = named_places(given);
        let is_named = |path: &str| named.iter().any(|place| paths::below(place, path).is_some());
        let users = User::all(&(given.image.clone(), given.files.clone())).unwrap_or_default();

        let mut candidates = Vec::new();
        let (mut after, mut seen) = (None::<String>, 0);
        while seen < MAX_INDEX_ENTRIES {
            let page = given.files.page("", after.as_deref())?;
            let Some(last) = page.last() else { break };
            (after, seen) = (Some(last.path.clone()), seen + page.len());
            candidates.extend(page.into_iter().filter(|entry| {
                entry.is_file()
                    && entry.size > 0
                    && (copy_of(entry).is_some() || is_in_view(given, &named, &entry.path))
            }));
        }
        candidates.sort_by_key(|it| (!named.contains(&it.path), !is_document(&it.path), !is_named(&it.path), it.size));

        let mut bytes = 0;
        for entry in candidates {
            // A table's start has its columns.
            let fits = entry.size <= MAX_FILE_BYTES || (is_table(&entry.path) && copy_of(&entry).is_some());
            let length = entry.size.min(MAX_FILE_BYTES);
            if !fits || is_opaque(&entry.path) || bytes + length > MAX_BYTES || self.read.len() == MAX_FILES {
                self.unread.push(entry.path);
            } else if users.is_empty() || users.iter().any(|user| user.can_read(&given.files, &entry.path)) {
                bytes += length;
                let (tree, path) = copy_of(&entry).map_or((&given.files, &entry.path), |copy| (task, copy));
                match tree.read_at(path, 0, length as usize) {
                    Ok(start) => {
                        self.read.push(GivenFile { path: entry.path, text: text::decode(&start).to_lowercase() })
                    }
                    Err(_) => self.unread.push(entry.path),
                }
            }
        }
        Ok(())
    }
}

/// The files and folders of the image that the instruction names. A folder such as `/usr` is too wide to count.
fn named_places(given: &Given) -> Vec<String> {
    let entries = given.named.iter().filter_map(|named| given.files.stat(&given.locate(&named.spelled)?).ok());
    let is_too_wide = |path: &str| path.is_empty() || (is_installed_or_cached(path) && !path.contains('/'));
    entries.map(|entry| entry.path).filter(|path| !is_too_wide(path)).collect()
}

fn is_in_view(given: &Given, named: &[String], path: &str) -> bool {
    let workdir = Some(given.workdir()).filter(|workdir| !workdir.is_empty());
    let mut places = named.iter().map(String::as_str).chain(workdir);
    let is_stray = path.split('/').count() <= MAX_STRAY_DEPTH && !path.starts_with('.') && !path.contains("/.");
    // The `_` keeps a project's own `lib` or `bin` from passing for the system's.
    places.any(|place| paths::below(place, path).is_some_and(|rest| !is_installed_or_cached(&format!("_/{rest}"))))
        || (is_stray && !is_installed_or_cached(path))
}
