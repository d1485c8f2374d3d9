use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use programgen_evidence::{files, writer};
use programgen_model::Status;
use programgen_model::text::{count, some_of};

use super::{Exit, PlainFormat, one_of};
use crate::keep::select::{self, Cause, Choice, DatasetFile, Dropped, Filter, Layout, Runs, Selector, Written};
use crate::pipeline::host::Host;
use crate::pipeline::task::discover::{Dataset, discover};
use crate::show::find::Listing;
use crate::show::to_stdout;
use crate::system::text::{BOLD, DIM, one_line};

const FILTERS: &str = "Filters";
const EXAMPLES: usize = 3;
const REFUSALS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The evidence of one run or of several, oldest first; a later verdict replaces an earlier one
    #[arg(required = true)]
    evidence: Vec<PathBuf>,

    /// The dataset that was verified
    #[arg(long, value_name = "DATASET")]
    task: PathBuf,

    /// A new folder for the selected tasks
    #[arg(long, value_name = "NEW_DIR")]
    out: PathBuf,

    /// The name in dataset.toml [default: from the name of --out]
    #[arg(long, value_name = "ORG/NAME", value_parser = package_name)]
    name: Option<String>,

    /// Write the task `a/b` as `a__b`, since Harbor runs only the tasks directly in a folder
    #[arg(long)]
    flatten: bool,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,

    /// Keep the tasks that have one of these statuses
    #[arg(long, default_value = "passed", value_delimiter = ',', help_heading = FILTERS)]
    #[arg(value_parser = one_of(Status::ALL, Status::as_str))]
    status: Vec<Status>,

    /// Drop the tasks that have a finding of one of these rules, even a warning
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = FILTERS)]
    without_rule: Vec<String>,

    /// Keep only the tasks that have a finding of one of these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = FILTERS)]
    with_rule: Vec<String>,

    /// Drop the tasks that have a lower mutation score, or none
    #[arg(long, value_name = "0..1", value_parser = score, help_heading = FILTERS)]
    min_mutation_score: Option<f64>,

    /// Keep the tasks whose run was diagnostic
    #[arg(long, help_heading = FILTERS)]
    allow_diagnostic: bool,

    /// Keep every task of a group of duplicates, and not only the best
    #[arg(long, help_heading = FILTERS)]
    keep_duplicates: bool,

    /// Drop the tasks that duplicate one of this held-out dataset; may be repeated
    #[arg(long, value_name = "DATASET", help_heading = FILTERS)]
    against: Vec<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        files::refuse_existing(&self.out)?;
        let mut runs = self.runs()?;
        let dataset = discover(std::slice::from_ref(&self.task))?.into_dataset();
        runs.complete_names(&dataset.tasks);
        self.refuse_to_change_an_input(&dataset)?;
        let dataset_file = DatasetFile::new(&self.task, &self.out, self.name.as_deref())?;
        let filter = Filter {
            statuses: self.status.clone(),
            allows_diagnostic: self.allow_diagnostic,
            with_rules: self.with_rule.clone(),
            without_rules: self.without_rule.clone(),
            min_mutation_score: self.min_mutation_score,
        };
        let host = Host::new()?;
        let selector = Selector {
            host: &host,
            dataset: &dataset,
            runs: &runs,
            filter: &filter,
            keeps_duplicates: self.keep_duplicates,
            held_out: &self.against,
        };
        let choices = selector.choose()?;
        let written = selector.write(&choices, &Layout { dataset_file, flatten: self.flatten }, &self.out)?;
        writer::sync_file_system(&self.out)?;

        let summary = |out: &mut dyn Write| self.print_summary(out, &choices, &written);
        if self.format == PlainFormat::Json {
            choices.iter().try_for_each(|choice| to_stdout(|out| writeln!(out, "{}", choice.to_json()?)))?;
            drop(summary(&mut anstream::stderr()));
        } else {
            to_stdout(summary)?;
        }
        Ok(match () {
            () if dropped(&choices).any(|(_, dropped)| dropped.cause.is_refusal()) => Exit::Failed,
            () if dropped(&choices).count() == choices.len() => Exit::Unverified,
            () => Exit::Passed,
        })
    }

    fn runs(&self) -> Result<Runs> {
        let mut runs = Runs::default();
        for folder in &self.evidence {
            runs.add(Listing::of(folder)?.tasks.into_iter().map(|task| (task.name, task.folder)));
        }
        Ok(runs)
    }

    fn refuse_to_change_an_input(&self, dataset: &Dataset) -> Result<()> {
        let out = files::resolve(&self.out)?;
        // A dataset may link to tasks elsewhere.
        let tasks = dataset.tasks.iter().map(|task| &task.root);
        for input in [&self.task].into_iter().chain(&self.evidence).chain(&self.against).chain(tasks) {
            let is_inside = out.starts_with(files::resolve(input)?);
            ensure!(!is_inside, "--out is inside {}, which it would change; name a folder outside", input.display());
        }
        Ok(())
    }

    fn print_summary(&self, out: &mut dyn Write, choices: &[Choice], written: &Written) -> io::Result<()> {
        let mut by_cause = BTreeMap::<Cause, Vec<&String>>::new();
        dropped(choices).for_each(|(task, dropped)| by_cause.entry(dropped.cause).or_default().push(task));
        for (task, refused) in dropped(choices).filter(|(_, dropped)| dropped.cause.is_refusal()).take(REFUSALS_SHOWN) {
            writeln!(out, "{BOLD}refused{BOLD:#} {}: {}", one_line(task), one_line(&refused.reason))?;
        }
        let path = |name: &str| one_line(&self.out.join(name).display().to_string());
        if !by_cause.is_empty() {
            writeln!(out, "{BOLD}Dropped, by cause{BOLD:#} ({} has each task's reason)", path(select::DROPPED))?;
        }
        for (cause, tasks) in &by_cause {
            writeln!(out, "{:>7}  {cause}  {DIM}({}){DIM:#}", tasks.len(), one_line(&some_of(tasks, EXAMPLES)))?;
        }
        for (tasks, note) in [
            (written.uncertified, "without a certificate".into()),
            (
                written.with_reference,
                format!("with a reference in {}, for `verify --solutions`", path(select::SOLUTIONS)),
            ),
            (written.not_for_harbor, "left out of dataset.toml, since Harbor can't package such a task".into()),
            (written.nested, "in subfolders, where Harbor doesn't look; run each subfolder, or use --flatten".into()),
        ] {
            if tasks > 0 {
                writeln!(out, "note: {} {note}", count(tasks, "selected task"))?;
            }
        }
        let selected = choices.len() - dropped(choices).count();
        let folder = one_line(&self.out.display().to_string());
        writeln!(out, "selected {selected} of {}: {folder}", count(choices.len(), "task"))
    }
}

fn dropped(choices: &[Choice]) -> impl Iterator<Item = (&String, &Dropped)> {
    choices.iter().filter_map(|choice| Some((&choice.task, choice.dropped.as_ref()?)))
}

fn package_name(name: &str) -> Result<String, &'static str> {
    let rule =
        "Harbor wants ORG/NAME, each made of letters, digits, `.`, `_` and `-`, and starting with a letter or digit";
    select::is_package_name(name).then(|| name.into()).ok_or(rule)
}

fn score(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|score| (0.0..=1.0).contains(score)).ok_or("a score is a number from 0 to 1")
}
