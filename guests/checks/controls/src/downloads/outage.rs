//! The grader turns a failed download into a low score.

use programgen_scripts::downloads;
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::trials::trial::Cause;
use programgen_sdk::trials::trial::downloads::Stage;
use programgen_sdk::{Outcome, Report, Stop};

use super::{Case, tests_ran};

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// When its download fails, the grader gives a correct solution a low score.
    ///
    /// An outage then looks like an agent's failure, and becomes a wrong label in training or a wrong rank in a
    /// benchmark. programgen shows this with a trial in which the grader's downloads fail.
    ///
    /// ### Example
    /// ```bash
    /// pip install pytest==8.3.5
    /// if pytest /tests; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Install the grader's tools in its image. Or end without a reward, as in `pip install pytest==8.3.5 || exit 1`, so
    /// that Harbor reports an error and not a score.
    #[rule(id = "failed_download_scores")]
    const FAILED_DOWNLOAD_SCORES: Rule;
}

/// `outage` is the trial in which the grader's downloads failed.
pub(super) fn check(case: &Case, outage: &FinishedTrial, report: &mut Report) -> Outcome<()> {
    let policy = &case.subject.policy.controls;
    let was_cut_off = outage.unanswered().any(|attempt| attempt.stage == Stage::Verifier);
    let grader_timed_out = was_cut_off && outage.trial.first_stop().is_some_and(|it| it.cause == Cause::TimedOut);
    let grade = match outage.grade(policy) {
        Ok(grade) => grade,
        Err(Stop::Unverified(why)) if !grader_timed_out => return Err(Stop::Unverified(why)),
        // The grader gave no score, so Harbor would report an error.
        Err(_) => return Ok(()),
    };
    let message = if case.has_solution && grade.score.lowest() < policy.min_gold {
        format!("if the grader's downloads fail, the solution scores {}", grade.score)
    } else if !case.has_solution && !tests_ran(outage) {
        format!("if the grader's downloads fail, it runs no test, and still gives the score {}", grade.score)
    } else {
        return Ok(());
    };
    let finding = FAILED_DOWNLOAD_SCORES.warning(message);
    let log = grade.weakest.tests.as_ref().map(|phase| outage.path(&phase.log)).unwrap_or_default();
    report.findings.extend(was_cut_off.then(|| {
        match case.scripts_of(Stage::Verifier).flat_map(downloads::in_script).next() {
            Some(first) => finding.in_file(first.path).at_line(first.line),
            None => finding.in_file(log),
        }
    }));
    Ok(())
}
