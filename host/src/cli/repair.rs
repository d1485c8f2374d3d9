use std::path::PathBuf;

use anyhow::Result;
use programgen_model::{Level, text};

use super::variables::Variables;
use super::{Exit, PlainFormat, one_of};
use crate::make::repair::{Ending, Repair, Repairer, Summary};
use crate::pipeline::host::Host;
use crate::pipeline::policy::load_policy;
use crate::pipeline::settings::Settings;
use crate::pipeline::task::discover;
use crate::pipeline::verify::Verifier;
use crate::show::{human, to_stdout};
use crate::system::text::one_line;

#[derive(clap::Args)]
pub struct Arguments {
    /// The task to repair; it is never changed
    #[arg(value_name = "TASK")]
    task: PathBuf,

    /// Runs in a copy of the task, with the failures as JSON on stdin, and edits the copy
    #[arg(long, value_name = "CMD")]
    command: String,

    /// A new folder for every round's copy, failures and evidence
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// The level at which each round is verified
    #[arg(long, default_value = "full", value_parser = one_of(Level::ALL, Level::as_str))]
    level: Level,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,

    /// The policy [default: programgen/config.toml in your configuration folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    variables: Variables,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let task = discover::single(&self.task)?;
        let repairer = Repairer::new(&self.command, &task.root)?;
        let mut settings = Settings::new(self.level, load_policy(self.config.as_deref())?);
        self.variables.apply(&mut settings)?;
        let host = Host::new()?;
        host.cancel_on_signals()?;

        let (summary, verified) = Repair::new(Verifier::new(host, settings), task, repairer, &self.out)?.run()?;
        to_stdout(|out| match self.format {
            PlainFormat::Json => writeln!(out, "{}", serde_json::to_string(&summary)?),
            PlainFormat::Human => {
                human::task(out, &verified)?;
                writeln!(out, "\n{}\nEvery round is in {}.", one_line(&self.conclusion(&summary)), self.out.display())
            }
        })?;
        Ok(summary.status.into())
    }

    fn conclusion(&self, summary: &Summary) -> String {
        let rounds = text::count(summary.rounds.len().saturating_sub(1), "round");
        let error = summary.rounds.last().and_then(|round| round.error.as_deref());
        let cause = match (summary.ended, &summary.repaired) {
            (Ending::Passed, None) => return "The task passes as it is.".into(),
            (Ending::Passed, Some(task)) => return format!("Repaired in {rounds}: {}", self.out.join(task).display()),
            (Ending::Unverified, _) => "no check failed, so the command has nothing to repair",
            (Ending::OutOfRounds, _) => "[tests] repair_rounds allows no more",
            (Ending::NoChange, _) => "the command changed nothing",
            (Ending::Interrupted, _) => "it was interrupted",
            (Ending::CommandFailed | Ending::NotRecorded, _) => error.unwrap_or_default(),
        };
        format!("Not repaired after {rounds}: {cause}.")
    }
}
