use std::path::{Path, PathBuf};

use anyhow::Result;
use programgen_evidence::{files, writer};

use super::Exit;
use crate::pipeline::batch::merge;
use crate::pipeline::batch::merge::Shards;
use crate::pipeline::host::Host;
use crate::show::{Format, Results};

#[derive(clap::Args)]
pub struct Arguments {
    /// The evidence of each shard, or one folder that holds them all
    #[arg(value_name = "EVIDENCE", required = true)]
    shards: Vec<PathBuf>,

    /// Also copy each task's evidence into this new folder
    #[arg(long, alias = "evidence", value_name = "NEW_DIR")]
    out: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

impl Arguments {
    pub fn run(self) -> Result<Exit> {
        let shards = Shards::open(&self.shards)?;
        let host = Host::new()?;
        let mut results = Results::many(self.format);
        shards.index.partial_note().into_iter().for_each(|note| results.note(note));
        let mut join = |merged: Option<&Path>| {
            shards.results(&host).try_for_each(|verified| {
                let verified = verified?;
                merged.map(|merged| merge::copy(&verified, merged)).transpose()?;
                anyhow::Ok(results.add(&verified)?)
            })
        };
        match &self.out {
            None => join(None)?,
            Some(out) => {
                files::create_folder_with(out, |merged| shards.index.write(merged).and_then(|()| join(Some(merged))))?;
                writer::sync_file_system(out)?;
            }
        }
        Ok(results.finish(self.out.as_deref())?.into())
    }
}
