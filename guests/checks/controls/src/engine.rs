//! Reports what the Docker engine did that makes a trial less trustworthy.

use std::collections::BTreeSet;

use programgen_sdk::Report;
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::trials::trial::Built;

pub fn add_notes(control: &FinishedTrial, report: &mut Report) {
    let containers = &control.trial.containers;
    if containers.iter().any(|container| container.build == Some(Built::Cached)) {
        let message = "an image came from the build cache; pass --rebuild to show that it still builds";
        report.add(CACHED_BUILD.note(message));
    }
    for warning in containers.iter().flat_map(|container| &container.warnings).collect::<BTreeSet<_>>() {
        report.add(ENGINE_WARNING.note(format!("the engine warns: {warning}")));
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// An image, or a `RUN` or `ADD` step of its build, came from an earlier build.
    ///
    /// The trial is real, but it doesn't show that the Dockerfile still builds.
    ///
    /// ### Example
    /// A cached step downloaded a file last month, and the file has since been removed from its server.
    ///
    /// ### Fix
    /// Pass `--rebuild` to run every step again.
    #[rule(id = "cached_build")]
    const CACHED_BUILD: Rule;

    /// The container engine gave a warning as it made a container.
    ///
    /// The trial may differ from one on another machine.
    ///
    /// ### Example
    /// The kernel can't enforce `memory_mb` or `cpus`, or the image is for another architecture.
    ///
    /// ### Fix
    /// Verify the task on a machine that gives no such warning. `programgen doctor` shows the engine's general
    /// warnings.
    #[rule(id = "engine_warning")]
    const ENGINE_WARNING: Rule;
}
