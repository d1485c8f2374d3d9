use programgen_sdk::trials::{
    FinishedTrial, OUTCOME_DIFFERS, Outcomes, SCORE_DIFFERS, Tests, differences, unless_disturbed,
};
use programgen_sdk::{Outcome, Report, Stop, Subject, text};

use crate::offline::{blame_network, explain};
use crate::outside::unless_outside;
use crate::{NAMED_TESTS, count, load, speed};

/// Checks that a second run of the solution, in a fresh container, gives gold's score and gold's outcome for every
/// test.
pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    unless_outside(|subject, report| unless_disturbed(&["gold", "rerun"], compare, subject, report), subject, report)
}

fn compare(subject: &Subject, report: &mut Report) -> Outcome {
    let (gold, rerun) = (load(subject, "gold")?, load(subject, "rerun")?);
    let policy = &subject.policy.controls;
    // The `gold` check reports gold's faults, so here they only leave the check unverified.
    let nothing_to_compare = |stop: Stop| match explain(subject, &gold, stop, &mut Report::default()) {
        Stop::Failed(finding) => Stop::unverified(format!("gold gave nothing to compare with: {}", finding.message)),
        unverified => unverified,
    };
    let first = gold.grade(policy).map_err(nothing_to_compare)?;
    let first_tests = gold.tests(first.steps).map_err(nothing_to_compare)?;
    let second = crate::grade(subject, &rerun, report)?;
    let second_tests = rerun.tests(second.steps)?;
    require_fresh(&gold, &rerun)?;
    let short = first.score.lowest().min(second.score.lowest()) < policy.min_gold;
    // Two runs that both failed to download their tests would agree, but prove nothing.
    short.then(|| blame_network(subject, &gold, &mut Report::default())).flatten().map_or(Ok(()), Err)?;
    rerun.require_answered(subject)?;
    if first.score != second.score || outcomes(&first_tests) != outcomes(&second_tests) {
        speed::require_other_cause(&gold, &first_tests)?;
        speed::require_other_cause(&rerun, &second_tests)?;
    }

    if first.score != second.score {
        let message = format!("the solution scored {} in gold and {} in the rerun", first.score, second.score);
        report.add(SCORE_DIFFERS.error(message));
    }
    let (before, after) = (outcomes(&first_tests), outcomes(&second_tests));
    let differing = differences(&before, &after);
    report.metric("compared", before.len().max(after.len()));
    report.metric("differing", differing.iter().map(|one| &one.id).collect::<Vec<_>>());
    for one in differing.iter().take(NAMED_TESTS) {
        report.add(OUTCOME_DIFFERS.error(one.describe("gold", "the rerun")).for_test(&one.id));
    }
    let counts = [count(&first_tests, &mut Report::default()), count(&second_tests, report)];
    if differing.is_empty() && counts[0] != counts[1] {
        let [first, second] = counts.map(|counts| counts.map_or("no report".into(), |counts| counts.to_string()));
        report.add(OUTCOME_DIFFERS.error(format!("gold has {first}, and the rerun has {second}")));
    }
    if before.is_empty() {
        let message = "only the scores could be compared: the grader writes no JUnit or CTRF report to /logs/verifier";
        report.add(NO_TEST_REPORT.note(message));
        return Ok(format!("the same score in a fresh container: {}", second.score));
    }
    Ok(format!("the same score, and the same outcome for {}", text::count(before.len(), "test")))
}

fn outcomes(tests: &[Tests]) -> Outcomes {
    tests.iter().flat_map(|step| step.outcomes.clone()).collect()
}

fn require_fresh(gold: &FinishedTrial, rerun: &FinishedTrial) -> Outcome<()> {
    if gold.trial.containers.iter().any(|one| rerun.trial.containers.iter().any(|other| one.id == other.id)) {
        return Err(Stop::unverified("the rerun shared a container with gold"));
    }
    Ok(())
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The grader writes no test report, so only the scores were compared.
    ///
    /// A flaky test can go unnoticed when two scores happen to agree.
    ///
    /// ### Example
    /// `test.sh` runs a script of its own and writes only `reward.txt`.
    ///
    /// ### Fix
    /// Write a JUnit or CTRF report to `/logs/verifier`, for example with `pytest --junitxml=/logs/verifier/junit.xml`.
    #[rule(id = "no_test_report")]
    const NO_TEST_REPORT: Rule;
}
