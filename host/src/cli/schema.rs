use anyhow::Result;
use schemars::schema_for;

use super::Exit;
use crate::show::to_stdout;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_enum)]
    document: Document,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Document {
    Result,
    Manifest,
    Certificate,
    Receipt,
    Record,
    Lock,
    Policy,
    Trial,
    Footprint,
    Downloads,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let schema = match self.document {
            Document::Result => schema_for!(programgen_evidence::result::TaskResult),
            Document::Manifest => schema_for!(programgen_evidence::manifest::Manifest),
            Document::Certificate => schema_for!(programgen_evidence::seal::Certificate),
            Document::Receipt => schema_for!(programgen_evidence::seal::Receipt),
            Document::Record => schema_for!(programgen_record::Record),
            Document::Lock => schema_for!(crate::pipeline::registry::lock::Lock),
            Document::Policy => schema_for!(programgen_model::Policy),
            Document::Trial => schema_for!(programgen_trial::Trial),
            Document::Footprint => schema_for!(programgen_trial::footprint::Footprint),
            Document::Downloads => schema_for!(programgen_trial::downloads::Recording),
        };
        let text = programgen_evidence::json::pretty(&schema)?;
        to_stdout(|out| out.write_all(&text))?;
        Ok(Exit::Passed)
    }
}
