//! The places where `import` looks for a reference's libraries: this machine and images.

use std::cell::OnceCell;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use programgen_docker::{Container, ContainerSpec, Exec, Output};
use programgen_evidence::files;
use programgen_tree::Tree;

use crate::pipeline::host::Host;

const LOCATE: &str = include_str!("locate.sh");
const MAX_FILE_BYTES: u64 = 256 << 20;
const COMMAND_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Machine,
    Image(&'a ImageSource<'a>),
}

/// A file that [`Source::locate`] found.
pub struct Located {
    /// The path with no link in it.
    pub path: String,
    /// The source package, or `?` for one whose name is not known.
    pub package: Option<String>,
}

impl Source<'_> {
    /// Calls `locate.sh`, which explains the arguments.
    pub fn locate(self, arguments: &[&str]) -> Result<Vec<Located>> {
        let printed = match self {
            Self::Machine => {
                let output =
                    Command::new("sh").args(["-c", LOCATE, "sh"]).args(arguments).stdin(Stdio::null()).output();
                output.context("can't run sh to find the reference's libraries")?.stdout
            }
            Self::Image(image) => image.shell(LOCATE, arguments)?.stdout,
        };
        let located = |line: &str| {
            let (package, path) = line.split_once(':')?;
            Some(Located { path: path.into(), package: (!package.is_empty()).then(|| package.into()) })
        };
        Ok(String::from_utf8_lossy(&printed).lines().filter_map(located).collect())
    }

    pub fn read(self, path: &str) -> Result<Vec<u8>> {
        let Self::Image(image) = self else { return files::read(Path::new(path)) };
        let (container, host) = image.started()?;
        host.block_on(container.read_file(path, MAX_FILE_BYTES))?.with_context(|| format!("{self} has no file {path}"))
    }
}

impl std::fmt::Display for Source<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Machine => "this machine",
            Self::Image(image) => image.name,
        })
    }
}

/// An offline container of an image. It starts on first use, so an import that looks into no image needs no Docker.
pub struct ImageSource<'a> {
    flag: &'static str,
    name: &'a str,
    host: &'a OnceCell<Arc<Host>>,
    container: OnceCell<Container>,
}

impl<'a> ImageSource<'a> {
    pub fn new(flag: &'static str, name: &'a str, host: &'a OnceCell<Arc<Host>>) -> Self {
        Self { flag, name, host, container: OnceCell::new() }
    }

    pub fn is_started(&self) -> bool {
        self.container.get().is_some()
    }

    pub fn shell(&self, script: &str, arguments: &[&str]) -> Result<Output> {
        let (container, host) = self.started()?;
        let command = ["sh", "-c", script, "sh"].into_iter().chain(arguments.iter().copied());
        let output = host.block_on(container.exec(Exec::new(command).timeout(COMMAND_LIMIT)))?;
        output.exit_code.with_context(|| format!("a command in {} did not end", self.name))?;
        Ok(output)
    }

    pub fn upload(&self, files: &Tree, folder: &str) -> Result<()> {
        let (container, host) = self.started()?;
        Ok(host.block_on(container.upload(files, folder))?)
    }

    fn started(&self) -> Result<(&Container, &Host)> {
        let host = get_or_make(self.host, || {
            let host = Host::new()?;
            host.cancel_on_signals().map(|()| host)
        })?;
        let start = async {
            let engine = host.engine().await?;
            let idle = ContainerSpec::idle(&engine.image(self.name).await?);
            engine.run(ContainerSpec { entrypoint: Some(Vec::new()), user: Some("0".into()), ..idle }).await
        };
        let container = get_or_make(&self.container, || {
            host.block_on(start).map_err(|failure| anyhow!("can't look into {} {}: {failure}", self.flag, self.name))
        })?;
        Ok((container, host))
    }
}

fn get_or_make<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
