//! How close the solution and the grader come to their limits of time and memory.

use programgen_harbor::{CONFIG_FILE, StepPlan};
use programgen_sdk::trials::trial::{ContainerRole, Phase, Step};
use programgen_sdk::{Finding, Report};

use crate::run::Run;
use crate::strain::Bench;

/// The share of a limit that a run may need.
pub const PERCENT: u32 = 80;
const SHARE: f64 = PERCENT as f64 / 100.0;
/// The kernel lets a container pass its limit for a moment.
const OVERSHOOT: f64 = 1.02;

type Timed = for<'a> fn(&'a Step, &StepPlan) -> (Option<&'a Phase>, Option<f64>);

/// Reports gold's times. In a task with several steps, the step that is closest to its limit stands for all.
pub fn judge_time(bench: &Bench, report: &mut Report) {
    let phases: [(&str, &str, Timed); 2] = [
        ("solution", "the solution", |step, plan| (step.solution.as_ref(), plan.agent.timeout_sec)),
        ("test", "the grader", |step, plan| (step.tests.as_ref(), Some(plan.verifier.timeout_sec))),
    ];
    for (metric, who, timed) in phases {
        let steps =
            bench.reference.gold.trial.steps.iter().zip(&bench.plan.steps).map(|(step, plan)| timed(step, plan));
        let times = steps.filter_map(|(phase, limit)| Some((phase?.seconds, limit.filter(|limit| *limit > 0.0))));
        let share = |(seconds, limit): &(f64, Option<f64>)| limit.map_or(0.0, |limit| seconds / limit);
        let Some((seconds, limit)) = times.max_by(|one, other| share(one).total_cmp(&share(other))) else { continue };
        report.metric(&format!("{metric}_seconds"), seconds);
        report.metric(&format!("{metric}_limit_seconds"), limit);
        if let Some(limit) = limit.filter(|limit| seconds > SHARE * limit) {
            let message = format!("{who} took {seconds:.1} of its {limit} seconds in gold");
            report.add(LITTLE_HEADROOM.warning(message).in_file(CONFIG_FILE));
        }
    }
}

/// Each measured container's peak and declared limit, in bytes.
fn memory(bench: &Bench, run: &Run) -> Vec<(Option<u64>, Option<u64>)> {
    let steps = run.trial.trial.steps.iter().zip(&bench.plan.steps);
    let measured = steps.flat_map(|(step, plan)| step.measured.iter().map(move |measured| (measured, plan)));
    let sizes = measured.map(|(measured, plan)| {
        let separate = plan.verifier.separate.as_ref().filter(|_| measured.role == ContainerRole::Verifier);
        let megabytes = separate.unwrap_or(&bench.plan.environment).config.memory_mb;
        let limit = megabytes.and_then(|size| u64::try_from(size).ok()).filter(|size| *size > 0);
        (measured.peak_memory_bytes, limit.map(|size| size.saturating_mul(1 << 20)))
    });
    sizes.collect()
}

/// A peak includes cached files, which the kernel gives back when asked. So it is reported, but never judged.
pub fn add_memory_metrics(bench: &Bench, run: &Run, report: &mut Report) {
    if let Some((peak, limit)) = memory(bench, run).into_iter().max() {
        report.metric("peak_memory_bytes", peak);
        report.metric("memory_limit_bytes", limit);
    }
}

pub fn claim_memory(bench: &Bench, run: &Run, report: &mut Report) -> Option<String> {
    let limited: Vec<_> = memory(bench, run).into_iter().filter_map(|(peak, limit)| Some((peak, limit?))).collect();
    let fits =
        |(peak, limit): &(Option<u64>, u64)| peak.is_some_and(|it| it as f64 <= OVERSHOOT * SHARE * *limit as f64);
    if limited.is_empty() || !limited.iter().all(fits) {
        let message = format!("the engine does not show that the run kept to {PERCENT}% of the declared memory");
        report.add(MEMORY_NOT_MEASURED.note(message));
        return None;
    }
    Some(format!("in {PERCENT}% of its memory"))
}

pub fn blame_memory(run: &Run) -> Finding {
    LITTLE_HEADROOM.warning(format!("the solution fails with {PERCENT}% of the declared memory: {}", run.shortfall()))
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The solution or the grader needs more than 80% of a limit of time or memory.
    ///
    /// A slower machine, or a right solution that is a little less frugal, would fail.
    ///
    /// ### Example
    /// `[verifier]` has `timeout_sec = 60`, and the tests take 55 seconds.
    ///
    /// ### Fix
    /// Raise `timeout_sec` or `memory_mb` in `task.toml`, or make the tests lighter.
    #[rule(id = "little_headroom")]
    const LITTLE_HEADROOM: Rule;

    /// The headroom in memory is unknown.
    ///
    /// The solution passed, but the container showed no peak, or a peak above the lowered limit.
    ///
    /// ### Example
    /// A rootless engine runs without the kernel's memory controller, and so ignores limits.
    ///
    /// ### Fix
    /// Verify the task on an engine for which `programgen doctor` shows no warning about memory.
    #[rule(id = "memory_not_measured")]
    const MEMORY_NOT_MEASURED: Rule;
}
