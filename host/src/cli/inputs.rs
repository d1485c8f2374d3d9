//! The flags that say what a task is run with, for every command that runs tasks as `verify` does.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use programgen_model::Level;

use super::components::Components;
use super::variables::Variables;
use crate::pipeline::registry::Registry;
use crate::pipeline::registry::lock::Lock;
use crate::pipeline::settings::Settings;

#[derive(clap::Args)]
pub struct Inputs {
    #[command(flatten)]
    components: Components,

    /// Use exactly the components in this lock
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,

    /// Take generation.json and generation/ from this folder instead of the task
    #[arg(long, value_name = "DIR")]
    generation: Option<PathBuf>,

    /// Where official ProgramBench tasks have their archives: DIR/TASK/tests/BRANCH.tar.gz
    #[arg(long, value_name = "DIR", env = "PROGRAMBENCH_BLOB_DIR")]
    blobs: Option<PathBuf>,

    /// References for the tasks that have no solution: DIR/NAME/solve.sh
    #[arg(long, value_name = "DIR")]
    solutions: Option<PathBuf>,

    #[command(flatten)]
    replay: Replay,

    #[command(flatten)]
    variables: Variables,

    /// Build images without any cache, to show that they still build
    #[arg(long)]
    rebuild: bool,
}

impl Inputs {
    /// Loads the policy and the components, and returns the settings that these flags ask for.
    pub fn load(&self, level: Level) -> Result<(Settings, Registry)> {
        let (policy, registry) = self.components.load(self.lock.as_deref().map(Lock::read).transpose()?.as_ref())?;
        let mut settings = Settings::new(level, policy);
        settings.generation = folder("--generation", self.generation.as_ref())?;
        settings.blobs = folder("--blobs", self.blobs.as_ref())?;
        settings.solutions = folder("--solutions", self.solutions.as_ref())?;
        settings.rebuild = self.rebuild;
        self.replay.apply(&mut settings)?;
        self.variables.apply(&mut settings)?;
        Ok((settings, registry))
    }
}

#[derive(clap::Args)]
pub struct Replay {
    /// Record no download; a task that needs one is unverified
    #[arg(long)]
    offline: bool,

    /// Replay the downloads in this earlier evidence, and fetch nothing
    #[arg(long, value_name = "EVIDENCE")]
    downloads: Option<PathBuf>,
}

impl Replay {
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        settings.recordings = self.downloads.as_deref().map(super::downloads::recordings_in).transpose()?;
        settings.options.offline = self.offline;
        settings.options.earlier_downloads = self.downloads.is_some();
        Ok(())
    }
}

/// The value of a flag that must name a folder.
pub fn folder(flag: &str, named: Option<&PathBuf>) -> Result<Option<PathBuf>> {
    if let Some(folder) = named {
        ensure!(folder.is_dir(), "{flag} names {}, which is not a folder", folder.display());
    }
    Ok(named.cloned())
}
