//! What the engine did that bears on how far a trial can be trusted.

use std::collections::BTreeSet;

use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::trials::trial::Built;
use programgen_sdk::{Finding, Report};

pub fn add_notes(control: &FinishedTrial, report: &mut Report) {
    let containers = &control.trial.containers;
    if containers.iter().any(|container| container.build == Some(Built::Cached)) {
        let message = "an image came from the build cache; pass --rebuild to show that it still builds";
        report.add(Finding::note("cached_build", message));
    }
    for warning in containers.iter().flat_map(|container| &container.warnings).collect::<BTreeSet<_>>() {
        report.add(Finding::note("engine_warning", format!("the engine warns: {warning}")));
    }
}
