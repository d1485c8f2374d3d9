use anyhow::Result;

use super::Exit;
use crate::make::programbench::{Export, Exported};
use crate::show::to_stdout;
use crate::system::text::shell_word;

#[derive(clap::Subcommand)]
pub enum Arguments {
    /// Write the folder, archives and Dockerfile with which `programbench eval` grades a task
    Programbench(Export),
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let Self::Programbench(export) = self;
        let Exported { folder, image, summary } = export.run()?;
        let context = shell_word(&folder.join("image"));
        to_stdout(|out| writeln!(out, "Exported {summary}.\nNext: docker build --tag {image} {context}"))?;
        Ok(Exit::Passed)
    }
}
