use programgen_reports::TestOutcome;
use programgen_sdk::trials::{FinishedTrial, Grade, Tests, unless_disturbed};
use programgen_sdk::{Finding, Outcome, Report, Status, Subject, text};

use crate::offline::{blame_network_for_fault, explain, fail_unless_offline};
use crate::outside::unless_outside;
use crate::{NAMED_TESTS, count, forged, grade, load, load_fault, ran, speed};

/// Checks that the reference solution scores at least `min_gold`, and that tests really ran.
pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let summary =
        unless_outside(|subject, report| unless_disturbed(&["gold"], judge, subject, report), subject, report)?;
    if subject.options.outside_solution.is_some() && report.status() == Status::Passed {
        forged::check(subject, report)?;
    }
    Ok(summary)
}

fn judge(subject: &Subject, report: &mut Report) -> Outcome {
    let gold = load(subject, "gold")?;
    crate::engine::add_notes(&gold, report);
    let script_failure = find_script_failure(&gold);
    let grade = grade(subject, &gold, report)
        .inspect_err(|_| report.findings.extend(script_failure.clone().map(as_warning)))?;
    let tests = gold.tests(grade.steps).map_err(|stop| explain(subject, &gold, stop, report))?;
    let counts = count(&tests, report);
    let least = subject.policy.controls.min_gold;

    if grade.score.lowest() < least {
        if let Some(fault) = load_fault(subject, &gold).filter(|fault| fault.is_certain) {
            report.findings.extend(script_failure.map(as_warning));
            return Err(blame_network_for_fault(subject, &gold, &fault, report).unwrap_or_else(|| fault.stop()));
        }
        if script_failure.is_none() {
            speed::require_other_cause(&gold, &tests)?;
        }
        let shortfall = format!("the solution scores {}, and must score {least}", grade.score);
        let finding = match script_failure {
            Some(script_failure) => {
                Finding { message: format!("{}; {shortfall}", script_failure.message), ..script_failure }
            }
            None => WRONG_SOLUTION.error(shortfall).in_file(graders_log(&gold, &grade)),
        };
        fail_unless_offline(subject, &gold, finding, report)?;
    } else if let Some(why) = &grade.ended_early {
        let finding = STEPS_NOT_REACHED.error(format!("the solution does not get through all steps: {why}"));
        fail_unless_offline(subject, &gold, finding.in_file(graders_log(&gold, &grade)), report)?;
    } else {
        report.findings.extend(script_failure.map(as_warning));
        for idle in tests.iter().filter(|step| ran(step.counts) == 0) {
            let message = format!("the solution scores {}, but no test ran ({})", grade.score, idle.counts);
            let finding = NO_TESTS_RAN.error(message).in_file(&idle.source);
            // The console may show only one of several test runs, so it is too weak for an error.
            if idle.from_console {
                report.add(as_warning(finding))
            } else {
                fail_unless_offline(subject, &gold, finding, report)?
            }
        }
    }
    name_failing(&tests, report);
    Ok(format!(
        "the solution scores {}{}",
        grade.score,
        match counts {
            Some(counts) => format!("; {} of {} passed", counts.passed, text::count(counts.total(), "test")),
            None => "; the grader writes no test report".into(),
        }
    ))
}

/// A finding for the first script that ran out of memory, or else the first solution that exited with an error.
fn find_script_failure(gold: &FinishedTrial) -> Option<Finding> {
    if let Some(killed) = gold.phases().find(|phase| phase.out_of_memory) {
        let message = format!("{} ran out of the memory that task.toml allows", killed.script);
        return Some(OUT_OF_MEMORY.error(message).in_file(gold.path(&killed.log)));
    }
    gold.trial.steps.iter().flat_map(|step| &step.solution).find_map(|phase| {
        let code = phase.exit_code.filter(|code| *code != 0)?;
        let message = format!("{} exited with status {code}", phase.script);
        Some(SOLUTION_CRASHED.error(message).in_file(gold.path(&phase.log)))
    })
}

fn as_warning(finding: Finding) -> Finding {
    Finding { severity: programgen_sdk::Severity::Warning, ..finding }
}

/// The log of the step with the lowest score.
fn graders_log(gold: &FinishedTrial, grade: &Grade) -> String {
    grade.weakest.tests.as_ref().map(|phase| gold.path(&phase.log)).unwrap_or_default()
}

fn name_failing(tests: &[Tests], report: &mut Report) {
    let all = tests.iter().flat_map(|step| step.outcomes.iter().map(move |(id, outcome)| (step, id, *outcome)));
    for (step, id, _) in all.filter(|(_, _, outcome)| *outcome >= TestOutcome::Error).take(NAMED_TESTS) {
        let reason = step.reasons.get(id).map(|reason| format!(": {reason}")).unwrap_or_default();
        report.add(TEST_FAILS_WITH_SOLUTION.warning(format!("fails with the solution{reason}")).for_test(id));
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The solution runs without an error, but scores less than `min_gold`.
    ///
    /// Nothing then shows that the task can be solved. Either the solution or a test is wrong.
    ///
    /// ### Example
    /// `solve.sh` writes `/app/result.txt`, but the tests read `/app/results.txt`, so the solution scores 0.
    ///
    /// ### Fix
    /// Correct the solution or the test. Other findings name the tests that fail, and the grader's output is in
    /// `raw/controls/gold/tests.log`. If the task's full score is not 1, set `min_gold` under `[controls.task."NAME"]`
    /// in the policy.
    #[rule(id = "wrong_solution")]
    const WRONG_SOLUTION: Rule;

    /// `solve.sh` exits with an error.
    ///
    /// The solution may be only partly applied. Harbor grades it all the same, so this is an error only if the score
    /// falls short, and otherwise a warning.
    ///
    /// ### Example
    /// `solve.sh` writes to `/etc`, but runs as a user who may not, and exits with status 1.
    ///
    /// ### Fix
    /// Read the script's output in `raw/controls/gold/solution.log`, and correct the command that failed. The script
    /// runs as the agent's user, in the working directory.
    #[rule(id = "solution_crashed")]
    const SOLUTION_CRASHED: Rule;

    /// The solution or the grader is killed at the task's own memory limit.
    ///
    /// An agent would meet the same limit. If the solution still earns the full score, this is a warning.
    ///
    /// ### Example
    /// `task.toml` sets `memory_mb = 512`, and the solution loads a 2 GB file.
    ///
    /// ### Fix
    /// Raise `memory_mb` in `task.toml`, or use less memory.
    #[rule(id = "out_of_memory")]
    const OUT_OF_MEMORY: Rule;

    /// The solution earns the full score, but the report shows that no test ran.
    ///
    /// The reward does not come from the tests: they were all skipped, were not collected, or could not be set up. If
    /// there is no report and the counts come from what the grader printed, this is a warning.
    ///
    /// ### Example
    /// Every test is skipped because a package is missing. pytest exits 0, and `test.sh` writes a reward of 1.
    ///
    /// ### Fix
    /// Make the tests run, and derive the reward from those that pass.
    #[rule(id = "no_tests_ran")]
    const NO_TESTS_RAN: Rule;

    /// A test fails with the reference solution.
    ///
    /// If the score is low, these tests are the likely cause. If the score is full, the reward ignores them.
    ///
    /// ### Example
    /// `test_empty_input` fails, but `test.sh` looks only at `test_basic` and gives the full score.
    ///
    /// ### Fix
    /// Correct the test or the solution. Count the test in the reward, or remove it.
    #[rule(id = "test_fails_with_solution")]
    const TEST_FAILS_WITH_SOLUTION: Rule;

    /// With the reference solution, Harbor would stop before the last step.
    ///
    /// A step scored below its `min_reward`, or the next step could not be set up, so the later steps are never graded.
    ///
    /// ### Example
    /// A step sets `min_reward = 1`, but its grader writes `{"accuracy": 1}`. A bare `min_reward` applies to the key
    /// `reward`, which is missing.
    ///
    /// ### Fix
    /// Make the solution reach each step's `min_reward`, and correct any setup that fails. For a key other than
    /// `reward`, write a table: `min_reward = { accuracy = 1 }`.
    #[rule(id = "steps_not_reached")]
    const STEPS_NOT_REACHED: Rule;
}
