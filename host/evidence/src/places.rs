//! Where the evidence keeps what belongs to no single trial.

use programgen_tree::{Entry, Tree, paths};

/// The files that judging writes. Checks never see them, or an audit would show a check more than the run did.
pub const JUDGED: &str = "raw/judged";
/// The bytes that checks read from an image or a footprint, each under its hash.
pub const RETAINED: &str = "raw/judged/content";
/// Like [`RETAINED`], for files that had a secret value. The masked bytes are stored under the hash of the real bytes.
pub const RETAINED_MASKED: &str = "raw/judged/masked";
/// The copies of `--generation` and `--blobs`, which make the evidence complete without them.
pub const GENERATION: &str = "raw/generation";
pub const BLOBS: &str = "raw/blobs";
/// The copy of the task's folder in `--solutions`.
pub const SOLUTION: &str = "raw/solution";

/// Finds the evidence's copy of a file from an image or a footprint. Returns `None` if no check read the file.
pub fn retained(evidence: &Tree, file: &Entry) -> Option<String> {
    let [real, masked] = [RETAINED, RETAINED_MASKED].map(|folder| Some(paths::join(folder, &file.digest?.hex())));
    let real = real.filter(|path| evidence.get(path).is_some_and(|kept| kept.digest == file.digest));
    real.or(masked.filter(|path| evidence.is_file(path)))
}
