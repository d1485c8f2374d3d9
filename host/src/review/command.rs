//! A reviewer that is a command: the prompt on stdin, the answer on stdout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use programgen_evidence::portable;
use programgen_tree::Digest;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::MAX_ANSWER_BYTES;
use super::reviewer::{Answer, Exchange, Prompt, Remedy};
use crate::system::process;
use crate::system::process::Running;

pub struct Command {
    words: Vec<String>,
    program: PathBuf,
    /// The digest of the program, and of each argument that is a file, such as an interpreter's script.
    files: BTreeMap<String, Digest>,
}

impl Command {
    pub fn new(words: &[String]) -> Result<Self> {
        let (name, arguments) = words.split_first().context("[review] command is empty")?;
        let program = process::locate(name).context("the reviewer can't be run")?;
        let scripts = arguments.iter().map(|word| (word, Path::new(word))).filter(|(_, path)| path.is_file());
        let mut files = BTreeMap::new();
        for (word, path) in scripts.chain([(name, program.as_path())]) {
            let digest = std::fs::File::open(path).and_then(Digest::of_reader);
            files.insert(word.clone(), digest.with_context(|| format!("can't read the reviewer's {word}"))?.0);
        }
        Ok(Self { words: words.to_vec(), program, files })
    }

    pub fn identity(&self) -> Value {
        let files: BTreeMap<_, _> = self.files.iter().map(|(word, digest)| (portable::word(word), digest)).collect();
        // The recorded command omits local folders, so a digest tells apart commands that differ only in those.
        let whole = Digest::of(json!([self.words, self.files]).to_string());
        json!({"command": portable::command(&self.words), "files": files, "digest": whole})
    }

    /// The data is one line, which follows the line `DATA`.
    pub fn request(prompt: &Prompt) -> String {
        let mut text = format!("{}\nDATA\n{}\n", prompt.instructions, prompt.data);
        for (heading, part) in [("YOUR LAST ANSWER", prompt.rejected_answer), ("CORRECTION", prompt.correction)] {
            text.extend(part.map(|part| format!("\n{heading}\n{part}\n")));
        }
        text
    }

    pub async fn send(&self, request: Vec<u8>, limit: Duration) -> Exchange {
        let (status, stdout, stderr) = match tokio::time::timeout(limit, self.run(&request)).await {
            Ok(Ok(output)) => output,
            Ok(Err(error)) => {
                return Exchange::failed(Vec::new(), format!("the reviewer failed: {error}"), Remedy::Retry);
            }
            Err(_) => return Exchange::failed(Vec::new(), "the reviewer gave no answer in time".into(), Remedy::Retry),
        };
        let text = String::from_utf8_lossy(&stdout).into_owned();
        let stderr = String::from_utf8_lossy(&stderr);
        let stderr = programgen_tree::without_local_paths(&stderr);
        let response = format!("{:#}\n", json!({"exit": status.code(), "stdout": text, "stderr": stderr})).into_bytes();
        if status.success() {
            return Exchange { response, outcome: Ok(Answer { text, cut_off: false }) };
        }
        let said: String = stderr.trim().lines().next_back().unwrap_or("no message").chars().take(300).collect();
        Exchange::failed(response, format!("the reviewer ended with {status}: {said}"), Remedy::Retry)
    }

    async fn run(&self, request: &[u8]) -> std::io::Result<(ExitStatus, Vec<u8>, Vec<u8>)> {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(self.words.iter().skip(1)).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut running = Running::start(&mut command)?;
        let (stdin, stdout, stderr) =
            (running.child.stdin.take(), running.child.stdout.take(), running.child.stderr.take());
        let feed = async move {
            // A failed write is ignored. A reviewer that doesn't read its prompt is still judged by its answer.
            if let Some(mut stdin) = stdin {
                let _ = stdin.write_all(request).await;
            }
            Ok(())
        };
        // Dropping `running` kills any process that the reviewer left behind, which would keep the pipes open.
        let wait = async move { running.wait().await };
        let ((), status, stdout, stderr) = tokio::try_join!(feed, wait, read(stdout), read(stderr))?;
        Ok((status, stdout, stderr))
    }
}

async fn read(stream: Option<impl AsyncRead + Unpin>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        stream.take(MAX_ANSWER_BYTES + 1).read_to_end(&mut bytes).await?;
    }
    if bytes.len() as u64 > MAX_ANSWER_BYTES {
        return Err(std::io::Error::other(format!("it printed more than {} MiB", MAX_ANSWER_BYTES >> 20)));
    }
    Ok(bytes)
}
