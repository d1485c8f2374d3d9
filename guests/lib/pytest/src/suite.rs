use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use programgen_sdk::{EntryKind, FileError, Tree, paths};
use rustc_hash::FxHashMap;

use crate::{Module, Unparsed};

/// The Python files of one tree, such as a branch's archive.
pub struct Suite {
    tree: Tree,
    /// The files by stem, which is the path without `.py`. A folder that contains Python has an entry with no file.
    pub(crate) stems: BTreeMap<String, Option<File>>,
    /// The stems that end in each name, shortest first.
    pub(crate) by_name: FxHashMap<String, Vec<String>>,
    /// Caches which stem each dotted name means. Hundreds of files may be called `tests.py`.
    pub(crate) named: RefCell<FxHashMap<String, Option<usize>>>,
}

pub(crate) struct File {
    pub path: String,
    parsed: OnceCell<Result<Module, Unparsed>>,
}

impl Suite {
    /// Lists the tree's Python files. None is read yet.
    pub fn open(tree: &Tree) -> Result<Self, FileError> {
        Self::of_folders(tree, &[""])
    }

    /// Like `open`, for the files below some folders.
    pub fn of_folders(tree: &Tree, folders: &[&str]) -> Result<Self, FileError> {
        let mut stems = BTreeMap::new();
        let listed = folders.iter().map(|folder| tree.walk(folder)).collect::<Result<Vec<_>, _>>()?;
        for entry in listed.into_iter().flatten() {
            let Some(stem) = entry.path.strip_suffix(".py") else { continue };
            // macOS adds a `._NAME` beside each file that it archives.
            let is_file = entry.is_file() || entry.kind == EntryKind::Link && tree.is_file(&entry.path);
            if !is_file || entry.name().starts_with("._") {
                continue;
            }
            for folder in folders_above(stem).filter(|folder| !folder.is_empty()) {
                stems.entry(folder.to_owned()).or_insert(None);
            }
            stems.insert(stem.to_owned(), Some(File { path: entry.path.clone(), parsed: OnceCell::new() }));
        }
        let mut by_name = FxHashMap::<String, Vec<String>>::default();
        for stem in stems.keys() {
            by_name
                .entry(stem.rsplit(['/', '.']).next().unwrap_or_default().to_owned())
                .or_default()
                .push(stem.clone());
        }
        by_name.values_mut().for_each(|stems| stems.sort_by_key(String::len));
        Ok(Self { tree: tree.clone(), stems, by_name, named: RefCell::default() })
    }

    /// The file at a path, parsed. `None` if the suite has no such Python file.
    pub fn module(&self, path: &str) -> Option<Result<&Module, &Unparsed>> {
        self.load(path.strip_suffix(".py")?)
    }

    /// The paths that pytest collects by default: `test_*.py` and `*_test.py`.
    pub fn test_files(&self) -> impl Iterator<Item = &str> {
        self.stems.values().flatten().map(|file| file.path.as_str()).filter(|path| {
            let name = paths::file_name(path);
            name.starts_with("test_") || name.ends_with("_test.py")
        })
    }

    /// Of the files needed so far, those that could not be parsed.
    pub fn unparsed(&self) -> impl Iterator<Item = &Unparsed> {
        self.stems.values().flatten().filter_map(|file| file.parsed.get()?.as_ref().err())
    }

    /// The `conftest.py` files that apply to a module, nearest first.
    pub fn conftests<'s>(&'s self, module: &'s Module) -> impl Iterator<Item = &'s Module> {
        folders_above(&module.path).filter_map(|folder| self.load(&paths::join(folder, "conftest"))?.ok())
    }

    pub(crate) fn load(&self, stem: &str) -> Option<Result<&Module, &Unparsed>> {
        let file = self.stems.get(stem)?.as_ref()?;
        Some(file.parsed.get_or_init(|| Module::load(&self.tree, &file.path)).as_ref())
    }
}

/// From a path's own folder up to the root.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(paths::parent(path)), |folder| (!folder.is_empty()).then(|| paths::parent(folder)))
}
