//! Reads the folders that `harbor run` leaves. A job is untrusted: nothing in it is run, and no link in it is followed.

mod folder;
mod trial;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

pub use self::folder::Folder;
pub use self::trial::{Trial, lowest_reward};

/// A trial is two deep in Harbor's `jobs`. The rest is for folders that people sort their jobs into.
const MAX_DEPTH: usize = 5;

#[derive(Default)]
pub struct Jobs {
    pub trials: Vec<Trial>,
    /// For each trial that doesn't even say which task it ran: what is wrong.
    pub unreadable: Vec<String>,
}

impl Jobs {
    /// Each path is a job, a folder of jobs or one trial. A trial that is named twice, or was copied, counts once.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let mut jobs = Self::default();
        let mut seen = BTreeSet::new();
        for path in paths {
            ensure!(path.is_dir(), "{} is not a folder; name a job's folder, such as jobs/NAME", path.display());
            let mut folders = Vec::new();
            find_trials(&path.canonicalize()?, 0, &mut folders)?;
            ensure!(
                !folders.is_empty(),
                "{} holds no trial of Harbor; name a folder that `harbor run` wrote, such as jobs/NAME",
                path.display()
            );
            for trial in folders.into_par_iter().map(Trial::read).collect::<Vec<_>>() {
                match trial {
                    Ok(trial) if seen.insert(trial.identity.clone()) => jobs.trials.push(trial),
                    Ok(_) => {}
                    Err(error) => jobs.unreadable.push(format!("{error:#}")),
                }
            }
        }
        jobs.unreadable.sort();
        jobs.unreadable.dedup();
        Ok(jobs)
    }
}

fn find_trials(path: &Path, depth: usize, found: &mut Vec<Folder>) -> Result<()> {
    let folder = Folder::new(path);
    if Trial::is_in(&folder) {
        found.push(folder);
    } else if depth < MAX_DEPTH {
        let entries = std::fs::read_dir(path).with_context(|| format!("can't read {}", path.display()))?;
        let is_folder = |entry: &std::fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
        let children: BTreeSet<_> = entries.flatten().filter(is_folder).map(|entry| entry.path()).collect();
        children.iter().try_for_each(|child| find_trials(child, depth + 1, found))?;
    }
    Ok(())
}
