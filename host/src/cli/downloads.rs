use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use programgen_downloads::{Change, Drift, Origins};
use programgen_model::policy::Downloads;
use programgen_model::text::count;
use serde::Deserialize;

use super::{Exit, PlainFormat};
use crate::pipeline::batch::index::Index;
use crate::pipeline::policy::load_policy;
use crate::pipeline::recordings::{Recordings, Stored};
use crate::show::to_stdout;
use crate::system::key::keyed_digest;
use crate::system::text::{one_line, with_json_escapes};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch each recorded download again, and say what has changed at the origins
    Drift(Arguments),
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The evidence of a task or of a batch
    evidence: PathBuf,

    /// The policy, for its [downloads] table [default: programgen/config.toml in your configuration folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

pub fn recordings_in(evidence: &Path) -> Result<Recordings> {
    Recordings::new(evidence, Index::read(evidence)?.map(|index| index.tasks.into_keys().collect()))
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        let Self::Drift(Arguments { evidence, config, format }) = self;
        let policy = load_policy(config.as_deref())?.downloads;
        let runtime = tokio::runtime::Runtime::new()?;
        let mut comparer = programgen_downloads::Comparer::default();
        let (mut same, mut changed, mut unknown) = (0, 0, 0);
        for stored in recordings_in(&evidence)?.all() {
            let stored = stored?;
            let Some(earlier) = &stored.earlier else { continue };
            let origins = Origins::new(&with_own_mirrors(&policy, &stored)?).map_err(|error| anyhow!(error))?;
            for drift in runtime.block_on(comparer.compare(&origins, earlier)) {
                *match drift.change {
                    Change::Same => &mut same,
                    Change::Differs(_) => &mut changed,
                    Change::Unknown(_) => &mut unknown,
                } += 1;
                if let Some(line) = line(&stored.result.task.name, &drift, format) {
                    to_stdout(|out| writeln!(out, "{line}"))?;
                }
            }
        }
        if format == PlainFormat::Human {
            let all = count(same + changed + unknown, "recorded download");
            to_stdout(|out| writeln!(out, "{all}: {same} unchanged, {changed} changed, {unknown} not compared"))?;
        }
        Ok(match (changed, unknown) {
            (0, 0) => Exit::Passed,
            (0, _) => Exit::Unverified,
            _ => Exit::Failed,
        })
    }
}

/// Adds the recording's mirrors if this user chose them. A stranger's could lead to any private address.
fn with_own_mirrors(policy: &Downloads, stored: &Stored) -> Result<Downloads> {
    let mut mirror = Downloads::deserialize(&stored.result.policy["downloads"]).unwrap_or_default().mirror;
    let tag = stored.earlier.as_ref().and_then(|earlier| earlier.recording.mirror_tag.as_ref());
    if tag.is_none() || tag != Some(&keyed_digest(&mirror)?.to_string()) {
        mirror.clear();
    }
    mirror.extend(policy.mirror.clone());
    Ok(Downloads { mirror, ..policy.clone() })
}

fn line(task: &str, Drift { request, change }: &Drift, format: PlainFormat) -> Option<String> {
    let (word, detail) = match change {
        Change::Same => ("unchanged", ""),
        Change::Differs(how) => ("changed", how.as_str()),
        Change::Unknown(why) => ("unknown", why.as_str()),
    };
    match format {
        PlainFormat::Json => {
            let json = serde_json::json!({
                "task": task, "method": request.method, "url": request.url, "drift": word, "detail": detail,
            });
            Some(with_json_escapes(&json.to_string()))
        }
        PlainFormat::Human if *change == Change::Same => None,
        PlainFormat::Human => Some(one_line(&format!("{word}  {task}  {} {}: {detail}", request.method, request.url))),
    }
}
