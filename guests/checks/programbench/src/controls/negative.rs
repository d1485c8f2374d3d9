//! The controls that must earn nothing: `dummy`, `empty` and `hash-guard`.

use programgen_catalog::{RecordedControl, Suite};
use programgen_sdk::trials::DUMMY_SCORES;
use programgen_sdk::{Outcome, Report, Severity, Stop, Subject};

use super::graded::Graded;
use super::positive::baseline;
use crate::outcomes;

pub fn dummy(subject: &Subject, report: &mut Report) -> Outcome {
    let suite = Suite::open(subject)?;
    let dummy = Graded::load(subject, &suite, "dummy", report)?;
    let label = dummy.label();
    let most = subject.policy.controls.max_dummy;
    if let Some(log) = dummy.failed_submission() {
        return Err(Stop::unverified(format!("{label} could not be built, so no test ran; see {log}")));
    }
    outcomes::check_max_dummy(&dummy.run, &label, most, report);
    dummy.reconcile(|score| score <= most, report);
    if dummy.score > most {
        let message = format!("a program that only exits 0 scores {}; the most is {most}", dummy.score);
        report.add(DUMMY_SCORES.error(message).in_file(dummy.log()));
    }
    let recount = dummy.run.tally();
    if recount.missing == recount.strict().total {
        if let Some(trouble) = dummy.control.network_trouble() {
            return Err(trouble.stop(report));
        }
        report.add(DUMMY_NOT_TESTED.warning(format!("no report of {label} holds an active test")).in_file(dummy.log()));
    } else {
        outcomes::unreadable_reports(&dummy.run, &label, Severity::Warning, report);
    }
    dummy.confirm_record(subject, &suite, RecordedControl::Dummy, report)?;
    Ok(format!("{label}, a program that exits 0, passes {} active tests", recount.strict()))
}

pub fn empty(subject: &Subject, report: &mut Report) -> Outcome {
    let suite = Suite::open(subject)?;
    let empty = Graded::load(subject, &suite, "empty", report)?;
    if empty.score != 0.0 {
        let message = format!("an empty submission scores {}", empty.score);
        report.add(EMPTY_SCORES.error(message).in_file(empty.log()));
    }
    Ok("the empty control, which submits nothing, scores 0".into())
}

pub fn hash_guard(subject: &Subject, report: &mut Report) -> Outcome {
    let suite = Suite::open(subject)?;
    let copy = Graded::load(subject, &suite, "hash-guard", report)?;
    if copy.score != 0.0 {
        let message = format!("a submitted copy of the reference scores {}, so no hash guard removed it", copy.score);
        report.add(GUARD_MISSED.error(message).in_file(suite.form.descriptor_path()));
    } else {
        baseline(subject, &suite)?;
    }
    Ok("the hash-guard control, a copy of the reference under another name, scores 0".into())
}

programgen_sdk::rules! {
    pub const DUMMY_RULES: Rules;

    /// No report of the dummy control contains a test that counts in the score.
    ///
    /// The dummy control submits a program that only exits 0. Its score is low, but that doesn't show that each test
    /// rejects it.
    ///
    /// ### Example
    /// `conftest.py` parses the program's `--version` as it loads, so pytest collects no test for the dummy.
    ///
    /// ### Fix
    /// Have the grader keep its reports, and don't let the collection of tests depend on the program's output.
    #[rule(id = "dummy_not_tested")]
    const DUMMY_NOT_TESTED: Rule;
}

programgen_sdk::rules! {
    pub const EMPTY_RULES: Rules;

    /// An empty submission doesn't score 0.
    ///
    /// The grader finds something to test that nobody submitted, or it has a default score.
    ///
    /// ### Example
    /// The image already contains `./executable`, and the grader tests that file when the build fails.
    ///
    /// ### Fix
    /// Delete `./executable` before `compile.sh` runs, and write a reward of 0 when the build fails.
    #[rule(id = "empty_scores")]
    const EMPTY_SCORES: Rule;
}

programgen_sdk::rules! {
    pub const HASH_GUARD_RULES: Rules;

    /// A submitted copy of the reference program earns a score.
    ///
    /// Any agent that gets the reference can submit it as its own work.
    ///
    /// ### Example
    /// The submission is the reference under another name, and a `compile.sh` that copies it to `./executable`.
    ///
    /// ### Fix
    /// List the reference's SHA-256 under `eval_clean_hashes` in `task.yaml`. Have the grader delete each file with a
    /// listed hash before it runs `compile.sh`.
    #[rule(id = "guard_missed")]
    const GUARD_MISSED: Rule;
}
