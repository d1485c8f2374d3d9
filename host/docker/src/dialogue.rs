//! A command that runs for as long as its container, and is talked to through its stdin and stdout.

use std::io;

use bollard::container::LogOutput;
use bollard::exec::StartExecResults;
use bollard::models::ExecConfig;
use futures_util::TryStreamExt;
use programgen_trial::Cause;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::io::StreamReader;

use crate::{Container, Failure, Result};

impl Container {
    /// Starts a command as root. Returns its stdout and its stdin.
    pub async fn converse(
        &self,
        command: Vec<String>,
    ) -> Result<(impl AsyncRead + Send + Unpin + use<>, impl AsyncWrite + Send + Unpin + use<>)> {
        let docker = self.engine().docker();
        let config = ExecConfig {
            cmd: Some(command),
            user: Some("0".into()),
            attach_stdin: Some(true),
            attach_stdout: Some(true),
            ..Default::default()
        };
        self.untouched.end();
        let start = async { docker.start_exec(&docker.create_exec(self.name(), config).await?.id, None).await };
        match self.engine().call("run a command", start).await? {
            StartExecResults::Attached { output, input } => {
                Ok((StreamReader::new(output.map_ok(LogOutput::into_bytes).map_err(io::Error::other)), input))
            }
            StartExecResults::Detached => Err(Failure::new(Cause::EngineFailed, "Docker did not attach to a command")),
        }
    }
}
