//! Harbor's digest of a task's files.

use programgen_harbor::ignore::{GitIgnore, HARBORIGNORE, HarborIgnore};
use programgen_tree::{Digest, Tree, paths};

const PACKAGED_FILES: [&str; 4] = ["task.toml", "instruction.md", "README.md", "trajectory.json"];
const PACKAGED_FOLDERS: [&str; 4] = ["environment", "tests", "solution", "steps"];
/// What Harbor leaves out of its digest when a task has no `.gitignore`.
const DEFAULT_IGNORES: &str = "__pycache__/\n*.pyc\n.DS_Store\n*.swp\n*.swo\n*~";

/// The digest under which Harbor publishes a task. `None` for a folder that Harbor couldn't package.
pub fn of(task: &Tree) -> Option<Digest> {
    task.get("task.toml")?;
    let mut files = Vec::new();
    for name in PACKAGED_FOLDERS {
        let Ok(folder) = task.stat(name, true) else { continue };
        let below = task.below(&folder.path, None).filter_map(|entry| paths::below(&folder.path, &entry.path));
        files.extend(below.map(|rest| paths::join(name, rest)));
    }
    let ignore_files = files.iter().filter(|path| paths::file_name(path) == HARBORIGNORE);
    let harborignore =
        HarborIgnore::new(ignore_files.filter_map(|path| Some((path.clone(), task.read(path).ok()?))).collect())
            .ok()?;
    // A link is excluded if its target is.
    let excluded = |path: &str| harborignore.excludes(path, false);
    files.retain(|path| !excluded(path) && !task.stat(path, true).is_ok_and(|target| excluded(&target.path)));
    files.extend(PACKAGED_FILES.map(str::to_owned));
    let gitignore = GitIgnore::parse(task.read(".gitignore").as_deref().unwrap_or(DEFAULT_IGNORES.as_bytes())).ok()?;
    files.retain(|path| task.is_file(path) && !gitignore.excludes(path));
    files.sort();
    let line = |path: &String| Some(format!("{path}\0{}\n", task.stat(path, true).ok()?.digest?.hex()));
    Some(Digest::of(files.iter().map(line).collect::<Option<String>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(files: &[(&str, &str)]) -> Tree {
        Tree::from_files(files.iter().map(|(path, text)| ((*path).into(), 0o644, (*text).into())))
    }

    #[test]
    fn the_digest_covers_packaged_files_alone() {
        let lines = format!("task.toml\0{}\ntests/t\0{}\n", Digest::of("a").hex(), Digest::of("b").hex());
        let files = [("task.toml", "a"), ("tests/t", "b"), ("tests/__pycache__/t", ""), ("notes.txt", "")];
        assert_eq!(of(&task(&files)), Some(Digest::of(lines)));
    }
}
