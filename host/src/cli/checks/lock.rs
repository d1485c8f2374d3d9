use std::path::{Path, PathBuf};

use anyhow::Result;
use programgen_evidence::{files, json};

use crate::cli::components::Components;
use crate::pipeline::registry::lock::Lock;
use crate::show::to_stdout;
use crate::system::exit::Exit;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    components: Components,

    /// Write the lock here instead of to stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace the file if it exists
    #[arg(long, requires = "out")]
    force: bool,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let (_, registry) = self.components.load(None)?;
        registry.compile_third_party()?;
        // Store a copy of each component, so that the lock still works if its file moves.
        registry.components().iter().filter(|component| !component.built_in).for_each(|component| component.retain());
        let folder = self.out.as_ref().map_or(PathBuf::from("."), |out| Path::new(".").join(out).with_file_name(""));
        let lock = json::pretty(&Lock::of(&registry, &folder)?)?;
        match &self.out {
            Some(out) => files::write(out, &lock, 0o644, self.force)?,
            None => to_stdout(|out| out.write_all(&lock))?,
        }
        Ok(Exit::Passed)
    }
}
