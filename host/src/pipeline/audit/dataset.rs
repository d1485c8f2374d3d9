//! Audits the evidence of a batch against the dataset as it is now.

use std::path::Path;

use anyhow::{Context, Result};
use programgen_evidence::seal::attempts;
use programgen_tree::decode_name;

use super::{Audit, Auditor};
use crate::pipeline::batch::index::Index;
use crate::pipeline::task::discover::discover;

impl Auditor {
    /// Audits each task that the index lists. Each task that the dataset has gained since is reported as unverified.
    pub(crate) fn audit_dataset(&self, index: &Index, evidence: &Path, dataset: &Path) -> impl Iterator<Item = Audit> {
        let listed = index.own_tasks().map(|(name, _)| {
            let audit = self.audit_member(&evidence.join(decode_name(name)), &dataset.join(decode_name(name)));
            audit.unwrap_or_else(|error| Audit::not_possible(name, format!("{error:#}")))
        });
        // Finding no task is not an error here, since each listed task already reports that it is missing.
        let present = discover(&[dataset.to_owned()]).map(|found| found.into_dataset().tasks).unwrap_or_default();
        let added = present.into_iter().filter(|task| index.lacks(&task.name));
        let why = "it is in the dataset but has no evidence; verify the dataset again with --resume";
        listed.chain(added.map(move |task| Audit::not_possible(&task.name, why.into())))
    }

    fn audit_member(&self, evidence: &Path, task: &Path) -> Result<Audit> {
        attempts::last_complete(evidence).context("it has no complete evidence")?;
        self.audit(evidence, task)
    }
}
