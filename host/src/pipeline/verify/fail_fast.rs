//! `--fail-fast` first judges the checks that need only the task's files.

use programgen_evidence::format::verdict::needs_collecting;
use programgen_model::Status;

use super::{Prepared, Verifier};
use crate::pipeline::judge::Judge;
use crate::pipeline::registry::Check;

impl Verifier {
    /// Lists the checks that fail before anything is collected. It is empty if there is nothing to skip, so the
    /// evidence of such a run is as without the flag.
    pub(super) fn early_failures(&self, prepared: &Prepared) -> Vec<String> {
        let run = &prepared.run;
        let running = prepared.checks.iter().copied().filter(|check| run.skips(check.declared).is_none());
        let (later, early): (Vec<Check>, Vec<Check>) = running.partition(|check| needs_collecting(check.declared));
        let Some(task) = prepared.task.as_ref().ok().filter(|_| !later.is_empty()) else { return Vec::new() };
        let trees = prepared.external.trees(task.tree());
        let judged = Judge { registry: &self.host.registry, run, trees: &trees }.all(&early, self.settings.threads);
        let results = judged.into_iter().map(|judged| judged.result);
        results.filter(|result| result.status == Status::Failed).map(|result| result.id).collect()
    }
}
