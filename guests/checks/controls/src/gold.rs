use programgen_reports::TestOutcome;
use programgen_sdk::trials::{FinishedTrial, Grade, Tests, unless_disturbed};
use programgen_sdk::{Finding, Outcome, Report, Subject, text};

use crate::offline::{blame, excuse_fault, explain};
use crate::{NAMED_TESTS, count, grade, load, load_fault, ran};

/// The reference solution scores `min_gold`, on tests that ran.
pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    unless_disturbed(&["gold"], judge, subject, report)
}

fn judge(subject: &Subject, report: &mut Report) -> Outcome {
    let gold = load(subject, "gold")?;
    crate::engine::add_notes(&gold, report);
    let mishap = mishap(&gold);
    let grade =
        grade(subject, &gold, report).inspect_err(|_| report.findings.extend(mishap.clone().map(as_warning)))?;
    let tests = gold.tests(grade.steps).map_err(|stop| explain(subject, &gold, stop, report))?;
    let counts = count(&tests, report);
    let least = subject.policy.controls.min_gold;

    if grade.score.lowest() < least {
        if let Some(fault) = load_fault(subject, &gold).filter(|fault| fault.is_certain) {
            report.findings.extend(mishap.map(as_warning));
            return Err(excuse_fault(subject, &gold, &fault, report).unwrap_or_else(|| fault.stop()));
        }
        let shortfall = format!("the solution scores {}, and must score {least}", grade.score);
        let finding = match mishap {
            Some(mishap) => Finding { message: format!("{}; {shortfall}", mishap.message), ..mishap },
            None => Finding::error("wrong_solution", shortfall).in_file(graders_log(&gold, &grade)),
        };
        blame(subject, &gold, finding, report)?;
    } else if let Some(why) = &grade.ended_early {
        let finding =
            Finding::error("steps_not_reached", format!("the solution does not get through all steps: {why}"));
        blame(subject, &gold, finding.in_file(graders_log(&gold, &grade)), report)?;
    } else {
        report.findings.extend(mishap.map(as_warning));
        for idle in tests.iter().filter(|step| ran(step.counts) == 0) {
            let message = format!("the solution scores {}, but no test ran ({})", grade.score, idle.counts);
            let finding = Finding::error("no_tests_ran", message).in_file(&idle.source);
            // What a grader printed may be only one of several things that it ran.
            if idle.from_console { report.add(as_warning(finding)) } else { blame(subject, &gold, finding, report)? }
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

/// The first script that was killed, or solution that exited with an error.
fn mishap(gold: &FinishedTrial) -> Option<Finding> {
    if let Some(killed) = gold.phases().find(|phase| phase.out_of_memory) {
        let message = format!("{} ran out of the memory that task.toml allows", killed.script);
        return Some(Finding::error("out_of_memory", message).in_file(gold.path(&killed.log)));
    }
    gold.trial.steps.iter().flat_map(|step| &step.solution).find_map(|phase| {
        let code = phase.exit_code.filter(|code| *code != 0)?;
        let message = format!("{} exited with status {code}", phase.script);
        Some(Finding::error("solution_crashed", message).in_file(gold.path(&phase.log)))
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
        report
            .add(Finding::warning("test_fails_with_solution", format!("fails with the solution{reason}")).for_test(id));
    }
}
