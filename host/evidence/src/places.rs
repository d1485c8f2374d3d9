//! Where the evidence keeps what belongs to no single trial.

use programgen_tree::{Entry, Tree, paths};

/// What judging itself leaves behind. Checks never see it, or an audit would show them more than the run did.
pub const JUDGED: &str = "raw/judged";
/// The bytes that checks read from an image or a footprint, each under its hash.
pub const RETAINED: &str = "raw/judged/content";
/// The same for files that had a secret value: the masked bytes, each under the hash of the real ones.
pub const RETAINED_MASKED: &str = "raw/judged/masked";
/// The copies of `--generation` and `--blobs`, which make the evidence complete without them.
pub const GENERATION: &str = "raw/generation";
pub const BLOBS: &str = "raw/blobs";

/// Where the evidence has what checks read of a file in an image or a footprint. `None` if they didn't read it.
pub fn retained(evidence: &Tree, file: &Entry) -> Option<String> {
    let [real, masked] = [RETAINED, RETAINED_MASKED].map(|folder| Some(paths::join(folder, &file.digest?.hex())));
    let real = real.filter(|path| evidence.get(path).is_some_and(|kept| kept.digest == file.digest));
    real.or(masked.filter(|path| evidence.is_file(path)))
}
