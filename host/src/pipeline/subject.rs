//! The trees that checks get. `verify` and `audit` both build them here, from the task and its raw evidence alone.

use programgen_evidence::footprints;
use programgen_evidence::places::{BLOBS, GENERATION, JUDGED};
use programgen_evidence::writer::Evidence;
use programgen_tree::{Entry, Tree, Trees, paths};

use crate::image;

/// The trees whose files are all in the task or the evidence. Of other trees, the evidence keeps only what was read.
pub const SELF_CONTAINED: [&str; 4] = ["task", "evidence", "generation", "blobs"];

/// The trees of finished evidence.
pub fn trees(task: &Tree, evidence: &Tree) -> Trees {
    let mut trees = self_contained(task, evidence);
    if evidence.is_dir(JUDGED) {
        trees.extend(image::retained(evidence));
    }
    trees.extend(footprints::retained(evidence));
    trees
}

fn self_contained(task: &Tree, evidence: &Tree) -> Trees {
    let visible = |entry: &Entry| entry.path.starts_with("raw/") && paths::below(JUDGED, &entry.path).is_none();
    let mut trees = Trees::from([
        ("task".into(), Ok(task.clone())),
        ("evidence".into(), evidence.select("", visible)),
        ("generation".into(), Ok(generation(task, evidence))),
    ]);
    if let Ok(blobs) = evidence.subtree(BLOBS) {
        trees.insert("blobs".into(), Ok(blobs));
    }
    trees
}

/// Returns the trees during a run, while every file of the image and the footprints can still be read.
pub fn live_trees(task: &Tree, evidence: &Evidence) -> Trees {
    self_contained(task, &evidence.tree()).into_iter().chain(evidence.lent()).collect()
}

/// Returns the folder that has the generation record: the copy of `--generation`, or else the task.
pub fn generation(task: &Tree, evidence: &Tree) -> Tree {
    evidence.subtree(GENERATION).unwrap_or_else(|_| task.clone())
}
