//! Chooses what Harbor would upload.

use programgen_docker::{Failure, Result};
use programgen_harbor::ignore::{HARBORIGNORE, HarborIgnore};
use programgen_tree::{Entry, Root, Tree, paths};

/// Returns a tests or solution folder of `whole`, without the files that its `.harborignore` files exclude.
pub(super) fn selected(whole: &Tree, folder: &str) -> Result<Tree> {
    let files = whole.subtree(folder)?;
    // The rules are the same in every such folder. `--solution` has no path in the task, so all pose as `tests/`.
    let placed = |path: &str| paths::join("tests", path);
    let ignore_files = files.entries().filter(|entry| paths::file_name(&entry.path) == HARBORIGNORE);
    let read = |file: &Entry| Ok((placed(&file.path), whole.read(&paths::join(folder, &file.path))?));
    let rules = HarborIgnore::new(ignore_files.map(read).collect::<Result<_>>()?).map_err(|(path, fault)| {
        let path = paths::join(folder, paths::below("tests", &path).unwrap_or_default());
        Failure::invalid(format!("Harbor refuses {path}: {fault}"))
    })?;
    let excluded = |entry: &Entry| rules.excludes(&placed(&entry.path), files.is_dir(&entry.path));
    // A link is excluded if its target is.
    Ok(files.select("", |entry| !excluded(entry) && !files.stat(&entry.path, true).is_ok_and(excluded))?)
}

/// Folders that anyone may write to.
pub(super) fn open_folders(names: &[&str]) -> Tree {
    let folders = names.iter().map(|name| Entry { mode: 0o777, ..Entry::directory(*name) });
    Tree::new(folders, Root::Outside, |entry: &Entry| Tree::empty().open(&entry.path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_ignore_files_override_but_cannot_reach_into_an_excluded_folder() {
        let files = [
            (".harborignore", "*.tmp\r\ncache/\r\n!cache/kept\r\n*.{sh,log}"),
            ("a.tmp", ""),
            ("cache/kept", ""),
            ("data/.harborignore", "!b.tmp"),
            ("data/b.tmp", ""),
            ("test.sh", ""),
        ];
        let tree = Tree::from_files(files.map(|(path, text)| (path.into(), 0o644, text.into())));
        assert_eq!(
            selected(&tree, "").unwrap().entries().map(|entry| entry.path.as_str()).collect::<Vec<_>>(),
            ["data", "data/b.tmp", "test.sh"]
        );
    }
}
