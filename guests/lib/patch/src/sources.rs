//! The files of an NL2Repo task, taken from its two patches.

use programgen_record::nl2repo::{HIDDEN_PATCH, SOLUTION_PATCH, STARTER_FOLDER};
use programgen_sdk::{EntryKind, FileError, Outcome, Stop, Tree, paths};

use crate::{File, Mode, Patch, Workspace};

pub struct Sources {
    /// What the agent starts with.
    pub starter: Workspace,
    /// What the solution's patch writes.
    pub solution: Workspace,
    /// What the hidden patch writes.
    pub hidden: Workspace,
    /// Everything, after both patches.
    pub workspace: Workspace,
}

impl Sources {
    /// Applies both patches. A missing or broken patch is unverified here, since `patches` is the check that fails for
    /// it.
    pub fn of(task: &Tree) -> Outcome<Self> {
        Self::load(task).map_err(|stop| Stop::unverified(stop.to_string()))
    }

    fn load(task: &Tree) -> Outcome<Self> {
        let solution = read_patch(task, SOLUTION_PATCH)?;
        let hidden = read_patch(task, HIDDEN_PATCH)?;
        let starter = starter(task)?;
        let solved = starter.patched(&solution).map_err(|error| error.stop(SOLUTION_PATCH))?;
        let workspace = solved.patched(&hidden).map_err(|error| error.stop(HIDDEN_PATCH))?;
        Ok(Self { starter, solution: solved.written_by(&solution), hidden: workspace.written_by(&hidden), workspace })
    }
}

/// Reads a patch of the task. A patch that doesn't parse fails the check.
pub fn read_patch(task: &Tree, path: &str) -> Outcome<Patch> {
    Patch::parse(&task.read(path)?).map_err(|error| error.stop(path))
}

/// The workspace before either patch.
pub fn starter(task: &Tree) -> Result<Workspace, FileError> {
    let mut workspace = Workspace::default();
    for entry in task.walk(STARTER_FOLDER)? {
        let (mode, bytes) = match entry.kind {
            EntryKind::File if entry.mode & 0o100 != 0 => (Mode::Executable, task.read(&entry.path)?),
            EntryKind::File => (Mode::Regular, task.read(&entry.path)?),
            EntryKind::Link => (Mode::Link, entry.target.unwrap_or_default().into_bytes()),
            EntryKind::Directory | EntryKind::Other => continue,
        };
        if let Some(path) = paths::below(STARTER_FOLDER, &entry.path) {
            workspace.files.insert(path.to_owned(), File { mode, bytes: bytes.into() });
        }
    }
    Ok(workspace)
}
