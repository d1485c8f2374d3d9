use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use programgen_model::text::count;
use programgen_model::{Level, Status};

use super::inputs::{Replay, folder};
use super::variables::Variables;
use super::{Exit, PlainFormat};
use crate::pipeline::grade::{Candidate, Form, Graded, grade};
use crate::pipeline::host::Host;
use crate::pipeline::policy::load_policy;
use crate::pipeline::settings::Settings;
use crate::pipeline::task::discover::single;
use crate::show::to_stdout;
use crate::system::text::{BOLD, indented, one_line, status_style};

/// How many tests that did not pass are named in the terminal.
const NAMED_TESTS: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Exits 0 with a score, 1 if the score is below --min-score, and 3 if no score could be had.")]
pub struct Arguments {
    task: PathBuf,

    /// A folder with the files of the agent's working directory, or with a solve.sh to run
    submission: PathBuf,

    /// How to hand the folder in [default: script if it has a solve.sh, else files]
    #[arg(long = "as", value_enum, value_name = "FORM")]
    form: Option<Form>,

    /// Put the files in this folder of the container [default: the working directory]
    #[arg(long, value_name = "PATH", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    into: Option<String>,

    /// Empty that folder first, so that a file which the submission lacks is gone
    #[arg(long)]
    replace: bool,

    /// Exit 1 if the score is lower
    #[arg(long, value_name = "SCORE", value_parser = finite)]
    min_score: Option<f64>,

    /// Keep the trial's logs and reports in this new folder
    #[arg(long, value_name = "NEW_DIR")]
    logs: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,

    /// The policy [default: programgen/config.toml in your configuration folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Where official ProgramBench tasks have their archives: DIR/TASK/tests/BRANCH.tar.gz
    #[arg(long, value_name = "DIR", env = "PROGRAMBENCH_BLOB_DIR")]
    blobs: Option<PathBuf>,

    #[command(flatten)]
    replay: Replay,

    #[command(flatten)]
    variables: Variables,

    /// Use this image as the agent's
    #[arg(long, value_name = "REF")]
    image: Option<String>,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or("it must be a number")
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let mut settings = Settings::new(Level::Full, load_policy(self.config.as_deref())?);
        settings.blobs = folder("--blobs", self.blobs.as_ref())?;
        self.replay.apply(&mut settings)?;
        settings.options.image = self.image;
        self.variables.apply(&mut settings)?;
        let task = single(&self.task)?;
        let candidate = Candidate { folder: self.submission, form: self.form, into: self.into, replace: self.replace };
        let host = Host::new()?;
        host.cancel_on_signals()?;

        let graded = grade(&host, settings, &task, &candidate, self.logs.as_deref())?;
        to_stdout(|out| match self.format {
            PlainFormat::Json => writeln!(out, "{}", serde_json::to_string(&graded)?),
            PlainFormat::Human => describe(out, &graded),
        })?;
        Ok(match graded.scored.score {
            None => Exit::Unverified,
            Some(score) if self.min_score.is_some_and(|least| score < least) => Exit::Failed,
            Some(_) => Exit::Passed,
        })
    }
}

fn describe(out: &mut dyn Write, graded: &Graded) -> io::Result<()> {
    let Graded { scored, counts, output, .. } = graded;
    let name = one_line(&graded.task.name);
    let missed: Vec<_> = scored.tests.iter().filter(|(_, test)| test.outcome != "passed").collect();
    for (id, test) in missed.iter().take(NAMED_TESTS) {
        let message = test.message.as_ref().map(|message| format!(": {message}")).unwrap_or_default();
        writeln!(out, "{:8} {}", test.outcome, one_line(&format!("{id}{message}")))?;
    }
    if missed.len() > NAMED_TESTS {
        writeln!(out, "and {} more; `--format json` lists them all", missed.len() - NAMED_TESTS)?;
    }
    if !output.is_empty() && (scored.score.is_none() || (scored.tests.is_empty() && scored.score == Some(0.0))) {
        writeln!(out, "The last output:\n    {}", indented(output, 4))?;
    }
    if graded.submission.form == Form::Script {
        writeln!(out, "note: the submission was taken as a script, not as files")?;
    }
    for note in &scored.notes {
        writeln!(out, "note: {}", one_line(note))?;
    }
    let Some(score) = scored.score else {
        let style = status_style(Status::Unverified);
        let reason = indented(scored.reason.as_deref().unwrap_or_default(), 4);
        return writeln!(out, "{style}{name}: no score{style:#}: {reason}");
    };
    if scored.rewards.len() > 1 {
        let rewards: Vec<String> = scored.rewards.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        writeln!(out, "rewards: {}", one_line(&rewards.join(", ")))?;
    }
    write!(out, "{BOLD}{name}: score {score}{BOLD:#}")?;
    if !scored.tests.is_empty() {
        write!(out, " ({} of {} passed)", counts.get("passed").unwrap_or(&0), count(scored.tests.len(), "test"))?;
    }
    writeln!(out)
}
