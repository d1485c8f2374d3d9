use std::io::{self, Write};

use anyhow::Result;
use programgen_model::Status;
use programgen_model::text::count;

use super::{Exit, PlainFormat};
use crate::make::references::{self, Outcome};
use crate::make::{nl2repo, programbench};
use crate::show::to_stdout;
use crate::system::text::{DIM, one_line, shell_word, status_style};

#[derive(clap::Subcommand)]
pub enum Import {
    /// Make a task from a repository and its instruction
    Nl2repo(Box<nl2repo::Import>),
    /// Make a task from a program, its documentation and a pytest suite
    Programbench(Box<programbench::Import>),
    /// Make reference solutions from the rewarded trials of Harbor's jobs
    #[command(after_help = "Exit status: 0 if any task got a reference; 1 if none did; 2 wrong call.")]
    HarborJob(HarborJob),
}

#[derive(clap::Args)]
pub struct HarborJob {
    #[command(flatten)]
    import: references::Import,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

impl Import {
    pub fn run(self) -> Result<Exit> {
        let (task, summary) = match self {
            Self::HarborJob(arguments) => return arguments.run(),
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
        to_stdout(|out| writeln!(out, "Imported {summary}.\nNext: programgen record {}", shell_word(&task)))?;
        Ok(Exit::Passed)
    }
}

impl HarborJob {
    fn run(self) -> Result<Exit> {
        let imported = self.import.run()?;
        for problem in &imported.unreadable_trials {
            tracing::warn!("{}", one_line(problem));
        }
        let made = imported.tasks.iter().filter(|task| task.reference.is_some()).count();
        let closing = |out: &mut dyn Write| {
            writeln!(out, "Made a reference for {made} of {}.", count(imported.tasks.len(), "task"))?;
            match made {
                0 => Ok(()),
                _ => writeln!(out, "Next: programgen verify DATASET --solutions {}", shell_word(&self.import.out)),
            }
        };
        to_stdout(|out| {
            imported.tasks.iter().try_for_each(|task| match self.format {
                PlainFormat::Human => print_outcome(out, task),
                PlainFormat::Json => writeln!(out, "{}", serde_json::to_string(task)?),
            })
        })?;
        match self.format {
            PlainFormat::Human => to_stdout(|out| writeln!(out).and_then(|()| closing(out)))?,
            PlainFormat::Json => drop(closing(&mut io::stderr())),
        }
        Ok(if made == 0 { Exit::Failed } else { Exit::Passed })
    }
}

fn print_outcome(out: &mut dyn Write, outcome: &Outcome) -> io::Result<()> {
    let task = one_line(&outcome.task);
    let Some(origin) = &outcome.reference else {
        let style = status_style(Status::Unverified);
        let reason = one_line(outcome.reason.as_deref().unwrap_or_default());
        return writeln!(out, "{style}none{style:#}  {task}\n      {reason}");
    };
    let style = status_style(Status::Passed);
    let source = format!("the {} of {} in {}/{}", origin.from.as_str(), origin.agent, origin.job, origin.trial);
    writeln!(out, "{style}made{style:#}  {task}  {DIM}from {}{DIM:#}", one_line(&source))?;
    origin.cautions.iter().try_for_each(|caution| writeln!(out, "      caution: {}", one_line(caution)))
}
