//! Presents a footprint as a tree that checks can read.

use programgen_tree::{Content, Entry, EntryKind, Root, Tree, TreeError, Trees, paths};
use programgen_trial::footprint::{self, Footprint, PathChange, PathKind};

use crate::{json, places};

/// Builds a tree of the added and changed files, at their paths in the container.
pub fn tree(footprint: &Footprint, content: impl Content + 'static) -> Tree {
    let entry = |change: &PathChange| {
        let now = change.now.as_ref()?;
        let kind = match now.kind {
            PathKind::File => EntryKind::File,
            PathKind::Directory => EntryKind::Directory,
            PathKind::Link => EntryKind::Link,
            PathKind::Other => EntryKind::Other,
        };
        let digest = now.digest.as_ref().and_then(|digest| digest.parse().ok());
        let plain = Entry::new(&change.path, kind, now.mode);
        Some(Entry { size: now.size, uid: now.uid, gid: now.gid, target: now.target.clone(), digest, ..plain })
    };
    Tree::new(footprint.changes.iter().filter_map(entry), Root::Inside, content)
}

/// Opens the footprints of finished evidence. Every path is listed, but only files that a check read have contents.
pub fn retained(evidence: &Tree) -> Trees {
    let open = |file: &Entry| {
        let name = paths::below(footprint::FOLDER, &file.path)?.strip_suffix(".json")?;
        let whole = evidence.clone();
        let content = move |entry: &Entry| {
            whole.open(
                &places::retained(&whole, entry)
                    .ok_or_else(|| TreeError::unreadable(&entry.path, "no check read it"))?,
            )
        };
        let read = json::read(evidence, &file.path).map_err(|error| TreeError::Corrupt(format!("{error:#}")));
        Some((footprint::tree(name), read.map(|footprint| tree(&footprint, content))))
    };
    evidence.below(footprint::FOLDER, None).filter(|entry| entry.is_file()).filter_map(open).collect()
}
