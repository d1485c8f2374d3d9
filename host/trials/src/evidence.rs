//! The evidence of one trial while it is gathered.

use std::collections::BTreeMap;
use std::io;

use programgen_docker::{Capped, Failure, MAX_LOG_BYTES, Result};
use programgen_tree::{Entry, Tree, paths};
use programgen_trial::{Cause, Omitted, Stopped, Trial};

use crate::Captured;

const MAX_KEPT_FILES: usize = 2_000;
const MAX_KEPT_BYTES: u64 = 128 << 20;
const MAX_PATH_BYTES: usize = 200;
const MAX_LISTED_OMISSIONS: usize = 1_000;

/// A trial's `trial.json`, files and footprints. Paths start from the trial's folder.
#[derive(Clone, Default)]
pub struct TrialEvidence {
    pub trial: Trial,
    pub files: BTreeMap<String, Vec<u8>>,
    pub footprints: Vec<Captured>,
    /// Whether a container with no way out tried to find one. See [`crate::Options::watch_network`].
    pub sought_network: bool,
}

impl From<Failure> for TrialEvidence {
    /// Makes the evidence of a trial that could not start.
    fn from(failure: Failure) -> Self {
        let mut evidence = Self::default();
        evidence.trial.stopped = Some(evidence.stop("", failure));
        evidence
    }
}

impl TrialEvidence {
    /// Keeps a failure's output as a log in `folder`. Returns the failure as `trial.json` describes it.
    pub fn stop(&mut self, folder: &str, failure: Failure) -> Stopped {
        let name = match failure.cause {
            Cause::BuildFailed | Cause::ImageUnavailable | Cause::EngineTooOld => "build.log",
            _ => "stopped.log",
        };
        let log = (!failure.output.is_empty()).then(|| paths::join(folder, name));
        self.files.extend(log.clone().map(|log| (log, failure.output.to_vec())));
        Stopped { log, ..failure.into() }
    }

    /// Keeps a container's files in `folder`, up to the limits. Returns the files that were left out.
    pub fn keep(&mut self, folder: &str, files: &Tree) -> Result<Vec<Omitted>> {
        let mut entries: Vec<_> = files.entries().filter(|entry| !entry.is_dir()).collect();
        // Rewards and shallow, small files come first, so that bulky output can't crowd out a report.
        entries.sort_by_key(|entry| (!entry.path.starts_with("reward."), entry.path.matches('/').count(), entry.size));
        let mut count = 0;
        let mut bytes = 0;
        let mut omitted = Vec::new();
        let mut taken: BTreeMap<String, &str> = BTreeMap::new();
        for Entry { path, .. } in entries {
            let file = files.stat(path, true).ok().filter(|entry| entry.is_file());
            let reason = match file {
                None => "it is not a regular file, or a link to one in this folder",
                Some(_) if !is_portable(path) => "its name is too long or can't be stored",
                Some(_) if !claim(&mut taken, path) => "its name differs from another only in letter case",
                Some(_) if count == MAX_KEPT_FILES => "there are too many files",
                Some(file) if bytes + file.size > MAX_KEPT_BYTES => "it is too large",
                Some(file) => {
                    (count, bytes) = (count + 1, bytes + file.size);
                    self.files.insert(paths::join(folder, path), files.read(path)?);
                    continue;
                }
            };
            omitted.push(Omitted { path: path.clone(), reason: reason.into() });
        }
        if omitted.len() > MAX_LISTED_OMISSIONS {
            let message =
                format!("the grader wrote {} files, of which {MAX_KEPT_FILES} can be kept", count + omitted.len());
            return Err(Failure::new(Cause::OutputLimit, message));
        }
        Ok(omitted)
    }
}

/// Reads the start and the end of a log. A missing log is empty.
pub(crate) fn log_of(files: &Tree, path: &str) -> Result<Vec<u8>> {
    let mut log = Capped::new(MAX_LOG_BYTES);
    if files.is_file(path) {
        io::copy(&mut files.open(path)?, &mut log).map_err(|error| Failure::host("read a log", error))?;
    }
    Ok(log.finish())
}

fn is_portable(path: &str) -> bool {
    let plain = |name: &str| !matches!(name, "" | "." | "..") && !name.contains(|c: char| c.is_control() || c == '\\');
    path.len() <= MAX_PATH_BYTES
        && path.split('/').all(plain)
        && programgen_tree::decode_name(path).to_str() == Some(path)
}

/// Reserves a path, unless it differs from an earlier path only in letter case. Some file systems would merge the two.
fn claim<'a>(taken: &mut BTreeMap<String, &'a str>, path: &'a str) -> bool {
    let places =
        std::iter::successors(Some(path), |path| Some(paths::parent(path)).filter(|parent| !parent.is_empty()));
    places.into_iter().all(|place| *taken.entry(place.to_lowercase()).or_insert(place) == place)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(names: impl IntoIterator<Item = String>) -> Tree {
        Tree::from_files(names.into_iter().map(|name| (name, 0o644, b"x".to_vec())))
    }

    #[test]
    fn the_reward_is_kept_before_bulk_and_odd_names_are_listed() {
        let odd = ["A/x", "a/y", "line\nbreak", "reward.txt"].map(String::from);
        let mut evidence = TrialEvidence::default();
        let omitted =
            evidence.keep("verifier", &files(odd.into_iter().chain((0..1998).map(|n| format!("b/{n}"))))).unwrap();
        assert_eq!(omitted.iter().map(|one| one.path.as_str()).collect::<Vec<_>>(), ["line\nbreak", "a/y"]);
        assert_eq!(evidence.files["verifier/reward.txt"], b"x");
        let flood = TrialEvidence::default().keep("", &files((0..3001).map(|n| n.to_string())));
        assert_eq!(flood.unwrap_err().cause, Cause::OutputLimit);
    }
}
