//! Finds the tasks that the user's paths stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use programgen_model::task::{self, CONFIG_FILE, Folder, OWN_FOLDERS};
use programgen_model::text::{count, some_of};
use programgen_tree::{MAX_DEPTH, decode_name, encode_name, paths};

use super::{TaskPath, dataset_file, terminal_bench};

pub enum Found {
    /// One path, which is itself a task.
    One(TaskPath),
    Many(Dataset),
}

#[derive(Default)]
pub struct Dataset {
    /// The tasks, sorted by name. A task's name is its path in the dataset.
    pub tasks: Vec<TaskPath>,
    /// The tasks that should be there but are missing, each with the cause.
    pub absent: BTreeMap<String, String>,
    /// The names of the paths that were searched, if there were several.
    pub parts: BTreeSet<String>,
}

impl Found {
    pub fn tasks(&self) -> &[TaskPath] {
        match self {
            Self::One(task) => std::slice::from_ref(task),
            Self::Many(dataset) => &dataset.tasks,
        }
    }

    pub fn into_dataset(self) -> Dataset {
        match self {
            Self::One(task) => Dataset { tasks: vec![task], ..Dataset::default() },
            Self::Many(dataset) => dataset,
        }
    }
}

pub fn discover(named: &[PathBuf]) -> Result<Found> {
    let mut search = Search::default();
    for (path, prefix) in named.iter().zip(prefixes(named)?) {
        ensure!(path.is_dir(), "{} is not a task: it is a file, and a task is a folder", path.display());
        let earlier = search.unconverted.len();
        if !search.visit(path, &prefix, 0) {
            let unconverted = search.unconverted.get(earlier..).unwrap_or_default();
            ensure!(unconverted.is_empty(), terminal_bench::advice(path, unconverted));
            bail!(
                "{} is not a task and holds none: no task.toml, tests.json or start.md was found in it or below it",
                path.display()
            );
        }
        if let Some(unconverted) = search.unconverted.get(earlier..).filter(|folders| !folders.is_empty()) {
            tracing::warn!("{}", terminal_bench::advice(path, unconverted));
        }
        search.dataset.parts.extend(Some(prefix).filter(|prefix| !prefix.is_empty()));
    }
    let Search { mut dataset, passed_over, .. } = search;
    if !passed_over.is_empty() {
        let folders = count(passed_over.len(), "folder");
        tracing::warn!("no task was recognised in {folders} beside the tasks: {}", some_of(passed_over, 5));
    }
    dataset.tasks.sort_by(|a, b| a.name.cmp(&b.name));
    match dataset.tasks.as_slice() {
        [only] if named.len() == 1 && only.name.is_empty() => Ok(Found::One(TaskPath::new(&only.root)?)),
        _ => Ok(Found::Many(dataset)),
    }
}

/// The one task that a command needs.
pub fn single(path: &Path) -> Result<TaskPath> {
    match discover(&[path.to_owned()])? {
        Found::One(task) => Ok(task),
        Found::Many(_) => bail!("{} is a folder of tasks, and this command takes one task", path.display()),
    }
}

pub(super) fn name_of(name: &OsStr) -> String {
    encode_name(name.as_bytes())
}

/// Returns each path relative to the folder that contains them all. A single path gives an empty prefix.
pub fn prefixes(named: &[PathBuf]) -> Result<Vec<String>> {
    let real = |path: &PathBuf| path.canonicalize().with_context(|| format!("{} is not a task", path.display()));
    let real: Vec<PathBuf> = named.iter().map(real).collect::<Result<_>>()?;
    let [first, _, ..] = real.as_slice() else { return Ok(vec![String::new()]) };
    let contains_all = |folder: &&Path| real.iter().all(|path| path.starts_with(folder) && path != folder);
    let common = first.ancestors().find(contains_all).unwrap_or(Path::new("/"));
    Ok(real.iter().map(|path| name_of(path.strip_prefix(common).unwrap_or(path).as_os_str())).collect())
}

#[derive(Default)]
struct Search {
    dataset: Dataset,
    /// Datasets link to tasks elsewhere, so links are followed, but each folder is visited once.
    seen: BTreeSet<PathBuf>,
    /// Folders that lie beside tasks but contain no task.
    passed_over: Vec<String>,
    /// Tasks of Terminal-Bench 1.
    unconverted: Vec<PathBuf>,
}

impl Search {
    /// Searches a folder. Returns whether it is a task or contains one.
    fn visit(&mut self, folder: &Path, name: &str, depth: usize) -> bool {
        if !self.seen.insert(real(folder)) {
            return depth == 0;
        }
        let task = TaskPath { root: folder.to_owned(), name: name.to_owned() };
        let Some(listing) = Listing::of(folder).filter(|_| depth < MAX_DEPTH) else {
            // An unreadable or very deep folder may be a task, so it is reported rather than skipped.
            self.dataset.tasks.push(task);
            return true;
        };
        if task::is_certainly_a_task(&listing) {
            self.dataset.tasks.push(task);
            return true;
        }
        if task::is_terminal_bench_1(&listing) {
            self.unconverted.push(task.root);
            return false;
        }
        let first = self.dataset.tasks.len();
        let is_probably_a_task = task::is_probably_a_task(&listing);
        let closed: &[&str] = match () {
            // Evidence may contain copies of a task's files, which must not be taken for tasks.
            () if folder.join(programgen_evidence::run::FILE).is_file() => {
                &["raw", programgen_evidence::seal::attempts::FOLDER]
            }
            () if is_probably_a_task => &OWN_FOLDERS,
            () => &[],
        };
        let children = listing.folders.iter().filter(|child| !closed.iter().any(|closed| child == closed));
        self.visit_children(folder, name, depth, children);
        if self.dataset.tasks.len() == first && is_probably_a_task {
            self.dataset.tasks.push(task);
            return true;
        }
        let mut absent = Vec::new();
        if folder.join(dataset_file::FILE).exists() {
            absent = dataset_file::absent(folder, name, &self.dataset.tasks[first..]);
        }
        let dangling = |link: &OsString| (paths::join(name, &name_of(link)), "it is a link that leads nowhere".into());
        for (name, why) in absent.into_iter().chain(listing.dangling.iter().map(dangling)) {
            if self.dataset.absent.insert(name.clone(), why).is_none() {
                self.dataset.tasks.push(TaskPath { root: folder.join(decode_name(paths::file_name(&name))), name });
            }
        }
        self.dataset.tasks.len() > first
    }

    fn visit_children<'a>(
        &mut self,
        folder: &Path,
        name: &str,
        depth: usize,
        children: impl Iterator<Item = &'a OsString>,
    ) {
        let mut without_tasks = Vec::new();
        let mut has_own_task = false;
        for child in children {
            let path = folder.join(child);
            let name = paths::join(name, &name_of(child));
            // Harbor runs a task whose folder is hidden. Other hidden folders belong to tools.
            if is_hidden(child) && !Listing::of(&path).is_some_and(|listing| task::is_certainly_a_task(&listing)) {
                continue;
            }
            let is_new = !self.seen.contains(&real(&path));
            let unconverted = self.unconverted.len();
            if self.visit(&path, &name, depth + 1) {
                has_own_task |= self.dataset.tasks.last().is_some_and(|task| task.name == name);
            } else if is_new && self.unconverted.len() == unconverted {
                without_tasks.push(name);
            }
        }
        // Folders beside a `task.toml` belong to that task, so they are not reported.
        if has_own_task && !folder.join(CONFIG_FILE).exists() {
            self.passed_over.extend(without_tasks);
        }
    }
}

fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}

fn is_hidden(name: &OsStr) -> bool {
    name.as_bytes().starts_with(b".")
}

struct Listing {
    folder: PathBuf,
    /// The names are in lower case, so that a task with miscased files is found and then reported as broken.
    names: BTreeSet<String>,
    /// Real folders come before links, so that a task is named after its folder and not after a link to it.
    folders: Vec<OsString>,
    /// Links that lead nowhere. Each may have been a task.
    dangling: Vec<OsString>,
}

impl Listing {
    fn of(folder: &Path) -> Option<Self> {
        let mut names = BTreeSet::new();
        let mut folders = Vec::new();
        let mut dangling = Vec::new();
        for entry in std::fs::read_dir(folder).ok()? {
            let entry = entry.ok()?;
            let kind = entry.file_type().ok()?;
            names.insert(entry.file_name().to_string_lossy().to_lowercase());
            if kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()) {
                folders.push((kind.is_symlink(), entry.file_name()));
            } else if kind.is_symlink() && !entry.path().exists() && !is_hidden(&entry.file_name()) {
                dangling.push(entry.file_name());
            }
        }
        folders.sort();
        Some(Self {
            folder: folder.to_owned(),
            names,
            folders: folders.into_iter().map(|(_, name)| name).collect(),
            dangling,
        })
    }
}

impl Folder for Listing {
    fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    fn has_path(&self, path: &str) -> bool {
        self.folder.join(path).exists()
    }

    fn mentions(&self, path: &str, text: &str) -> bool {
        let bytes = programgen_evidence::files::read(&self.folder.join(path));
        bytes.is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }
}
