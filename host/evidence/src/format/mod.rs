//! The frozen rules of each format of evidence.
//!
//! An audit computes the result and the certificate again, and compares them with the stored documents. So everything
//! that the host puts into those documents is decided here: its sentences, the default policy and a task's kind.
//!
//! Never change what this module returns for a released format. Add a format instead, with a pack in `fixtures/frozen`.

mod first_harbor_digest;
mod harbor_digest;
pub mod policy;
mod traits;
pub mod verdict;

use programgen_tree::{ArchiveFormats, Digest, Tree};
use serde::{Deserialize, Serialize};
pub use traits::{Traits, record_head, task_config};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u64", into = "u64")]
pub enum Format {
    One = 1,
    /// Reads ignore files as Harbor does, opens more kinds of archive, leaves a checkout's `.git` out of the payload,
    /// and has the plans of its trials.
    Two = 2,
    /// May have recorded downloads, an outside reference, a mutation score and checks that were left out. Its
    /// certificate names them, and states the agent's network.
    Three = 3,
}

impl Format {
    /// The format that new evidence has.
    pub const CURRENT: Self = Self::Three;

    /// The format of evidence that names none.
    pub fn unnamed() -> Self {
        Self::One
    }

    /// What a check can open as an archive.
    pub fn archives(self) -> ArchiveFormats {
        match self {
            Self::One => ArchiveFormats::GzipAndZip,
            Self::Two | Self::Three => ArchiveFormats::All,
        }
    }

    /// Whether a finding has the files that its check lists for it. Earlier formats keep that metric like any other.
    pub fn lists_files(self) -> bool {
        !matches!(self, Self::One | Self::Two)
    }

    pub fn harbor_digest(self, task: &Tree) -> Option<Digest> {
        match self {
            Self::One => first_harbor_digest::of(task),
            Self::Two | Self::Three => harbor_digest::of(task),
        }
    }
}

impl TryFrom<u64> for Format {
    type Error = String;

    fn try_from(number: u64) -> Result<Self, String> {
        let known = [Self::One, Self::Two, Self::Three].into_iter().find(|format| *format as u64 == number);
        known.ok_or_else(|| format!("the evidence has format {number}, which needs a later programgen"))
    }
}

impl From<Format> for u64 {
    fn from(format: Format) -> Self {
        format as Self
    }
}

#[cfg(test)]
mod tests {
    use programgen_tree::{Entry, EntryKind, Reader, Root, TreeError};

    use super::*;

    /// Components copy these messages into their findings, so every released format depends on the wording.
    #[test]
    fn a_tree_refuses_in_the_words_that_stored_findings_quote() {
        let link =
            |path, target: &str| Entry { target: Some(target.into()), ..Entry::new(path, EntryKind::Link, 0o777) };
        let entries = [
            link("out", "../x"),
            link("circle", "circle"),
            Entry::directory("folder"),
            Entry::new("closed", EntryKind::File, 0),
            Entry::file("empty", 0, Digest::of("")),
        ];
        let nothing = |_: &Entry| -> Result<Box<dyn Reader>, TreeError> { Ok(Box::new(std::io::Cursor::new([]))) };
        let tree = Tree::new(entries, Root::Outside, nothing);
        let refusals =
            ["absent", "out", "circle", "folder", "closed", "empty"].map(|path| tree.archive(path).unwrap_err());
        assert_eq!(
            refusals.map(|refusal| refusal.to_string()),
            [
                "absent does not exist",
                "out leads outside its tree",
                "circle is a link that goes in a circle",
                "folder can't be read: it is not a regular file",
                "closed can't be read: permission denied",
                "empty is truncated or not an archive: it is empty",
            ]
        );
    }
}
