use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use programgen_downloads::Origins;
use programgen_evidence::seal::signature;
use programgen_evidence::writer;
use programgen_model::{Kind, Level, RunOptions, Status};
use programgen_tree::Snapshot;

use super::inputs::{self, Inputs};
use super::{Exit, one_of};
use crate::pipeline::batch::index::{Index, left_out_note};
use crate::pipeline::batch::{Batch, Shard, resume};
use crate::pipeline::host::Host;
use crate::pipeline::settings::Settings;
use crate::pipeline::task::TaskPath;
use crate::pipeline::task::changed::Change;
use crate::pipeline::task::discover::{Dataset, Found, discover};
use crate::pipeline::verify::Verifier;
use crate::pipeline::{batch, policy};
use crate::show::{Format, Results};

const MANY: &str = "Many tasks";
const DIAGNOSTIC: &str = "Diagnostic runs (never certified)";

#[derive(clap::Args)]
pub struct Arguments {
    /// Tasks, or folders of tasks
    #[arg(value_name = "TASK", required_unless_present = "files_of")]
    tasks: Vec<PathBuf>,

    /// How deep to go; only `full` needs Docker
    #[arg(long, default_value = "full", overrides_with = "level", value_parser = one_of(Level::ALL, Level::as_str))]
    level: Level,

    /// A new folder for the evidence [default: TASK/.programgen-verification/runs/ID]
    #[arg(long, value_name = "NEW_DIR")]
    evidence: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    inputs: Inputs,

    /// Sign certificates with this private key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,

    /// Check that this package's implementation is nowhere in the agent's image
    #[arg(long, value_name = "NAME")]
    target_package: Option<String>,

    /// Leave out forgery, mutation, instruction-match and stability
    #[arg(long, conflicts_with_all = ["hardening", "repeat"])]
    quick: bool,

    /// Also try the forgeries that attack the container or the test runner's process
    #[arg(long)]
    hardening: bool,

    /// Run the solution N more times, and name each flaky test
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: Option<u32>,

    /// Start no container for a task that fails on its files alone; the checks that need one are unverified
    #[arg(long)]
    fail_fast: bool,

    /// Verify only the tasks with a file that differs from this commit of git
    #[arg(long, value_name = "REF", help_heading = MANY)]
    changed_since: Option<String>,

    /// For a git hook: take the paths as files, and verify the tasks of DATASET that have or have lost one
    #[arg(long, value_name = "DATASET", overrides_with = "files_of", conflicts_with = "changed_since", help_heading = MANY)]
    files_of: Option<PathBuf>,

    /// The most tasks at once; fewer run if they declare more CPUs or memory than there is [default: the CPUs]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = MANY)]
    jobs: Option<u16>,

    /// Verify only part I of N, counted from 1
    #[arg(long, value_name = "I/N", help_heading = MANY)]
    shard: Option<Shard>,

    /// Continue in an existing folder of evidence: keep the verdicts that still hold, and try the rest again
    #[arg(long, requires = "evidence", help_heading = MANY)]
    resume: bool,

    /// Use this build as the reference, for the oracle and for gold
    #[arg(long, value_name = "FILE", help_heading = DIAGNOSTIC)]
    oracle_override: Option<PathBuf>,

    /// Give the controls a network
    #[arg(long, conflicts_with_all = ["offline", "downloads"], help_heading = DIAGNOSTIC)]
    allow_network: bool,

    /// Run only this check; the others are unverified
    #[arg(long, value_name = "CHECK", value_delimiter = ',', help_heading = DIAGNOSTIC)]
    only: Vec<String>,

    /// Use this folder as the task's solution
    #[arg(long, value_name = "DIR", conflicts_with = "solutions", help_heading = DIAGNOSTIC)]
    solution: Option<PathBuf>,

    /// Use this image as the agent's
    #[arg(long, value_name = "REF", help_heading = DIAGNOSTIC)]
    image: Option<String>,

    /// Treat the task as being of this kind
    #[arg(long, value_parser = one_of(Kind::ALL, Kind::as_str), help_heading = DIAGNOSTIC)]
    kind: Option<Kind>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let (settings, registry) = self.inputs.load(self.level)?;
        let mut settings = self.settings(settings)?;
        let host = Host::with(registry)?;
        let known = host.registry.check_ids();
        if let Some(unknown) = self.only.iter().find(|id| !known.contains(id.as_str())) {
            bail!("there is no check `{unknown}`; `programgen checks list` shows them all");
        }
        let found = discover(self.folders())?;
        let change = self.change()?;
        policy::check_task_names(&settings.policy, found.tasks())?;
        host.registry.compile_third_party()?;
        host.cancel_on_signals()?;
        // A hook must leave nothing in the checkout.
        let scratch = (self.files_of.is_some() && self.evidence.is_none()).then(tempfile::tempdir).transpose()?;
        let discarded = scratch.as_ref().map(|folder| folder.path().join("evidence"));
        let evidence = self.evidence.as_deref().or(discarded.as_deref());
        let status = match found {
            Found::One(task) if self.shard.is_none() => {
                self.one(&Verifier::new(host, settings), &task, change.as_ref(), evidence)
            }
            found => {
                let dataset = found.into_dataset();
                settings.threads = 1;
                settings.origins = Some(Origins::new(&settings.policy.downloads).map_err(anyhow::Error::msg)?);
                settings.refusals.clone_from(&dataset.absent);
                self.many(&Verifier::new(host, settings), &dataset, change.as_ref(), evidence)
            }
        };
        Ok(status?.into())
    }

    /// The folders to search for tasks.
    fn folders(&self) -> &[PathBuf] {
        self.files_of.as_ref().map_or(&self.tasks, std::slice::from_ref)
    }

    /// The change to which the run is limited, if it is.
    fn change(&self) -> Result<Option<Change>> {
        match (&self.changed_since, &self.files_of) {
            (Some(name), _) => Change::since(name, &self.tasks).context("--changed-since can't be used").map(Some),
            (None, Some(dataset)) => Change::of_files(&self.tasks, dataset).map(Some),
            (None, None) => Ok(None),
        }
    }

    fn one(
        &self,
        verifier: &Verifier,
        task: &TaskPath,
        change: Option<&Change>,
        evidence: Option<&Path>,
    ) -> Result<Status> {
        if change.is_some_and(|change| !change.touches(&task.root)) {
            let mut results = Results::many(self.format);
            results.note(format!("{} has not changed, so it was not verified", task.name));
            return Ok(results.finish(None)?);
        }
        let mut verified = match evidence {
            Some(folder) if self.resume => resume::one(verifier, task, folder)?,
            folder => verifier.verify(task, folder)?,
        };
        verified.evidence.take_if(|_| evidence != self.evidence.as_deref());
        verified.evidence.as_deref().map(writer::sync_folder).transpose().context("can't flush the evidence")?;
        Ok(Results::one(self.format, &verified.located(task))?)
    }

    fn many(
        &self,
        verifier: &Verifier,
        dataset: &Dataset,
        change: Option<&Change>,
        evidence: Option<&Path>,
    ) -> Result<Status> {
        let (wanted, unchanged) =
            change.map_or_else(|| (dataset.tasks.clone(), Vec::new()), |it| it.split(&dataset.tasks));
        let in_shard = |task: &&TaskPath| self.shard.is_none_or(|shard| shard.contains(&task.name));
        let tasks: Vec<TaskPath> = wanted.iter().filter(in_shard).cloned().collect();
        let commit = change.and_then(|change| change.commit.as_deref());
        let mut reused = None;
        if let Some(folder) = evidence {
            batch::open_folder(folder, &dataset.tasks, self.resume)?;
            // The folder goes on covering the unchanged tasks that an earlier run verified.
            let earlier = resume::with_current_evidence(verifier, &unchanged, folder);
            let mut index = Index::new(verifier, &[wanted, earlier].concat(), self.shard)?;
            index.parts.clone_from(&dataset.parts);
            index.leave_out(&unchanged, commit);
            reused = self.resume.then(|| resume::survey(verifier, &tasks, folder)).transpose()?;
            index.write(folder)?;
        }
        let jobs = self.jobs.map_or_else(crate::system::cores, usize::from);
        let mut results = Results::many(self.format);
        left_out_note(unchanged.len(), commit).into_iter().for_each(|note| results.note(note));
        Batch { verifier, evidence, jobs, reused }.run(&tasks, |verified| Ok(results.add(&verified)?))?;
        if evidence == self.evidence.as_deref() {
            for written in self.evidence.as_ref().map_or(self.folders(), std::slice::from_ref) {
                writer::sync_file_system(written).context("can't flush the evidence")?;
            }
        }
        Ok(results.finish(self.evidence.as_deref())?)
    }

    fn settings(&self, mut settings: Settings) -> Result<Settings> {
        ensure!(
            self.repeat.is_none() || self.level == Level::Full,
            "--repeat runs the solution, so it needs level full"
        );
        settings.fail_fast = self.fail_fast;
        settings.signing_key = self.sign.as_deref().map(signature::read_signing_key).transpose()?;
        if let Some(folder) = inputs::folder("--solution", self.solution.as_ref())? {
            settings.solution = Some(Snapshot::take(&folder, &[])?.tree().clone());
        }
        settings.options = RunOptions {
            hardening: self.hardening,
            quick: self.quick,
            repeat: self.repeat,
            target_package: self.target_package.clone(),
            allow_network: self.allow_network,
            only: self.only.clone(),
            kind: self.kind,
            image: self.image.clone(),
            solution: settings.solution.as_ref().map(|solution| solution.digest().to_string()),
            ..settings.options.clone()
        };
        if let Some(file) = &self.oracle_override {
            settings.override_oracle(file)?;
        }
        Ok(settings)
    }
}
