//! The files of the repository that a task is made from.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_record::Source;
use programgen_tree::{Digest, paths};

use super::request::Request;
use super::toolchain::folder_named;
use crate::make::generation::{Checkout, is_left_out};
use crate::system::text::one_line;

/// The limit on the source's size, so that a check can still load the patches.
const MAX_SOURCE_BYTES: u64 = 64 << 20;

/// What tools leave in a working copy.
const LEFTOVERS: &[&str] = &[
    ".DS_Store",
    ".coverage",
    ".git",
    ".hg",
    ".mypy_cache",
    ".nox",
    ".nyc_output",
    ".pc",
    ".pytest_cache",
    ".ruff_cache",
    ".svn",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
];

/// Files that mark a virtual environment, or a build folder such as Cargo's `target`.
const GENERATED_MARKS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

pub const REGULAR: u32 = 0o100644;
pub const EXECUTABLE: u32 = 0o100755;
pub const LINK: u32 = 0o120000;

#[derive(Clone)]
pub struct File {
    /// Git's mode.
    pub mode: u32,
    pub bytes: Vec<u8>,
}

pub type Files = BTreeMap<String, File>;

pub struct Repository {
    pub files: Files,
    pub source: Source,
}

impl Repository {
    /// Reads the files that git would commit, or every file if there is no git. Leftovers, credentials and `--exclude`
    /// are left out.
    pub fn read(folder: &Path, request: &Request) -> Result<Self> {
        let import = &request.flags;
        let mut excluded: Vec<_> = import.exclude.iter().cloned().chain(path_inside(folder, &import.out)).collect();
        let is_test = |path: &str| match request.tests.as_slice() {
            [] => folder_named(path, &["test", "testdata", "tests"]).is_some(),
            named => is_below(named, path),
        };
        let checkout = Checkout::at(folder);
        let mut pending = checkout.as_ref().and_then(Checkout::files).unwrap_or_else(|| vec![PathBuf::new()]);
        let mut files = Files::new();
        let mut total = 0;
        while let Some(relative) = pending.pop() {
            let place = folder.join(&relative);
            let unreadable = || format!("can't read {}", place.display());
            let path = relative.to_string_lossy().trim_end_matches('/').to_owned();
            if path.split('/').any(is_leftover) || is_below(&excluded, &path) {
                continue;
            }
            ensure!(relative.to_str().is_some(), "the name of {path} is not UTF-8; rename it, or pass --exclude");
            let metadata = match place.symlink_metadata() {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                other => other.with_context(unreadable)?,
            };
            if metadata.is_dir() && !GENERATED_MARKS.iter().any(|mark| place.join(mark).exists()) {
                for child in fs::read_dir(&place).with_context(unreadable)? {
                    pending.push(relative.join(child.with_context(unreadable)?.file_name()));
                }
            } else if metadata.is_symlink() {
                let bytes = fs::read_link(&place).with_context(unreadable)?.as_os_str().as_bytes().to_vec();
                files.insert(path, File { mode: LINK, bytes });
            } else if metadata.is_file() {
                total += metadata.len();
                ensure!(
                    total <= MAX_SOURCE_BYTES,
                    "the source passes {} MiB at {path}; leave large files out with --exclude",
                    MAX_SOURCE_BYTES >> 20
                );
                let mode = if metadata.permissions().mode() & 0o100 == 0 { REGULAR } else { EXECUTABLE };
                let bytes = fs::read(&place).with_context(unreadable)?;
                if is_below(&import.include, &path) || !is_left_out(&path, &bytes, is_test(&path)) {
                    files.insert(path, File { mode, bytes });
                } else {
                    excluded.push(path);
                }
            }
        }
        let line = |(path, file): (&String, &File)| format!("{path}\0{:o}\0{}\n", file.mode, Digest::of(&file.bytes));
        let tree = Digest::of(files.iter().map(line).collect::<String>());
        let source = Source {
            repository: checkout.as_ref().and_then(Checkout::origin),
            commit: checkout.and_then(|checkout| clean_commit(&checkout, &excluded)),
            tree: Some(tree.to_string()),
        };
        Ok(Self { source, files })
    }
}

/// Returns `HEAD`, unless a file that goes into the task differs from that commit.
fn clean_commit(checkout: &Checkout, excluded: &[String]) -> Option<String> {
    let head = checkout.head()?;
    let Some(mut changes) = checkout.changes() else {
        tracing::warn!("git can't compare the source with its commit {head}, so no commit is recorded");
        return None;
    };
    changes.retain(|path| !path.split('/').any(is_leftover) && !is_below(excluded, path));
    if !changes.is_empty() {
        let changes = one_line(&programgen_model::text::some_of(&changes, 5));
        tracing::warn!("no commit is recorded, since the source differs from {head} in {changes}; commit that first");
    }
    changes.is_empty().then_some(head)
}

fn path_inside(folder: &Path, path: &Path) -> Option<String> {
    let inside = path.canonicalize().ok()?.strip_prefix(folder.canonicalize().ok()?).ok()?.to_str()?.to_owned();
    Some(inside).filter(|inside| !inside.is_empty())
}

pub fn is_below(roots: &[String], path: &str) -> bool {
    roots.iter().any(|root| paths::below(root, path).is_some())
}

fn is_leftover(name: &str) -> bool {
    LEFTOVERS.contains(&name) || name.ends_with(".pyc") || name.ends_with(".egg-info")
}

/// A file as text, if there is one.
pub fn text_of(files: &Files, path: &str) -> Option<String> {
    files.get(path).map(|file| programgen_model::text::decode(&file.bytes).into_owned())
}
