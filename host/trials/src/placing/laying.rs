//! Turns a folder of files into the actions that lay it over a folder of the agent's container.

use programgen_tree::{Entry, EntryKind, Tree, paths};

use super::quote;
use crate::{Action, Part, PlacedFile};

/// A script is one argument of bash, and the kernel limits that to 128 KiB.
const MAX_SCRIPT_BYTES: usize = 64 << 10;

impl Action {
    /// `into` is absolute, or starts from the working directory. With `replace`, that folder is emptied first.
    ///
    /// Links stay links and are never followed on the host. Special files are left out.
    pub fn laying(files: &Tree, into: &str, replace: bool) -> Vec<Self> {
        let place = |entry: &Entry| format!("{}/{}", into.trim_end_matches('/'), entry.path);
        let of_kind = |kind| files.entries().filter(move |entry| entry.kind == kind && !entry.path.is_empty());

        let folder = quote(into);
        let emptying = format!(
            "mkdir -p -- {folder}\n[[ ! {folder} -ef / ]] || {{ echo 'the root folder cannot be replaced'; exit 1; }}\n\
         (cd -- {folder} && shopt -s dotglob nullglob && rm -rf -- *)"
        );
        let is_empty = |entry: &&Entry| files.below(&entry.path, None).next().is_none();
        let folders =
            of_kind(EntryKind::Directory).filter(is_empty).map(|it| format!("mkdir -p -- {}", quote(&place(it))));
        let links = of_kind(EntryKind::Link).map(|link| {
            let path = place(link);
            let [parent, path, target] =
                [&format!("{}/", paths::parent(&path)), &path, link.target.as_deref().unwrap_or_default()].map(quote);
            format!("mkdir -p -- {parent}\nrm -rf -- {path}\nln -s -- {target} {path}")
        });
        let file = |entry: &Entry| PlacedFile {
            path: place(entry),
            mode: entry.mode & 0o777,
            parts: vec![Part::Copy { tree: files.clone(), path: entry.path.clone(), offset: 0, length: entry.size }],
        };
        let placed: Vec<PlacedFile> = of_kind(EntryKind::File).map(file).collect();

        let mut actions = scripts(replace.then_some(emptying).into_iter().chain(folders).chain(links));
        actions.extend((!placed.is_empty()).then_some(Self::Place(placed)));
        actions
    }
}

/// Joins commands into as few scripts as fit. Each script stops at the first command that fails.
fn scripts(commands: impl Iterator<Item = String>) -> Vec<Action> {
    let mut scripts: Vec<String> = Vec::new();
    for command in commands {
        match scripts.last_mut().filter(|script| script.len() + command.len() < MAX_SCRIPT_BYTES) {
            Some(script) => script.extend(["\n", &command]),
            None => scripts.push(format!("set -e\n{command}")),
        }
    }
    scripts.into_iter().map(Action::Run).collect()
}
