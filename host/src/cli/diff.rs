use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use crate::show::diff::Diff;
use crate::show::to_stdout;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 no regression; 1 a task that passed no longer does; 2 wrong call; \
    3 evidence that is not intact may hide a regression.")]
pub struct Arguments {
    /// The evidence of the earlier run, of one task or of a dataset
    old: PathBuf,

    /// The evidence of the later run; it may cover only some of the tasks
    new: PathBuf,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    /// A line for each task that changed
    Json,
    /// A short summary for a pull request's comment or a job's page
    Markdown,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let diff = Diff::of(&self.old, &self.new)?;
        to_stdout(|out| match self.format {
            Format::Human => diff.human(out),
            Format::Json => diff.json(out),
            Format::Markdown => diff.markdown(out),
        })?;
        if !matches!(self.format, Format::Human) {
            // A closed stderr is no reason to lose the exit status.
            let _ = diff.closing(&mut anstream::stderr());
        }
        Ok(diff.status().into())
    }
}
