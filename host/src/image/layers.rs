//! Merges an image's layers, as the engine does.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use programgen_tree::{Entry, paths};

use super::index::Index;

#[derive(Clone)]
pub enum Change {
    Add(Entry),
    HardLink {
        path: String,
        target: String,
    },
    /// A whiteout, which deletes a path of the lower layers.
    Delete(String),
    /// An opaque folder, which hides everything that lower layers put in it.
    Empty(String),
}

#[derive(Default)]
struct Stack {
    /// Each visible entry, with the number of its layer.
    visible: BTreeMap<String, (usize, Entry)>,
    hidden: Vec<(usize, Entry)>,
}

pub fn flatten(layers: Vec<Vec<Change>>) -> Result<Index> {
    let mut stack = Stack::default();
    for (layer, changes) in (1..).zip(layers) {
        // Whiteouts affect only lower layers, so they are applied before this layer's files.
        for change in &changes {
            match change {
                Change::Delete(path) => {
                    stack.hide(path);
                    stack.hide_below(path);
                }
                Change::Empty(folder) => stack.hide_below(folder),
                Change::Add(_) | Change::HardLink { .. } => {}
            }
        }
        for change in changes {
            match change {
                Change::Add(entry) => stack.add(layer, entry),
                Change::HardLink { path, target } => {
                    let (_, original) = (stack.visible.get(&target))
                        .with_context(|| format!("/{path} is a hard link to /{target}, which it doesn't hold"))?;
                    stack.add(layer, Entry { path, ..original.clone() });
                }
                Change::Delete(_) | Change::Empty(_) => {}
            }
        }
    }
    Ok(stack.into_index())
}

impl Stack {
    fn add(&mut self, layer: usize, entry: Entry) {
        if entry.path.is_empty() {
            return;
        }
        let mut folder = paths::parent(&entry.path);
        while !folder.is_empty() && !self.visible.get(folder).is_some_and(|(_, known)| known.is_dir()) {
            self.hide(folder);
            self.visible.insert(folder.to_owned(), (layer, Entry::directory(folder)));
            folder = paths::parent(folder);
        }
        match self.visible.get(&entry.path) {
            Some((_, old)) if old.is_dir() && !entry.is_dir() => self.hide_below(&entry.path),
            // A layer repeats a file whose mode or owner changed. That hides no contents.
            Some((_, old)) if old.digest != entry.digest => self.hide(&entry.path),
            _ => {}
        }
        self.visible.insert(entry.path.clone(), (layer, entry));
    }

    fn hide(&mut self, path: &str) {
        self.hidden.extend(self.visible.remove(path).filter(|(_, entry)| entry.is_file()));
    }

    fn hide_below(&mut self, folder: &str) {
        let prefix = paths::join(folder, "");
        let below = self.visible.range(prefix.clone()..).map(|(path, _)| path);
        let below: Vec<String> = below.take_while(|path| path.starts_with(&prefix)).cloned().collect();
        below.iter().for_each(|path| self.hide(path));
    }

    fn into_index(self) -> Index {
        let mut seen = BTreeSet::new();
        let numbered = |(layer, entry): (usize, Entry)| Entry { path: format!("{layer}/{}", entry.path), ..entry };
        Index {
            visible: self.visible.into_values().map(|(_, entry)| entry).collect(),
            hidden: self.hidden.into_iter().map(numbered).filter(|entry| seen.insert(entry.path.clone())).collect(),
            ..Index::default()
        }
    }
}
