//! Commands that the user names: a reviewer, or a repairer. They are the user's, so they run on the host.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

/// A running command. When this drops, the command and every process that it started are killed.
pub struct Running {
    pub child: Child,
    group: Option<Pid>,
}

impl Running {
    pub fn start(command: &mut Command) -> std::io::Result<Self> {
        let child = command.process_group(0).kill_on_drop(true).spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { child, group })
    }

    pub async fn wait(mut self) -> std::io::Result<std::process::ExitStatus> {
        self.child.wait().await
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // This fails if the group's processes have all ended, which is the usual case.
        let _ = self.group.map(|group| kill_process_group(group, Signal::KILL));
    }
}

/// The absolute path of a program, found as a shell would find it from the current folder.
pub fn locate(program: &str) -> Result<PathBuf> {
    let runs =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    let found = if program.contains('/') {
        Some(Path::new(program).to_owned())
            .filter(runs)
            .with_context(|| format!("{program} is not an executable file"))?
    } else {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let mut candidates = std::env::split_paths(&folders).map(|folder| folder.join(program));
        candidates.find(runs).with_context(|| format!("there is no program `{program}` on the PATH"))?
    };
    Ok(std::path::absolute(found)?)
}
