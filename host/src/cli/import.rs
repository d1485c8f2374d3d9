use anyhow::Result;
use programgen_model::text::count;

use super::Exit;
use crate::make::{nl2repo, programbench};
use crate::show::to_stdout;

#[derive(clap::Subcommand)]
pub enum Import {
    /// Make a task from a repository and its instruction
    Nl2repo(Box<nl2repo::Import>),
    /// Make a task from a program, its documentation and a pytest suite
    Programbench(Box<programbench::Import>),
}

impl Import {
    pub fn run(self) -> Result<Exit> {
        let (task, summary) = match self {
            Self::Programbench(import) => (import.out.clone(), import.run()?),
            Self::Nl2repo(import) => {
                let task = import.out.clone();
                let made = import.run()?;
                let solution = count(made.solution_files, "file");
                let hidden = count(made.hidden_files, "file");
                (
                    task,
                    format!(
                        "{} ({}), with {solution} in the solution and {hidden} hidden",
                        made.package, made.language
                    ),
                )
            }
        };
        let task = task.to_string_lossy();
        let quoted = shlex::try_quote(&task).unwrap_or_else(|_| task.clone());
        to_stdout(|out| writeln!(out, "Imported {summary}.\nNext: programgen record {quoted}"))?;
        Ok(Exit::Passed)
    }
}
