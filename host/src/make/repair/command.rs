//! The user's command, which edits a copy of the task.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use programgen_evidence::{files, json};

use super::failures::Failures;
use crate::system::process;
use crate::system::process::Running;

pub struct Repairer {
    words: Vec<String>,
    program: PathBuf,
    arguments: Vec<OsString>,
}

impl Repairer {
    /// Splits a command as a shell would.
    ///
    /// The command will run inside the copy. Its program and the user's scripts are located now, so that a file of the
    /// task can't take their place.
    pub fn new(command: &str, task: &Path) -> Result<Self> {
        let words = shlex::split(command).context("--command has a quote that is never closed")?;
        let (name, rest) = words.split_first().context("--command is empty")?;
        if let Some(operator) = rest.iter().find(|word| ["&&", "||", "|", ">", ">>", "<"].contains(&word.as_str())) {
            bail!("--command is not run by a shell, so `{operator}` would be an argument; use sh -c '…'");
        }
        let task = task.canonicalize()?;
        let is_outside = |path: &Path| path.canonicalize().is_ok_and(|real| !real.starts_with(&task));
        let program = process::locate(name).context("--command can't be run")?;
        ensure!(is_outside(&program), "--command names a file of the task, and nothing from a task runs on the host");
        let argument = |word: &String| match std::path::absolute(word) {
            Ok(path) if path.is_file() && is_outside(&path) => path.into_os_string(),
            _ => word.into(),
        };
        Ok(Self { arguments: rest.iter().map(argument).collect(), program, words })
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Runs the command. The failures and its output are kept in the folder `round`.
    pub async fn run(&self, task: &Path, failures: &Failures<'_>, round: &Path, limit: Duration) -> Result<()> {
        let input = round.join("failures.json");
        let log = round.join("command.log");
        files::write(&input, &json::pretty(failures)?, 0o644, false)?;
        let output = File::create_new(&log)?;
        let mut command = tokio::process::Command::new(&self.program);
        command
            .args(&self.arguments)
            .current_dir(task)
            .stdin(File::open(&input)?)
            .stdout(output.try_clone()?)
            .stderr(output);
        command.env("PROGRAMGEN_TASK", task).env("PROGRAMGEN_FAILURES", &input);
        command.env("PROGRAMGEN_ROUND", failures.round.to_string());
        let running = Running::start(&mut command).with_context(|| format!("can't run {}", self.program.display()))?;
        let Ok(status) = tokio::time::timeout(limit, running.wait()).await else {
            bail!("the command ran out of time: [agent] timeout_sec is {}", limit.as_secs_f64());
        };
        let status = status?;
        ensure!(
            status.success(),
            "the command ended with {status}; its output is in round-{}/command.log",
            failures.round
        );
        Ok(())
    }
}
