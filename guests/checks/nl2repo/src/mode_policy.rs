//! `mode-policy`: the task is classified as its size says, and stays within the policy's mode and budgets.

use programgen_generation::Generation;
use programgen_record::nl2repo::{FileRole, SOLUTION_PATCH};
use programgen_sdk::policy::Mode;
use programgen_sdk::{Outcome, Report, Subject};

use crate::raw::{self, TestRun};
use crate::recorded::{Against, METRIC_MISMATCH, retained};
use crate::source::SourceLines;

const INSTRUCTION: &str = "instruction.md";

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let generation = Generation::load(subject)?;
    generation.nl2repo()?;
    let policy = &subject.policy.nl2repo;

    budget(report, "max_instruction_bytes", policy.max_instruction_bytes as f64, |_| {
        Ok((INSTRUCTION.into(), subject.task()?.stat(INSTRUCTION)?.size as f64))
    });
    budget(report, "max_tests", policy.max_tests as f64, |report| {
        let run = TestRun::parse(&retained(&generation, FileRole::Measurement, report)?)?;
        let metrics = run.metrics();
        Ok((run.path, (metrics.total - metrics.skipped) as f64))
    });
    budget(report, "max_test_seconds", policy.max_test_seconds, |report| {
        let file = retained(&generation, FileRole::Timing, report)?;
        let seconds = raw::seconds(&file)?;
        Ok((file.path, seconds))
    });

    let lines = SourceLines::of(&subject.task()?, generation.language()?)?.total();
    let hard_pool = lines >= policy.hard_min_source_lines;
    report.metric("mode", policy.mode);
    report.metric("source_lines", lines);
    report.metric("hard_pool", hard_pool);
    check_record(&generation, SourceLines::as_recorded(&subject.task()?, &generation)?.total(), report)?;
    if policy.mode == Mode::Hard && !hard_pool {
        let least = policy.hard_min_source_lines;
        let message = format!("mode `hard` needs {least} lines of source, and the solution has {lines}");
        report.add(NOT_IN_HARD_POOL.error(message).in_file(SOLUTION_PATCH));
    }
    Ok(format!("{lines} lines of source: {} the hard pool", if hard_pool { "in" } else { "not in" }))
}

/// Checks one budget. A limit of 0 means no limit, and needs no evidence. `used` gives the figure and the file that
/// shows it.
fn budget(report: &mut Report, key: &str, limit: f64, used: impl FnOnce(&mut Report) -> Outcome<(String, f64)>) {
    if limit <= 0.0 {
        return;
    }
    match used(report) {
        Ok((path, used)) if used > limit => {
            report.add(OVER_BUDGET.error(format!("{key} is {limit}, and the task has {used}")).in_file(path));
        }
        Ok(_) => {}
        Err(stop) => report.stop(stop),
    }
}

/// The record classified the task under its own threshold, which need not be the auditor's.
fn check_record(generation: &Generation, lines: u64, report: &mut Report) -> Outcome<()> {
    let measured = generation.nl2repo()?;
    if let (Some(recorded), Ok(file)) = (measured.metrics.test_seconds, generation.role(FileRole::Timing)) {
        Against { report, rule: METRIC_MISMATCH, origin: &file.path }.closely(
            "test seconds",
            recorded,
            raw::seconds(&file)?,
        );
    }
    let mut against = Against { report, rule: METRIC_MISMATCH, origin: SOLUTION_PATCH };
    if let Some(recorded) = against.present("count of source lines", measured.metrics.source_lines) {
        against.exactly("source lines", recorded, lines);
    }
    let threshold = generation.record.hard_min_source_lines();
    if let Some(recorded) = against.present("hard-pool class", measured.hard_pool) {
        against.exactly(&format!("hard pool (from {threshold} lines)"), recorded, lines >= threshold);
    }
    Ok(())
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The solution is too small for the mode `hard`.
    ///
    /// That mode accepts only tasks in the hard pool: those whose solution has at least `hard_min_source_lines` lines
    /// that are not blank.
    ///
    /// ### Example
    /// The policy has `mode = "hard"` and `hard_min_source_lines = 1500`, and the solution has 400 lines.
    ///
    /// ### Fix
    /// Verify the task in the mode `standard`, or choose a larger repository.
    #[rule(id = "not_in_hard_pool")]
    const NOT_IN_HARD_POOL: Rule;

    /// The task exceeds one of the policy's budgets.
    ///
    /// The budgets are `max_tests`, `max_instruction_bytes` and `max_test_seconds`, under `[nl2repo]`. The finding
    /// names the one that is exceeded.
    ///
    /// ### Example
    /// The policy has `max_tests = 500`, and the task has 800 tests.
    ///
    /// ### Fix
    /// Make the task smaller, or raise the budget. A budget of 0 means no limit.
    #[rule(id = "over_budget")]
    const OVER_BUDGET: Rule;
}
