//! The command line. Each command parses its arguments, calls the library and prints.

mod audit;
mod checks;
mod cohort;
mod components;
mod diff;
mod doctor;
mod downloads;
mod duplicates;
mod explain;
mod export;
mod fix;
mod grade;
mod import;
mod inputs;
mod keygen;
mod merge;
mod publish;
mod record;
mod repair;
mod replay;
mod report;
mod schema;
mod select;
mod variables;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::system::exit::Exit;
use crate::system::text::indented;

/// Verifies coding-benchmark tasks and leaves evidence that a stranger can check again.
#[derive(Parser)]
#[command(name = "programgen", version, after_help = "Exit status: 0 passed; 1 failed; 2 wrong call; 3 unverified.")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Log more to stderr
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Verify tasks, or every task under a folder
    Verify(Box<verify::Arguments>),
    /// Check evidence again: every hash and every verdict, with no Docker
    Audit(audit::Arguments),
    /// Bundle a certified task with its evidence and components
    Publish(publish::Arguments),
    /// Join the evidence of shards
    Merge(merge::Arguments),
    /// Draw evidence as one HTML file
    Report(report::Arguments),
    /// Mend mechanical faults, and write the tasks to a new folder
    Fix(Box<fix::Arguments>),
    /// Compare two runs, and list the tasks that got worse or better
    Diff(diff::Arguments),
    /// Group tasks that are the same or nearly so
    Duplicates(duplicates::Arguments),
    /// Write the tasks that passed as a new dataset
    Select(select::Arguments),
    /// Examine the downloads that were recorded in evidence
    #[command(subcommand)]
    Downloads(downloads::Command),
    /// See, pin, write, stamp and test checks
    #[command(subcommand)]
    Checks(checks::Arguments),
    /// Print the page of a rule or a check
    Explain(explain::Arguments),
    /// Make a key pair for signing certificates
    Keygen(keygen::Arguments),
    /// Print the JSON Schema of a document
    Schema(schema::Arguments),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Make a task from a real repository or program
    #[command(subcommand)]
    Import(import::Import),
    /// Measure a task in its final image, and write its generation record
    Record(record::Arguments),
    /// Score a submission with a task's own grader
    Grade(Box<grade::Arguments>),
    /// Write a task in another tool's layout
    #[command(subcommand)]
    Export(export::Arguments),
    /// Verify historical tasks, with records derived from what was kept of their making
    Replay(Box<replay::Arguments>),
    /// Keep the record of accepted tasks and their replacements
    #[command(subcommand)]
    Cohort(Box<cohort::Cohort>),
    /// Hand a task's failures to a command, then record and verify its repaired copy
    Repair(repair::Arguments),
    /// Check this machine's set-up: Docker, BuildKit, the cache and the policy
    Doctor(doctor::Arguments),
}

impl Command {
    fn run(self) -> Result<Exit> {
        match self {
            Self::Doctor(arguments) => arguments.run(),
            Self::Import(import) => import.run(),
            Self::Record(arguments) => arguments.run(),
            Self::Replay(arguments) => arguments.run(),
            Self::Cohort(cohort) => cohort.run(),
            Self::Repair(arguments) => arguments.run(),
            Self::Verify(arguments) => arguments.run(),
            Self::Report(arguments) => arguments.run(),
            Self::Audit(arguments) => arguments.run(),
            Self::Publish(arguments) => arguments.run(),
            Self::Merge(arguments) => arguments.run(),
            Self::Select(arguments) => arguments.run(),
            Self::Diff(arguments) => arguments.run(),
            Self::Duplicates(arguments) => arguments.run(),
            Self::Fix(arguments) => arguments.run(),
            Self::Grade(arguments) => arguments.run(),
            Self::Export(arguments) => arguments.run(),
            Self::Downloads(command) => command.run(),
            Self::Checks(arguments) => arguments.run(),
            Self::Explain(arguments) => arguments.run(),
            Self::Keygen(arguments) => arguments.run(),
            Self::Schema(arguments) => arguments.run(),
            Self::Completions { shell } => completions(shell),
        }
    }
}

/// The `--format` of commands that print no task results.
#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum PlainFormat {
    #[default]
    Human,
    Json,
}

/// Parses one of an enum's words, and lists them in the help.
fn one_of<T>(all: &'static [T], word: fn(T) -> &'static str) -> impl clap::builder::TypedValueParser<Value = T>
where
    T: Copy + std::str::FromStr<Err = String> + Send + Sync + 'static,
{
    use clap::builder::{PossibleValuesParser, TypedValueParser};
    PossibleValuesParser::new(all.iter().map(|value| word(*value))).try_map(|word| word.parse::<T>())
}

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    crate::show::to_stdout(|out| {
        clap_complete::generate(shell, &mut <Cli as clap::CommandFactory>::command(), "programgen", out);
        Ok(())
    })?;
    Ok(Exit::Passed)
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(cli.verbose);
    let exit = cli.command.run().unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "error: {}", indented(&format!("{error:#}"), 2));
        Exit::WrongCall
    });
    ExitCode::from(exit as u8)
}

fn start_logging(verbose: bool) {
    use tracing_subscriber::prelude::*;
    let level = if verbose { tracing::Level::DEBUG } else { tracing::Level::WARN };
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).without_time().with_target(false);
    let ours = tracing_subscriber::filter::Targets::new().with_target("programgen", level);
    tracing_subscriber::registry().with(lines).with(ours).init();
}
