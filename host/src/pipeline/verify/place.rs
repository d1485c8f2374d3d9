use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::pipeline::task::{TaskPath, VERIFICATION_FOLDER};

/// Chooses the folder for a task's evidence.
///
/// Inside the task, only [`VERIFICATION_FOLDER`] is allowed. Writing anywhere else would change what is being verified.
pub(crate) fn evidence_folder(task: &TaskPath, named: Option<&Path>) -> Result<PathBuf> {
    let Some(named) = named else {
        let runs = task.root.join(VERIFICATION_FOLDER).join("runs");
        for folder in runs.ancestors().take(2) {
            ensure!(
                !folder.is_symlink(),
                "{} is a link; name a folder for the evidence with --evidence",
                folder.display()
            );
        }
        let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        let random = getrandom::u32().unwrap_or(std::process::id());
        return Ok(runs.join(format!("{}-{random:08x}", since_epoch.as_millis())));
    };
    let (root, real) = (programgen_evidence::files::resolve(&task.root)?, programgen_evidence::files::resolve(named)?);
    ensure!(
        !real.starts_with(&root) || real.starts_with(root.join(VERIFICATION_FOLDER)),
        "{} is inside the task, so writing it would change the task; name a folder outside",
        named.display()
    );
    Ok(named.to_owned())
}
