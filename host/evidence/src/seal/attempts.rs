//! A task's folder of evidence is its first attempt. `--resume` puts later attempts in `attempts/2`, `attempts/3` and
//! so on.
//!
//! Only the newest attempt counts as the task's result. An empty attempt marks all earlier attempts as outdated.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::RECEIPT;
use crate::writer::Evidence;

pub const FOLDER: &str = "attempts";

/// The newest attempt, finished or not.
pub fn newest(folder: &Path) -> PathBuf {
    path_of(folder, newest_number(folder))
}

/// The newest attempt, if it finished.
pub fn current(folder: &Path) -> Option<PathBuf> {
    Some(newest(folder)).filter(|attempt| is_complete(attempt))
}

/// The newest attempt that finished, even if a later one did not.
pub fn last_complete(folder: &Path) -> Option<PathBuf> {
    let later = later(folder).into_iter().rev().map(|number| path_of(folder, number));
    later.chain([folder.to_owned()]).find(|attempt| is_complete(attempt))
}

/// Adds an empty attempt, so that the old result is not shown even if this run is killed before it reaches the task.
pub fn mark_outdated(folder: &Path) -> Result<()> {
    current(folder).map_or(Ok(()), |_| add(folder).map(drop))
}

/// Removes the empty attempt that [`mark_outdated`] added. An attempt that has files stays.
pub fn unmark(folder: &Path) {
    if let Some(number) = later(folder).last() {
        let _ = std::fs::remove_dir(path_of(folder, *number));
    }
}

/// Starts a new attempt, beside any that exist.
pub fn add(folder: &Path) -> Result<Evidence> {
    unmark(folder);
    let mut number = newest_number(folder);
    loop {
        let path = path_of(folder, number);
        match Evidence::create(&path) {
            Err(_) if path.is_dir() => number += 1,
            created => return created,
        }
    }
}

fn is_complete(attempt: &Path) -> bool {
    attempt.join(RECEIPT).exists()
}

fn newest_number(folder: &Path) -> u64 {
    later(folder).last().copied().unwrap_or(1)
}

fn path_of(folder: &Path, number: u64) -> PathBuf {
    if number == 1 { folder.to_owned() } else { folder.join(FOLDER).join(number.to_string()) }
}

fn later(folder: &Path) -> Vec<u64> {
    let entries = std::fs::read_dir(folder.join(FOLDER)).into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
    let mut numbers: Vec<u64> = numbers.filter(|number| *number > 1).map(u64::from).collect();
    numbers.sort_unstable();
    numbers
}
