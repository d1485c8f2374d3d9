use programgen_sdk::trials::{DUMMY_SCORES, FinishedTrial, LoadFault};
use programgen_sdk::{Outcome, Report, Subject};

use crate::offline::{blame_network, blame_network_for_fault, blame_network_for_reward};
use crate::{count, grade, load, load_fault, ran};

/// Checks that the grader grades the untouched task, and gives it at most `max_dummy`.
pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let dummy = load(subject, "dummy")?;
    let grade = grade(subject, &dummy, report)?;
    // This check needs only a reward. Without a solution the test report may well be broken, so its errors are ignored.
    let counts = count(&dummy.tests(grade.steps).unwrap_or_default(), report);
    let no_test_ran = counts.is_none_or(|counts| ran(counts) == 0);
    let most = subject.policy.controls.max_dummy;
    let is_in_doubt = !grader_works_offline(subject, grade.score.highest());
    if grade.score.highest() > most {
        (no_test_ran && is_in_doubt)
            .then(|| blame_network_for_reward(subject, &dummy, report))
            .flatten()
            .map_or(Ok(()), Err)?;
        let message = format!("doing nothing scores {}, and may score at most {most}", grade.score);
        let log = grade.strongest.tests.as_ref().map(|phase| dummy.path(&phase.log)).unwrap_or_default();
        report.add(DUMMY_SCORES.error(message).in_file(log));
    } else {
        dummy.require_graded(report)?;
        // A grader that can't load, or that could not fetch its test runner, gives anything the same score.
        if let Some(fault) = is_in_doubt.then(|| lasting_fault(subject, &dummy)).flatten() {
            return Err(blame_network_for_fault(subject, &dummy, &fault, report).unwrap_or_else(|| fault.stop()));
        }
        (no_test_ran && is_in_doubt).then(|| blame_network(subject, &dummy, report)).flatten().map_or(Ok(()), Err)?;
        dummy.require_answered(subject)?;
    }
    Ok(format!("doing nothing scores {}", grade.score))
}

/// Whether gold, where it ran, earned a full score that is above the dummy's.
fn grader_works_offline(subject: &Subject, dummy: f64) -> bool {
    let policy = &subject.policy.controls;
    let gold = load(subject, "gold").and_then(|gold| Ok(gold.grade(policy)?.score));
    gold.is_ok_and(|score| score.lowest() >= policy.min_gold && score.highest() > dummy)
}

/// The fault that keeps the grader from loading. `None` if the grader loads in gold, since the solution then mends it.
fn lasting_fault(subject: &Subject, dummy: &FinishedTrial) -> Option<LoadFault> {
    let fault = load_fault(subject, dummy)?;
    let Some(gold) = load(subject, "gold").ok().filter(|gold| gold.finished().is_ok()) else { return Some(fault) };
    let with_solution = load_fault(subject, &gold)?;
    // If the solution's downloads failed, it might have mended the fault with a network.
    let is_fair = blame_network_for_fault(subject, &gold, &with_solution, &mut Report::default()).is_none();
    Some(LoadFault { is_certain: fault.is_certain && is_fair, ..fault })
}
