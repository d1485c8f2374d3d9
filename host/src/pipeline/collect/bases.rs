//! `raw/bases.json` lists the outside images that a task used, so that `--resume` notices when an image has changed.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use programgen_docker::Bases;
use programgen_evidence::json;
use serde::{Deserialize, Serialize};

use super::Collection;
use crate::pipeline::host::Host;

const FILE: &str = "raw/bases.json";

#[derive(Serialize, Deserialize)]
struct Recorded {
    /// Maps each name to the image's ID in the engine, or else to its digest in the registry. Null if neither is known.
    images: BTreeMap<String, Option<String>>,
    /// The list may lack an input, because a Dockerfile names an image through a variable or adds a download.
    incomplete: bool,
}

impl Collection<'_> {
    /// Call this after all trials, when every image has been asked for.
    pub(super) async fn keep_bases(&self) -> Result<()> {
        let runner = self.runner.get().and_then(|runner| runner.as_ref().ok());
        let Bases { names, incomplete } = runner.map(|runner| runner.bases()).unwrap_or_default();
        if names.is_empty() && !incomplete {
            return Ok(());
        }
        let mut images = BTreeMap::new();
        for name in names {
            images.insert(name.clone(), identify(self.host, &name).await);
        }
        self.evidence.write_json(FILE, &Recorded { images, incomplete }).map(drop)
    }
}

/// Checks that each outside image of an attempt is still the same. The error says why the attempt can't be reused.
pub async fn are_unchanged(host: &Host, attempt: &Path) -> Result<(), &'static str> {
    const UNKNOWN: &str = "a base image may have changed";
    if !attempt.join(FILE).exists() {
        return Ok(());
    }
    let recorded: Recorded = json::read_file(&attempt.join(FILE)).map_err(|_| UNKNOWN)?;
    for (name, before) in recorded.images {
        let (before, now) = before.zip(identify(host, &name).await).ok_or(UNKNOWN)?;
        if before != now {
            return Err("a base image changed");
        }
    }
    if recorded.incomplete { Err(UNKNOWN) } else { Ok(()) }
}

async fn identify(host: &Host, name: &str) -> Option<String> {
    host.engine().await.ok()?.identify(name).await
}
