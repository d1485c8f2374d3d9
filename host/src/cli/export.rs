use anyhow::Result;

use super::Exit;
use crate::make::programbench::{Export, Exported};
use crate::show::to_stdout;

#[derive(clap::Subcommand)]
pub enum Arguments {
    /// Write the folder, archives and Dockerfile with which `programbench eval` grades a task
    Programbench(Export),
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let Self::Programbench(export) = self;
        let Exported { folder, image, summary } = export.run()?;
        let context = folder.join("image").to_string_lossy().into_owned();
        let quoted = shlex::try_quote(&context).unwrap_or_else(|_| context.as_str().into());
        to_stdout(|out| writeln!(out, "Exported {summary}.\nNext: docker build --tag {image} {quoted}"))?;
        Ok(Exit::Passed)
    }
}
