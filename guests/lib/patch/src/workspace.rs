use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use programgen_sdk::text;

use crate::content::MAX_WORKSPACE_BYTES;
use crate::{Action, Change, Error, Patch, Problem};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Regular,
    Executable,
    /// The file's bytes are the link's target.
    Link,
}

/// Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct File {
    pub mode: Mode,
    pub bytes: Rc<[u8]>,
}

impl File {
    pub fn text(&self) -> Cow<'_, str> {
        text::decode(&self.bytes)
    }
}

/// Files by their path from the workspace's root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Workspace {
    pub files: BTreeMap<String, File>,
}

impl Workspace {
    /// The workspace after a patch. As in git, a path that the patch frees may be reused anywhere in it.
    pub fn patched(&self, patch: &Patch) -> Result<Self, Error> {
        let freed: BTreeSet<&str> = patch.changes.iter().filter_map(freed_path).collect();
        let mut after = self.clone();
        after.files.retain(|path, _| !freed.contains(path.as_str()));
        let mut taken = BTreeSet::new();
        let mut written_bytes = 0;
        for change in &patch.changes {
            let path = &change.path;
            let fail = |problem, message: &str| Error::new(problem, change.line, format!("{path}: {message}"));
            let untaken = |path: &str| self.files.get(path).filter(|_| !taken.contains(path)).cloned();
            let old = match &change.action {
                Action::Create => Some(File::default()),
                Action::Modify => after.files.get(path).cloned(),
                Action::Delete => untaken(path).or_else(|| after.files.remove(path)),
                Action::Rename { from } => untaken(from).or_else(|| after.files.remove(from)),
                Action::Copy { from } => self.files.get(from).or_else(|| after.files.get(from)).cloned(),
            };
            let old = old.ok_or_else(|| match &change.action {
                Action::Rename { from } | Action::Copy { from } => {
                    fail(Problem::DoesNotApply, &format!("its source {from} does not exist"))
                }
                _ => fail(Problem::DoesNotApply, "no such file in the workspace"),
            })?;
            taken.extend(freed_path(change));
            let bytes = change.edit.apply(&old.bytes).map_err(|(problem, message)| fail(problem, &message))?;
            written_bytes += bytes.len();
            if written_bytes > MAX_WORKSPACE_BYTES {
                return Err(fail(Problem::TooLarge, &format!("the files pass {MAX_WORKSPACE_BYTES} bytes")));
            }
            match change.action {
                Action::Delete if bytes.is_empty() => continue,
                Action::Delete => return Err(fail(Problem::DoesNotApply, "it holds more than the patch deletes")),
                Action::Modify => {}
                _ => after.check_free(path).map_err(|(problem, message)| fail(problem, &message))?,
            }
            after.files.insert(path.clone(), File { mode: change.mode.unwrap_or(old.mode), bytes: bytes.into() });
        }
        Ok(after)
    }

    /// The file that keeps `path` from being created. It is at that path, at a path above it, or below it.
    pub fn in_the_way_of(&self, path: &str) -> Option<(&String, &File)> {
        let folder = format!("{path}/");
        let mut prefixes = path.match_indices('/').map(|(end, _)| &path[..end]).chain([path]);
        let above = prefixes.find_map(|prefix| self.files.get_key_value(prefix));
        above.or_else(|| self.files.range(folder.clone()..).next().filter(|(below, _)| below.starts_with(&folder)))
    }

    fn check_free(&self, path: &str) -> Result<(), (Problem, String)> {
        match self.in_the_way_of(path) {
            None => Ok(()),
            Some((other, _)) if other == path => Err((Problem::DoesNotApply, "it already exists".into())),
            Some((other, file)) if file.mode == Mode::Link && other.len() < path.len() => {
                Err((Problem::Escapes, format!("it lies beyond the link {other}")))
            }
            Some((other, _)) => Err((Problem::DoesNotApply, format!("{other} is in its way"))),
        }
    }

    /// The files of this workspace that a patch wrote.
    pub fn written_by(&self, patch: &Patch) -> Self {
        let written = patch.changes.iter().filter_map(|change| self.files.get_key_value(&change.path));
        Self { files: written.map(|(path, file)| (path.clone(), file.clone())).collect() }
    }
}

fn freed_path(change: &Change) -> Option<&str> {
    match &change.action {
        Action::Delete => Some(&change.path),
        Action::Rename { from } => Some(from),
        _ => None,
    }
}
