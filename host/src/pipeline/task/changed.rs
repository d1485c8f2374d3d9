//! Tells which tasks of a dataset a change touches. In doubt, a task counts as changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use programgen_evidence::files::resolve;
use programgen_model::task::CONFIG_FILE;

use super::differences::{Differences, checkout_of, commit_named};
use super::{NOT_PAYLOAD, TaskPath, dataset_file};

pub struct Change {
    /// The hash of the commit that the checkout was compared with. A change that is a list of files has none.
    pub commit: Option<String>,
    differences: Differences,
}

impl Change {
    /// Compares the checkout that contains these folders with one of its commits.
    pub fn since(name: &str, folders: &[PathBuf]) -> Result<Self> {
        let mut tops: BTreeSet<PathBuf> = folders.iter().map(|folder| checkout_of(folder)).collect::<Result<_>>()?;
        let top = tops.pop_first().context("name a folder")?;
        // A checkout inside that one is a submodule, or is new.
        ensure!(tops.iter().all(|other| other.starts_with(&top)), "the tasks are in more than one git checkout");
        let commit = commit_named(&top, name)?;
        let differences = Differences::since(&top, &commit)
            .with_context(|| format!("{} can't be compared with {name}", top.display()))?;
        Ok(Self { commit: Some(commit), differences })
    }

    /// The files that a git hook is given, and those that were deleted since `HEAD`, which it is not given.
    pub fn of_files(files: &[PathBuf], dataset: &Path) -> Result<Self> {
        let mut paths: BTreeSet<PathBuf> = files.iter().map(|file| place_of(file)).collect::<Result<_>>()?;
        // Before the first commit there is no `HEAD`, and nothing to delete.
        let head = checkout_of(dataset).and_then(|top| Ok((commit_named(&top, "HEAD")?, top)));
        if let Ok((commit, top)) = head {
            let uncommitted = Differences::since(&top, &commit)?.paths;
            paths.extend(uncommitted.into_iter().filter(|path| path.symlink_metadata().is_err()));
        }
        Ok(Self { commit: None, differences: Differences { paths, ..Differences::default() } })
    }

    /// Splits tasks into the changed and the unchanged, and keeps their order.
    pub fn split(&self, tasks: &[TaskPath]) -> (Vec<TaskPath>, Vec<TaskPath>) {
        let is_pin = |task: &TaskPath| pinned_name(task).is_some();
        let touched: BTreeSet<&Path> =
            tasks.iter().filter(|task| !is_pin(task) && self.touches(&task.root)).map(|task| &*task.root).collect();
        tasks.iter().cloned().partition(|task| match pinned_name(task).zip(task.root.parent()) {
            Some((pinned, folder)) => self.may_break_pin(folder, pinned, &touched),
            None => touched.contains(&*task.root),
        })
    }

    /// Whether the task in this folder changed.
    pub fn touches(&self, root: &Path) -> bool {
        let Ok(links) = links_on_the_way(root) else { return true };
        let Ok(real) = root.canonicalize() else {
            // A dangling link, whose target may have been deleted.
            let target = |link: &PathBuf| resolve(&link.parent()?.join(link.read_link().ok()?)).ok();
            return links.iter().cloned().chain(links.iter().filter_map(target)).any(|path| self.is_or_holds(&path));
        };
        let paths = &self.differences.paths;
        let is_payload = |path: &PathBuf| !NOT_PAYLOAD.iter().any(|name| path.starts_with(real.join(name)));
        // This finds the tasks that git ignores, and those outside the checkout.
        let is_new = self.commit.is_some() && !self.differences.committed.contains(&real);
        is_new
            || self.at_or_below(&real).any(is_payload)
            || real.ancestors().any(|folder| paths.contains(folder))
            || links.iter().any(|link| paths.contains(link))
    }

    /// Whether the change can be the reason why an entry of a folder's `dataset.toml` matches nothing.
    fn may_break_pin(&self, folder: &Path, pinned: &str, touched: &BTreeSet<&Path>) -> bool {
        let Ok(real) = folder.canonicalize() else { return true };
        [dataset_file::FILE, pinned].iter().any(|name| self.is_or_holds(&real.join(name)))
            || self.at_or_below(&real).any(|path| path.ends_with(CONFIG_FILE))
            || touched.range(folder..).next().is_some_and(|task| task.starts_with(folder))
    }

    fn is_or_holds(&self, path: &Path) -> bool {
        self.at_or_below(path).next().is_some()
    }

    fn at_or_below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.differences.paths.range(folder.to_owned()..).take_while(move |path| path.starts_with(folder))
    }
}

/// For the stand-in of an entry of `dataset.toml` that matches nothing, returns the entry's name.
fn pinned_name(task: &TaskPath) -> Option<&str> {
    let rest = task.root.file_name()?.to_str()?.strip_prefix(dataset_file::FILE)?;
    rest.strip_prefix('#').filter(|_| !task.root.exists())
}

/// Where git sees a path: its folder is resolved, but a link in the last place is not followed.
fn place_of(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Ok(resolve(folder)?.join(name)),
        None => resolve(&path),
    }
}

/// The place of every link that is followed to reach a path. Pointing one elsewhere changes the task.
fn links_on_the_way(path: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut links = BTreeSet::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        let path: PathBuf = path.components().collect();
        for (link, target) in path.ancestors().filter_map(|step| Some((step, step.read_link().ok()?))) {
            let place = place_of(link)?;
            let next = place.parent().map(|folder| folder.join(target));
            if links.insert(place) {
                pending.extend(next);
            }
        }
    }
    Ok(links)
}
