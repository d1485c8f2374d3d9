//! Writes the agent's environment. Without a base image, the dependencies are first pinned in a container.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use programgen_docker::{Build, ContainerSpec, Engine, Failure};
use programgen_tree::Tree;
use serde::Deserialize;

use super::repository::{Files, LINK};
use crate::pipeline::host::Host;

const PINNING_TIMEOUT: Duration = Duration::from_secs(1800);
const MAX_PINNED_BYTES: u64 = 64 << 20;
const FACTS: &str = "facts.json";

pub const COMPILER: (&str, &str) = ("g++", "g++");

/// How to make an image with a runtime, a test runner and a package's dependencies.
pub struct Recipe {
    /// A Debian image with the runtime.
    pub image: String,
    /// The programs to install if the image lacks them, besides git. Each has its Debian packages.
    pub programs: Vec<(&'static str, &'static str)>,
    /// Dockerfile lines that install what only the pinning needs.
    pub pinning_tools: String,
    /// The files of `/pinning`.
    pub pinning_files: Vec<(String, String)>,
    /// A command that runs online in a copy of the repository. It fills `/pinned` with files for `environment/`, and
    /// may leave [`Facts`] there.
    pub pin: String,
    /// Dockerfile lines that install the pinned files.
    pub install: String,
}

/// What the pinning found out.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Facts {
    package: Option<String>,
    needs_compiler: bool,
    /// Further lines for the Dockerfile.
    instructions: Vec<String>,
    warnings: Vec<String>,
}

pub struct Environment {
    /// The files of `environment/`.
    pub files: Tree,
    /// The package's name, if building it showed one.
    pub package: Option<String>,
}

impl Environment {
    pub fn from_base(image: &str) -> Self {
        let dockerfile = format!("FROM {image}\nUSER root\nWORKDIR /workspace\n");
        Self { files: Tree::empty().with_file("Dockerfile", dockerfile.into_bytes()), package: None }
    }
}

impl Recipe {
    pub fn pin<'a>(mut self, source: impl Iterator<Item = &'a Files>) -> Result<Environment> {
        let host = Host::new()?;
        host.cancel_on_signals()?;
        let pinned = host.block_on(async {
            let engine = host.engine().await?;
            if engine.local_image(&self.image).await?.is_none()
                && !self.image.contains('@')
                && let Some(digest) = engine.identify(&self.image).await
            {
                self.image = format!("{}@{digest}", self.image);
            }
            self.run(&engine, source).await
        });
        let pinned = pinned.map_err(explain).context("can't pin the dependencies; mend that, or pass --base-image")?;
        let facts: Facts =
            if pinned.is_file(FACTS) { serde_json::from_slice(&pinned.read(FACTS)?)? } else { Facts::default() };
        for warning in &facts.warnings {
            tracing::warn!("{}", crate::system::text::one_line(warning));
        }
        if facts.needs_compiler && !self.programs.contains(&COMPILER) {
            self.programs.push(COMPILER);
        }
        let further: String = facts.instructions.iter().flat_map(|line| [line, "\n"]).collect();
        let dockerfile = format!("{}{}{further}WORKDIR /workspace\n", self.start(), self.install);
        let files = pinned.select("", |entry| entry.is_file() && entry.path != FACTS)?;
        Ok(Environment { files: files.with_file("Dockerfile", dockerfile.into_bytes()), package: facts.package })
    }

    /// The lines that the pinning and the environment share, so that the engine runs them once.
    fn start(&self) -> String {
        let install = |(program, packages): &(&str, &str)| {
            format!(
                "RUN command -v {program} || {{ apt-get update && apt-get install --yes --no-install-recommends \
                 {packages} && rm -rf /var/lib/apt/lists/*; }}\n"
            )
        };
        let programs: String = [("git", "git")].iter().chain(&self.programs).map(install).collect();
        format!("FROM {}\nUSER root\n{programs}", self.image)
    }

    async fn run<'a>(&self, engine: &Engine, source: impl Iterator<Item = &'a Files>) -> Result<Tree, Failure> {
        let dockerfile = format!(
            "{}{}COPY pinning /pinning\nCOPY source /source\nWORKDIR /source\nRUN mkdir /pinned && {}\n",
            self.start(),
            self.pinning_tools,
            self.pin
        );
        let regular = source.flatten().filter(|(_, file)| file.mode != LINK);
        let source = regular.map(|(path, file)| (format!("source/{path}"), file.mode & 0o777, file.bytes.clone()));
        let own = self.pinning_files.iter().map(|(name, text)| (format!("pinning/{name}"), text.as_str()));
        let own = own.chain([("pinning/.keep".into(), ""), ("Dockerfile".into(), dockerfile.as_str())]);
        let context = Tree::from_files(source.chain(own.map(|(path, text)| (path, 0o644, text.as_bytes().to_vec()))));
        let image = engine.build(&Build { timeout: PINNING_TIMEOUT, ..Build::new(context) }).await?;
        let container = engine.create(ContainerSpec::idle(&image)).await?;
        Ok(container.download_folder("/pinned", MAX_PINNED_BYTES).await?.unwrap_or_else(Tree::empty))
    }
}

fn explain(failure: Failure) -> anyhow::Error {
    let output = String::from_utf8_lossy(&failure.output);
    let lines: Vec<&str> = output.lines().collect();
    anyhow!("{failure}\n{}", lines[lines.len().saturating_sub(25)..].join("\n"))
}
