//! Runs a command in a container.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bollard::container::LogOutput;
use bollard::exec::StartExecResults;
use bollard::models::ExecConfig;
use bytes::Bytes;
use futures_util::TryStreamExt;
use programgen_trial::{Cause, is_fault_of_image};
use tokio::io::AsyncWriteExt;

use crate::capped::Capped;
use crate::container::assignments;
use crate::engine::timed_out;
use crate::failure::Answer;
use crate::interference::KILLED;
use crate::transfer::MAX_LOG_BYTES;
use crate::{Container, Failure, Result};

/// How the engine begins its output when it could not start a command at all.
const NOT_STARTED: &[&str] = &["OCI runtime exec failed", "unable to find user", "unable to find group"];

pub const SYSTEM_PATH: &str = "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin";

#[derive(Clone)]
pub struct Exec {
    pub command: Vec<String>,
    /// In this field and the next, `None` keeps the container's value.
    pub user: Option<String>,
    pub workdir: Option<String>,
    pub env: BTreeMap<String, String>,
    pub stdin: Option<Bytes>,
    pub timeout: Duration,
    /// The most bytes to keep of stdout, and of stderr. The middle of longer output is left out.
    pub max_output: usize,
    /// Puts the system's folders before the container's `PATH`, which may start with one that the agent can write.
    pub system_programs_first: bool,
}

impl Exec {
    pub fn new<S: Into<String>>(command: impl IntoIterator<Item = S>) -> Self {
        Self {
            command: command.into_iter().map(Into::into).collect(),
            user: None,
            workdir: None,
            env: BTreeMap::new(),
            stdin: None,
            timeout: Duration::from_secs(600),
            max_output: MAX_LOG_BYTES,
            system_programs_first: false,
        }
    }

    pub fn bash(script: &str) -> Self {
        Self::new(["bash", "-c", script])
    }

    /// For programgen's own housekeeping.
    #[must_use]
    pub fn as_root(self) -> Self {
        Self { user: Some("0".into()), system_programs_first: true, ..self }
    }

    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    #[must_use]
    pub fn stdin(self, bytes: impl Into<Bytes>) -> Self {
        Self { stdin: Some(bytes.into()), ..self }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Output {
    /// `None` after a time-out. The command then still runs: only killing its container ends it.
    pub exit_code: Option<i64>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Part of the output was left out.
    pub cut: bool,
    pub elapsed: Duration,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.exit_code == Some(0)
    }

    /// Stdout, then stderr.
    pub fn combined(&self) -> Vec<u8> {
        [self.stdout.as_slice(), &self.stderr].concat()
    }
}

impl Container {
    /// Runs a command. Fails if the command could not start, but not for its exit status or a time-out.
    pub async fn exec(&self, exec: Exec) -> Result<Output> {
        let (mut stdout, mut stderr) = (Capped::new(exec.max_output), Capped::new(exec.max_output));
        let started = Instant::now();
        let run = tokio::time::timeout(exec.timeout, self.attach(&exec, &mut stdout, &mut stderr));
        let exit_code = match self.engine().interruptible(run).await?.ok().transpose() {
            Ok(code) => code,
            Err(error) => {
                self.require_surviving().await?;
                let said = crate::failure::explain(&error);
                return Err(not_started(&said).unwrap_or_else(|| Failure::engine("run a command", &error)));
            }
        };
        let cut = stdout.is_cut() || stderr.is_cut();
        let output =
            Output { exit_code, stdout: stdout.finish(), stderr: stderr.finish(), cut, elapsed: started.elapsed() };
        match not_started(&String::from_utf8_lossy(&output.stdout)).filter(|_| matches!(exit_code, Some(126..=128))) {
            Some(failure) => self.require_surviving().await.and(Err(failure)),
            // The command may have been killed because its whole container ended.
            None if exit_code == Some(KILLED) => self.require_surviving().await.map(|()| output),
            None => Ok(output),
        }
    }

    /// Runs a command that has to succeed. `what` is a noun phrase for the message.
    pub async fn require(&self, what: &str, exec: Exec) -> Result<Output> {
        let limit = exec.timeout;
        let output = self.exec(exec).await?;
        let failure = match output.exit_code {
            Some(0) => return Ok(output),
            Some(code) => Failure::new(Cause::ContainerFailed, format!("{what} failed with status {code}")),
            None => timed_out(what, limit),
        };
        Err(failure.with_output(output.combined()))
    }

    async fn attach(&self, exec: &Exec, stdout: &mut Capped, stderr: &mut Capped) -> Answer<i64> {
        let docker = self.engine().docker();
        let mut env = exec.env.clone();
        if exec.system_programs_first {
            let of_image = self.image().env.iter().find_map(|variable| variable.strip_prefix("PATH="));
            let own = self.spec.env.get("PATH").map(String::as_str).or(of_image);
            env.insert("PATH".into(), own.map_or(SYSTEM_PATH.into(), |own| format!("{SYSTEM_PATH}:{own}")));
        }
        let config = ExecConfig {
            cmd: Some(exec.command.clone()),
            user: exec.user.clone(),
            working_dir: exec.workdir.clone(),
            env: Some(assignments(&self.with_proxies(&env))),
            attach_stdin: Some(exec.stdin.is_some()),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            ..Default::default()
        };
        self.untouched.end();
        let id = docker.create_exec(self.name(), config).await?.id;
        if let StartExecResults::Attached { output, mut input } = docker.start_exec(&id, None).await? {
            let feed = async {
                // A failed write is ignored, since a command need not read its input.
                if let Some(bytes) = &exec.stdin
                    && input.write_all(bytes).await.is_ok()
                {
                    let _ = input.shutdown().await;
                }
                std::future::pending::<Answer<()>>().await
            };
            let read = output.try_for_each(|part| {
                match part {
                    LogOutput::StdErr { message } => stderr.push(&message),
                    other => stdout.push(&other.into_bytes()),
                }
                std::future::ready(Ok(()))
            });
            tokio::select! { done = read => done?, done = feed => done? }
        }
        // The output can close before the engine has seen the command end.
        let mut pause = Duration::from_millis(2);
        loop {
            let state = docker.inspect_exec(&id).await?;
            if let (Some(false), Some(code)) = (state.running, state.exit_code) {
                return Ok(code);
            }
            tokio::time::sleep(pause).await;
            pause = Duration::from_millis(250).min(pause * 2);
        }
    }
}

fn not_started(said: &str) -> Option<Failure> {
    let known = NOT_STARTED.iter().any(|start| said.starts_with(start));
    let cause = if is_fault_of_image(said) { Cause::ContainerFailed } else { Cause::EngineFailed };
    known.then(|| Failure::new(cause, format!("a command does not start: {}", said.trim())))
}
