//! What the checks read, kept as evidence.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use programgen_evidence::places;
use programgen_evidence::writer::Evidence;
use programgen_sandbox::Reads;
use programgen_tree::{Digest, Trees, paths};

use crate::pipeline::subject;

const FILE: &str = "raw/judged/reads.json";

/// Lists the files that each check read. Those from an image or a footprint are copied, since an audit has no Docker.
pub fn keep(reads: &BTreeMap<String, Reads>, trees: &Trees, evidence: &Evidence) -> Result<()> {
    let mut kept = BTreeSet::new();
    for (name, files) in reads.values().flatten().filter(|(name, _)| !subject::SELF_CONTAINED.contains(&name.as_str()))
    {
        let Some(Ok(tree)) = trees.get(name) else { continue };
        for path in files {
            let digest = tree.get(path).and_then(|entry| entry.digest).filter(|digest| kept.insert(*digest));
            // What the check couldn't read is not kept, so an audit can't read it either.
            if let Some((digest, Ok(mut content))) = digest.map(|digest| (digest, tree.open(path))) {
                let is_masked = Digest::of_reader(&mut content)?.0 != digest;
                let folder = if is_masked { places::RETAINED_MASKED } else { places::RETAINED };
                content.rewind()?;
                evidence.copy(&paths::join(folder, &digest.hex()), content)?;
            }
        }
    }
    evidence.write_json(FILE, reads).map(drop)
}
