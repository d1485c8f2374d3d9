use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use programgen_evidence::seal::signature;
use programgen_evidence::writer;
use programgen_model::Level;

use super::components::Components;
use super::variables::Variables;
use super::{Exit, one_of};
use crate::make::replay::Replay;
use crate::pipeline::batch;
use crate::pipeline::batch::Batch;
use crate::pipeline::batch::index::Index;
use crate::pipeline::host::Host;
use crate::pipeline::settings::Settings;
use crate::pipeline::verify::Verifier;
use crate::show::{Format, Results};

#[derive(clap::Args)]
#[command(after_help = r#"The manifest links each task to what was kept of its making, by paths relative to itself:

  {"tasks": [{"task": "tasks/a", "state": "state/a", "source": "checkouts/a"}]}

The state holds what generation/ would. If its files have other names, give each one's role:

  "files": {"measurement": "out/junit.xml", "coverage": "out/cov.json"}"#)]
pub struct Arguments {
    manifest: PathBuf,

    /// A new folder, which gets one for each task
    #[arg(long, value_name = "NEW_DIR")]
    evidence: PathBuf,

    /// How deep to go; only `full` needs Docker
    #[arg(long, default_value = "full", value_parser = one_of(Level::ALL, Level::as_str))]
    level: Level,

    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    components: Components,

    /// How many tasks to verify at once [default: the number of CPUs]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Sign certificates with this private key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,

    /// Where official ProgramBench tasks have their archives: DIR/TASK/tests/BRANCH.tar.gz
    #[arg(long, value_name = "DIR", env = "PROGRAMBENCH_BLOB_DIR")]
    blobs: Option<PathBuf>,

    #[command(flatten)]
    variables: Variables,

    /// Use this build as the reference, for the oracle and for gold; the run is diagnostic, and never certified
    #[arg(long, value_name = "FILE")]
    oracle_override: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let (policy, registry) = self.components.load(None)?;
        let mut settings = Settings::new(self.level, policy);
        let host = Host::with(registry)?;
        settings.blobs.clone_from(&self.blobs);
        self.variables.apply(&mut settings)?;
        settings.signing_key = self.sign.as_deref().map(signature::read_signing_key).transpose()?;
        if let Some(file) = &self.oracle_override {
            settings.override_oracle(file)?;
        }
        host.registry.compile_third_party()?;
        host.cancel_on_signals()?;
        let replay = Replay::prepare(&host, &self.manifest, &self.evidence, &mut settings)?;
        let verifier = Verifier::new(host, settings);

        let mut index = Index::new(&verifier, &replay.tasks, None)?;
        index.parts = index.tasks.keys().cloned().collect();
        batch::open_folder(&self.evidence, &replay.tasks, false)?;
        index.write(&self.evidence)?;
        let jobs = self.jobs.map_or_else(crate::system::cores, usize::from);
        let batch = Batch { verifier: &verifier, evidence: Some(&self.evidence), jobs, reused: None };
        let mut results = Results::many(self.format);
        batch.run(&replay.tasks, |verified| Ok(results.add(&verified)?))?;
        writer::sync_file_system(&self.evidence).context("can't flush the evidence")?;
        Ok(results.finish(Some(&self.evidence))?.into())
    }
}
