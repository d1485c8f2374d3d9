use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use programgen_evidence::format::Traits;
use programgen_model::{Kind, Level};
use programgen_record::FOLDER;
use programgen_trial::Stopped;

use super::Exit;
use super::variables::Variables;
use crate::make::generation::Recording;
use crate::make::{nl2repo, programbench};
use crate::pipeline::host::Host;
use crate::pipeline::policy::load_policy;
use crate::pipeline::settings::Settings;
use crate::pipeline::task::{Task, discover};
use crate::show::to_stdout;
use crate::system::text::{indented, shell_word};

#[derive(clap::Args)]
pub struct Arguments {
    /// The task to measure
    #[arg(value_name = "TASK")]
    task: PathBuf,

    /// Replace the task's present measurement
    #[arg(long)]
    force: bool,

    /// The policy [default: programgen/config.toml in your configuration folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    variables: Variables,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let task = Task::open(discover::single(&self.task)?)?;
        if let Some(unhashed) = task.unhashed() {
            bail!(unhashed);
        }
        let mut settings = Settings::new(Level::Full, load_policy(self.config.as_deref())?.for_task(&task.path.name));
        self.variables.apply(&mut settings)?;
        let kind = Traits::of(task.tree(), task.tree()).kind;
        let recording = Recording { host: Host::new()?, task, settings, force: self.force };
        recording.host.cancel_on_signals()?;

        let summary = match kind {
            Kind::Nl2repo => nl2repo::record(&recording).map(summarise_nl2repo),
            Kind::Programbench => programbench::record(&recording),
            Kind::Harbor => bail!(
                "{} is a {kind} task, which has no generation record; `programgen verify` needs none",
                self.task.display()
            ),
        };
        match summary {
            Ok(summary) => {
                let task = shell_word(&self.task);
                to_stdout(|out| writeln!(out, "Recorded {summary}.\nNext: programgen verify {task}"))?;
                Ok(Exit::Passed)
            }
            // The arguments were valid, so this is not a wrong call, but nothing could be measured.
            Err(error) if error.is::<Stopped>() => {
                writeln!(std::io::stderr(), "error: nothing was recorded: {}", indented(&format!("{error:#}"), 2))?;
                Ok(Exit::Unverified)
            }
            Err(error) => Err(error),
        }
    }
}

fn summarise_nl2repo(nl2repo::Recorded { measured, gaps }: nl2repo::Recorded) -> String {
    for gap in gaps {
        tracing::warn!("{gap}; the grader's output is in {FOLDER}/run/");
    }
    let metrics = measured.metrics;
    let tests = metrics.tests.map_or("no test report".into(), |tests| {
        let (passed, failed, errors, skipped) = (tests.passed, tests.failed, tests.errors, tests.skipped);
        format!("{passed} passed, {failed} failed, {errors} in error, {skipped} skipped")
    });
    let coverage =
        metrics.coverage.map(|lines| format!("; {} of {} lines covered", lines.covered_lines, lines.total_lines));
    tests + &coverage.unwrap_or_default()
}
