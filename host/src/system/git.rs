//! Runs git in a repository that isn't trusted. Its configuration can name programs, and none of them may start.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Whose filters to turn off. A filter is a program that git runs whenever it compares a file's content.
#[derive(Clone, Copy, PartialEq)]
pub enum Filters {
    OfRepository,
    /// Also the user's, such as Git LFS, which takes further programs from the repository's configuration.
    All,
}

/// Makes a git command that takes no optional lock, fetches nothing, and starts neither hooks nor a file monitor.
pub fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    for setting in ["core.fsmonitor=", "core.hooksPath=/dev/null", "core.splitIndex=false"] {
        git.args(["-c", setting]);
    }
    git.args(["--no-pager", "--no-optional-locks", "-C"]).arg(folder).stdin(Stdio::null());
    git.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")]);
    for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_CONFIG"] {
        git.env_remove(inherited);
    }
    git
}

/// Makes a [`command`] that may compare the content of files.
pub fn without_filters(folder: &Path, filters: Filters) -> Result<Command> {
    let listing = output(command(folder).args(["config", "--list", "--show-scope", "--name-only", "-z"]))?;
    let fields: Vec<&[u8]> = fields(&listing).collect();
    let mut git = command(folder);
    for [scope, setting] in fields.as_chunks().0 {
        let is_users = matches!(*scope, b"global" | b"system");
        if setting.starts_with(b"filter.") && (filters == Filters::All || !is_users) {
            // Git would end the name at its first `=`, and leave the filter on.
            ensure!(!setting.contains(&b'='), "git's setting {} can't be turned off", setting.escape_ascii());
            git.arg("-c").arg(OsString::from_iter([OsStr::from_bytes(setting), OsStr::new("=")]));
        }
    }
    Ok(git)
}

/// Returns what git printed, or its complaint as an error.
pub fn output(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().context("git can't be started")?;
    ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

/// Splits what git prints with `-z`.
pub fn fields(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}
