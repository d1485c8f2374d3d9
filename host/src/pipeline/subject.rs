//! The trees that checks get. `verify` and `audit` both build them here, from the task and its raw evidence alone.

use programgen_evidence::footprints;
use programgen_evidence::places::{BLOBS, GENERATION, JUDGED};
use programgen_evidence::writer::Evidence;
use programgen_tree::{Entry, Tree, Trees, paths};

use crate::image;

/// The trees that are whole in the task or the evidence. What checks read from any other is retained.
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

/// The trees of a run that is not judged yet, whose image and footprints still have all their contents.
pub fn live_trees(task: &Tree, evidence: &Evidence) -> Trees {
    self_contained(task, &evidence.tree()).into_iter().chain(evidence.lent()).collect()
}

/// The folder that holds the generation record: the task, unless another was given.
pub fn generation(task: &Tree, evidence: &Tree) -> Tree {
    evidence.subtree(GENERATION).unwrap_or_else(|_| task.clone())
}
