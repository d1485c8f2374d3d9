//! What an image has installed. Paths are preferred to contents, since what is read becomes evidence.

use programgen_sdk::{Entry, FileError, Tree};

use crate::{Ecosystem, readers};

/// A name and a version.
pub type Release = (String, String);

/// The installed package that an entry of an image stands for, if any.
pub fn package_at(image: &Tree, entry: &Entry, ecosystem: Ecosystem) -> Result<Option<Release>, FileError> {
    (readers(ecosystem).package)(image, entry)
}

/// The interpreter or toolchain whose version an entry of an image shows. It is named after its ecosystem.
pub fn runtime_at(image: &Tree, entry: &Entry, ecosystem: Ecosystem) -> Result<Option<Release>, FileError> {
    let version = if entry.is_file() { (readers(ecosystem).runtime)(image, entry)? } else { None };
    Ok(version.map(|version| (ecosystem.to_string(), version)))
}

/// The rest of the first line that starts with `key`, without quotes.
pub(crate) fn value_after(text: &str, key: &str) -> Option<String> {
    text.lines().find_map(|line| line.strip_prefix(key)).map(|value| value.trim().trim_matches('"').to_owned())
}

/// Splits `some-name-1.2.3` before the first part that starts a version.
pub fn split_version(stem: &str) -> Option<(&str, &str)> {
    let is_version = |rest: &str| {
        let number = rest.split(['.', '-', '+']).next().unwrap_or_default();
        !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
    };
    let splits =
        || stem.match_indices('-').map(|(at, _)| (&stem[..at], &stem[at + 1..])).filter(|(_, v)| is_version(v));
    // In `sha-1-0.10.1`, the `1` is part of the name.
    splits().find(|(_, version)| version.split('-').next().is_some_and(|first| first.contains('.'))).or(splits().next())
}
