use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use programgen_evidence::seal::signature;
use programgen_evidence::writer;
use programgen_model::{Kind, Level, Policy, RunOptions, Status};
use programgen_tree::Snapshot;

use super::components::Components;
use super::variables::Variables;
use super::{Exit, one_of};
use crate::pipeline::batch::index::Index;
use crate::pipeline::batch::{Batch, Shard, resume};
use crate::pipeline::host::Host;
use crate::pipeline::registry::lock::Lock;
use crate::pipeline::settings::Settings;
use crate::pipeline::task::TaskPath;
use crate::pipeline::task::discover::{Dataset, Found, discover};
use crate::pipeline::verify::Verifier;
use crate::pipeline::{batch, policy};
use crate::show::{Format, Results};

const MANY: &str = "Many tasks";
const DIAGNOSTIC: &str = "Diagnostic runs (never certified)";

#[derive(clap::Args)]
pub struct Arguments {
    /// Tasks, or folders of tasks
    #[arg(value_name = "TASK", required = true)]
    tasks: Vec<PathBuf>,

    /// How deep to go; only `full` needs Docker
    #[arg(long, default_value = "full", value_parser = one_of(Level::ALL, Level::as_str))]
    level: Level,

    /// A new folder for the evidence [default: TASK/.programgen-verification/runs/ID]
    #[arg(long, value_name = "NEW_DIR")]
    evidence: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    components: Components,

    /// Use exactly the components in this lock
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,

    /// Sign certificates with this private key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,

    /// Take generation.json and generation/ from this folder instead of the task
    #[arg(long, value_name = "DIR")]
    generation: Option<PathBuf>,

    /// Where official ProgramBench tasks have their archives: DIR/TASK/tests/BRANCH.tar.gz
    #[arg(long, value_name = "DIR", env = "PROGRAMBENCH_BLOB_DIR")]
    blobs: Option<PathBuf>,

    #[command(flatten)]
    variables: Variables,

    /// Check that this package's implementation is nowhere in the agent's image
    #[arg(long, value_name = "NAME")]
    target_package: Option<String>,

    /// Also try to fool the task's grader
    #[arg(long)]
    hardening: bool,

    /// Build images without any cache, to show that they still build
    #[arg(long)]
    rebuild: bool,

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
    #[arg(long, help_heading = DIAGNOSTIC)]
    allow_network: bool,

    /// Run only this check; the others are unverified
    #[arg(long, value_name = "CHECK", value_delimiter = ',', help_heading = DIAGNOSTIC)]
    only: Vec<String>,

    /// Use this folder as the task's solution
    #[arg(long, value_name = "DIR", help_heading = DIAGNOSTIC)]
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
        let (policy, registry) = self.components.load(self.lock.as_deref().map(Lock::read).transpose()?.as_ref())?;
        let mut settings = self.settings(policy)?;
        let host = Host::with(registry)?;
        let known = host.registry.check_ids();
        if let Some(unknown) = self.only.iter().find(|id| !known.contains(id.as_str())) {
            bail!("there is no check `{unknown}`; `programgen checks list` shows them all");
        }
        let found = discover(&self.tasks)?;
        policy::check_task_names(&settings.policy, found.tasks())?;
        host.registry.compile_third_party()?;
        host.cancel_on_signals()?;
        let status = match found {
            Found::One(task) if self.shard.is_none() => self.one(&Verifier::new(host, settings), &task),
            found => {
                let dataset = found.into_dataset();
                settings.threads = 1;
                settings.refusals.clone_from(&dataset.absent);
                self.many(&Verifier::new(host, settings), &dataset)
            }
        };
        Ok(status?.into())
    }

    fn one(&self, verifier: &Verifier, task: &TaskPath) -> Result<Status> {
        let verified = match self.evidence.as_deref() {
            Some(folder) if self.resume => resume::one(verifier, task, folder)?,
            folder => verifier.verify(task, folder)?,
        };
        verified.evidence.as_deref().map(writer::sync_folder).transpose().context("can't flush the evidence")?;
        Ok(Results::one(self.format, &verified.located(task))?)
    }

    fn many(&self, verifier: &Verifier, dataset: &Dataset) -> Result<Status> {
        let in_shard = |task: &&TaskPath| self.shard.is_none_or(|shard| shard.contains(&task.name));
        let tasks: Vec<TaskPath> = dataset.tasks.iter().filter(in_shard).cloned().collect();
        let evidence = self.evidence.as_deref();
        let mut reused = None;
        if let Some(folder) = evidence {
            let mut index = Index::new(verifier, &dataset.tasks, self.shard)?;
            index.parts.clone_from(&dataset.parts);
            batch::open_folder(folder, &dataset.tasks, self.resume)?;
            reused = self.resume.then(|| resume::survey(verifier, &tasks, folder)).transpose()?;
            index.write(folder)?;
        }
        let jobs = self.jobs.map_or_else(crate::system::cores, usize::from);
        let mut results = Results::many(self.format);
        Batch { verifier, evidence, jobs, reused }.run(&tasks, |verified| Ok(results.add(&verified)?))?;
        for written in self.evidence.as_ref().map_or(self.tasks.as_slice(), std::slice::from_ref) {
            writer::sync_file_system(written).context("can't flush the evidence")?;
        }
        Ok(results.finish(evidence)?)
    }

    fn settings(&self, policy: Policy) -> Result<Settings> {
        let mut settings = Settings::new(self.level, policy);
        for (flag, folder) in
            [("--generation", &self.generation), ("--blobs", &self.blobs), ("--solution", &self.solution)]
        {
            if let Some(folder) = folder {
                ensure!(folder.is_dir(), "{flag} names {}, which is not a folder", folder.display());
            }
        }
        (settings.generation, settings.blobs) = (self.generation.clone(), self.blobs.clone());
        settings.rebuild = self.rebuild;
        settings.signing_key = self.sign.as_deref().map(signature::read_signing_key).transpose()?;
        if let Some(folder) = &self.solution {
            settings.solution = Some(Snapshot::take(folder, &[])?.tree().clone());
        }
        settings.options = RunOptions {
            hardening: self.hardening,
            target_package: self.target_package.clone(),
            allow_network: self.allow_network,
            only: self.only.clone(),
            kind: self.kind,
            image: self.image.clone(),
            solution: settings.solution.as_ref().map(|solution| solution.digest().to_string()),
            ..RunOptions::default()
        };
        self.variables.apply(&mut settings)?;
        if let Some(file) = &self.oracle_override {
            settings.override_oracle(file)?;
        }
        Ok(settings)
    }
}
