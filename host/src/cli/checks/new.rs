use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use programgen_evidence::files;

use crate::make::authoring::kit;
use crate::make::authoring::kit::{Language, Template};
use crate::pipeline::registry::Registry;
use crate::show::to_stdout;
use crate::system::exit::Exit;

#[derive(clap::Args)]
pub struct Arguments {
    /// A new folder. Its name becomes the check's id
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    #[arg(long, value_enum, default_value_t)]
    language: Language,

    /// What the check starts as
    #[arg(long, value_enum, default_value_t)]
    template: Template,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let name = self.folder.file_name().and_then(|name| name.to_str()).context("the folder needs a name")?;
        let plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
        ensure!(
            plain && name.len() <= 64 && name.starts_with(|first: char| first.is_ascii_lowercase()),
            "`{name}` can't be a check's id: start with a letter, and use only a-z, 0-9, `-` and `_`"
        );
        let registry = Registry::built_in()?;
        ensure!(
            !registry.check_ids().contains(name)
                && registry.named(name).is_err()
                && registry.controls().all(|(_, control)| control.name != name),
            "`{name}` is built in; pick another name"
        );
        files::create_folder_with(&self.folder, |folder| {
            files::write_tree(&kit::project(name, self.language, self.template), folder)
        })?;
        to_stdout(|out| writeln!(out, "wrote {}; its README.md says how to build and test it", self.folder.display()))?;
        Ok(Exit::Passed)
    }
}
