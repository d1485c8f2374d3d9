use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::cli::components::Components;
use crate::pipeline::registry::Check;
use crate::pipeline::registry::lock::Lock;
use crate::show::{manual, to_stdout};
use crate::system::exit::Exit;
use crate::system::text::{BOLD, DIM, one_line};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    components: Components,

    /// List the components of this lock
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    /// One check a line
    Json,
    Markdown,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let (_, registry) = self.components.load(self.lock.as_deref().map(Lock::read).transpose()?.as_ref())?;
        let checks = registry.checks();
        to_stdout(|out| match self.format {
            Format::Markdown => write!(out, "{}", manual::all_checks(&registry)),
            Format::Json => checks.iter().try_for_each(|Check { declared, component }| {
                let mut line = json!(declared);
                line["component"] = json!(component.digest);
                line["component_name"] = json!(component.declaration.name);
                line["built_in"] = json!(component.built_in);
                writeln!(out, "{line}")
            }),
            Format::Human => checks.iter().try_for_each(|check| {
                let Check { declared, component } = check;
                let origin = if component.built_in { "built in" } else { "third party" };
                writeln!(out, "{BOLD}{}{BOLD:#}  {}, {}", declared.id, declared.level, manual::kinds(check))?;
                writeln!(out, "    {}\n    {DIM}{origin}: {}{DIM:#}", one_line(&declared.summary), component.digest)
            }),
        })?;
        Ok(Exit::Passed)
    }
}
