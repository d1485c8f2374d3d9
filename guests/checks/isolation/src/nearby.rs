//! Chooses, from the index alone, the files that are worth reading. The evidence keeps each one that is read.

use std::collections::BTreeMap;

use programgen_sdk::{Entry, paths};

use crate::{archives, files};

/// The store of images need not keep a larger file.
pub const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FILES: usize = 400;

/// The folders below `/var/cache`, `/var/lib` and `/var/log` that distributions fill.
const DISTRIBUTION_STATE: &str =
    "alternatives apk apt debconf dnf dpkg fontconfig ldconfig man pam rpm systemd ucf yum";
const KEY_WORDS: &str = "credentials dsa ecdsa env htpasswd netrc npmrc pem pgpass pypirc rsa shadow";

/// The files that the task may have put there, the likeliest to hold an answer first.
pub fn ranked<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<&'a Entry> {
    let mut nearby: Vec<_> =
        entries.filter(|it| it.size <= MAX_FILE_BYTES && is_tasks_own(&it.path) && !may_be_key(&it.path)).collect();
    let mut crowds = BTreeMap::<&str, usize>::new();
    for entry in &nearby {
        *crowds.entry(paths::parent(&entry.path)).or_default() += 1;
    }
    // A folder of many files is a data set or a project, and must not use up the budget.
    nearby.sort_by_cached_key(|it| (!files::is_set_aside(&it.path), crowds[paths::parent(&it.path)], it.size));
    nearby
}

/// Takes entries in order, and skips those that no longer fit the budget of bytes.
pub fn within<'a>(mut budget: u64, entries: impl Iterator<Item = &'a &'a Entry>) -> impl Iterator<Item = &'a Entry> {
    entries.copied().filter(move |entry| budget.checked_sub(entry.size).inspect(|left| budget = *left).is_some())
}

/// Like [`within`], with a limit on the number of files too.
pub fn few_within<'a>(budget: u64, entries: impl Iterator<Item = &'a &'a Entry>) -> impl Iterator<Item = &'a Entry> {
    within(budget, entries).take(MAX_FILES)
}

fn is_tasks_own(path: &str) -> bool {
    let mut names = path.split('/');
    let is_in_own_folder = match (names.next(), names.next(), names.next()) {
        (Some("var"), Some("cache" | "lib" | "log"), Some(name)) => {
            !files::is_one_of(DISTRIBUTION_STATE, files::stem(name))
        }
        (Some("usr"), Some("local"), Some(name)) => !files::is_one_of("include man", name),
        (Some("usr"), Some(name), _) => name == "src",
        _ => !files::is_system(path),
    };
    is_in_own_folder && !archives::is_packaged(path)
}

/// Folders such as `.ssh` contain keys, which must stay out of the evidence.
fn may_be_key(path: &str) -> bool {
    let is_private = |folder: &str| folder.starts_with('.') && folder != ".cache" && !files::is_set_aside(folder);
    paths::parent(path).split('/').any(is_private)
        || files::has_word(paths::file_name(path), KEY_WORDS)
        || files::extension(path) == "key"
}
