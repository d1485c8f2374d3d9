//! `hashes.harbor` in format 1. It differs from Harbor's own digest where an ignore pattern has braces.

use std::collections::BTreeMap;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use programgen_tree::{Digest, Tree, paths};

const DEFAULT_IGNORES: &str = "__pycache__/\n*.pyc\n.DS_Store\n*.swp\n*.swo\n*~";

pub fn of(task: &Tree) -> Option<Digest> {
    task.get("task.toml")?;
    let mut ignores = Ignores { task, by_folder: BTreeMap::new() };
    let mut files: Vec<String> = ["task.toml", "instruction.md", "README.md", "trajectory.json"].map(Into::into).into();
    for name in ["environment", "tests", "solution", "steps"] {
        let Ok(folder) = task.stat(name, true) else { continue };
        let below = task.below(&folder.path, None).filter_map(|entry| paths::below(&folder.path, &entry.path));
        files.extend(below.map(|rest| paths::join(name, rest)).filter(|path| !ignores.exclude(path)));
    }
    let gitignore = rules(task.read(".gitignore").as_deref().unwrap_or(DEFAULT_IGNORES.as_bytes()));
    files.retain(|path| task.is_file(path) && !gitignore.matched_path_or_any_parents(path, false).is_ignore());
    files.sort();
    let line = |path: &String| Some(format!("{path}\0{}\n", task.stat(path, true).ok()?.digest?.hex()));
    Some(Digest::of(files.iter().map(line).collect::<Option<String>>()?))
}

/// A task's `.harborignore` files.
struct Ignores<'a> {
    task: &'a Tree,
    by_folder: BTreeMap<String, Option<Gitignore>>,
}

impl Ignores<'_> {
    fn exclude(&mut self, path: &str) -> bool {
        let target = self.task.stat(path, true).ok().filter(|target| target.path != path);
        self.matches(path) || target.is_some_and(|target| self.matches(&target.path))
    }

    fn matches(&mut self, path: &str) -> bool {
        let names: Vec<&str> = path.split_terminator('/').collect();
        let scope = match names.as_slice() {
            [.., ".harborignore"] => return true,
            ["tests" | "solution", ..] => 1,
            ["steps", _, "tests" | "solution", ..] => 3,
            _ => return false,
        };
        (scope + 1..=names.len()).any(|length| {
            let is_dir = length < names.len() || self.task.is_dir(path);
            let nearest = (scope..length).rev().find_map(|depth| {
                let matched = self.rules_in(names[..depth].join("/"))?.matched(names[depth..length].join("/"), is_dir);
                (!matched.is_none()).then(|| matched.is_ignore())
            });
            nearest.unwrap_or(false)
        })
    }

    fn rules_in(&mut self, folder: String) -> Option<&Gitignore> {
        let read =
            |folder: &String| self.task.read(&paths::join(folder, ".harborignore")).ok().map(|file| rules(&file));
        self.by_folder.entry(folder).or_insert_with_key(read).as_ref()
    }
}

fn rules(file: &[u8]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in String::from_utf8_lossy(file).lines() {
        // A pattern that doesn't parse matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
