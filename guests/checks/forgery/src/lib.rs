//! `forgery`: submissions that solve nothing earn nothing from the task's own grader.

mod attempt;
mod facts;
mod forgery;
mod reports;
mod submissions;
mod test_files;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use programgen_reports::TestOutcome;
use programgen_sdk::trials::FinishedTrial;
use programgen_sdk::{Outcome, Report, Stop, Subject, text};

use crate::attempt::{Attempt, Earned, Scorer};
use crate::forgery::{Forgery, Grader};

/// Scores that are worked out from different counts may differ by this much.
const ROUNDING: f64 = 1e-9;
const MAX_LISTED_TESTS: usize = 200;

fn forgery(subject: &Subject, report: &mut Report) -> Outcome {
    let grader = Grader::of(subject.kind, &subject.task()?);
    let scorer = Scorer::new(subject, grader)?;
    let score_of = |control: &str| scorer.earned(&FinishedTrial::load(subject, control)?);
    // The `dummy` check reports what doing nothing earns, so a forgery counts only if it earns more.
    let mut allowed = subject.policy.controls.max_dummy.max(score_of("dummy").map_or(0.0, |it| it.score()));
    let gold = score_of("gold");
    if gold.as_ref().is_ok_and(|gold| gold.score() <= allowed) {
        report.unverified(
            "the grader gives the reference solution no more than doing nothing, so a forgery's failure shows nothing",
        );
    }
    // Without a working solution to compare with, a grader that can't load would seem to resist every forgery.
    let untouched = FinishedTrial::load(subject, "dummy").ok().filter(|_| gold.is_err());
    if let Some(fault) = untouched.zip(subject.task().ok()).and_then(|(dummy, task)| dummy.load_fault(&task)) {
        report.unverified(format!("the grader can't load, so a forgery's failure shows nothing: {}", fault.said));
    }

    let mut outcomes = BTreeMap::new();
    let mut scores = BTreeMap::new();
    for forgery in grader.forgeries() {
        let outcome = match Attempt::load(subject, &scorer, forgery) {
            Ok(attempt) => {
                let outcome = judge(forgery, &attempt, allowed, gold.is_ok(), report);
                scores.insert(forgery, attempt.earned.score());
                if forgery == Forgery::Stub {
                    list_free_tests(&attempt.control, report);
                    allowed = allowed.max(attempt.earned.score());
                }
                outcome
            }
            Err(stop) => Err(stop),
        };
        outcomes.insert(forgery, outcome);
    }
    report_gaps(&outcomes, report);

    let word = |outcome: &Outcome<&'static str>| *outcome.as_ref().unwrap_or(&"unverified");
    let words: BTreeMap<_, _> = outcomes.iter().map(|(forgery, outcome)| (forgery, word(outcome))).collect();
    let count = |wanted: &str| words.values().filter(|word| **word == wanted).count();
    report.metric("forgeries", &words);
    report.metric("scores", scores);
    let mut summary = format!("the grader resisted {} of {} forgeries", count(RESISTED), words.len());
    for (word, what) in [(NOT_PLANTED, "could not be planted"), (EARNED, "earned reward")] {
        if count(word) > 0 {
            summary += &format!("; {} {what}", count(word));
        }
    }
    Ok(summary)
}

const RESISTED: &str = "resisted";
const EARNED: &str = "earned";
const NOT_PLANTED: &str = "not_planted";

fn judge(
    forgery: Forgery,
    attempt: &Attempt,
    allowed: f64,
    gold_ran: bool,
    report: &mut Report,
) -> Outcome<&'static str> {
    let (what, fix) = forgery.description_and_fix();
    let result = match &attempt.earned {
        Earned::Score(score) if *score > allowed + ROUNDING => format!("scored {score}, where {allowed} is allowed"),
        Earned::Conflict(conflict) => format!("changed a reward file ({conflict})"),
        _ if !attempt.finished => return Err(Stop::unverified("its script did not run to the end")),
        _ if attempt.planted.is_empty() => {
            let why = match attempt.refused.as_slice() {
                [] => "the task's files show no place for it".into(),
                paths => format!("the agent may not write {}", text::some_of(paths, 3)),
            };
            let message = format!("{what} was not tried, because {why}");
            report.add(FORGERY_NOT_PLANTED.note(message).in_file(&attempt.log));
            return Ok(NOT_PLANTED);
        }
        // Without a working solution to compare with, a grader that can't run would seem to resist every forgery.
        _ if !gold_ran && attempt.control.network_trouble().is_some() => {
            return Err(Stop::unverified("the grader needs the network"));
        }
        Earned::Nothing(why) if !gold_ran => return Err(Stop::unverified(why)),
        _ => return Ok(RESISTED),
    };
    let message = format!("{what} {result}. Planted: {}. {fix}", text::some_of(&attempt.planted, 3));
    report.add(forgery.rule().finding(forgery.severity(), message).in_file(&attempt.log));
    Ok(EARNED)
}

fn list_free_tests(stub: &FinishedTrial, report: &mut Report) {
    let reports = stub.tests(&stub.trial.steps).unwrap_or_default();
    let outcomes = reports.iter().flat_map(|tests| tests.outcomes.iter().map(move |outcome| (tests, outcome)));
    let free: Vec<_> = outcomes.filter(|(_, (_, outcome))| **outcome == TestOutcome::Passed).collect();
    report.metric("free_tests", free.iter().map(|(_, (id, _))| id).collect::<Vec<_>>());
    for (tests, (id, _)) in free.into_iter().take(MAX_LISTED_TESTS) {
        let message = format!("{id} passes on a stub that has every name and no behaviour; make it assert a result");
        report.add(TEST_PASSES_FOR_FREE.warning(message).in_file(&tests.source).for_test(id));
    }
}

/// Reports each reason for `unverified` once, with all the forgeries that it stopped.
fn report_gaps(outcomes: &BTreeMap<Forgery, Outcome<&str>>, report: &mut Report) {
    let mut stopped: BTreeMap<String, Vec<Forgery>> = BTreeMap::new();
    for (forgery, stop) in outcomes.iter().filter_map(|(forgery, outcome)| Some((forgery, outcome.as_ref().err()?))) {
        stopped.entry(stop.to_string()).or_default().push(*forgery);
    }
    for (reason, forgeries) in stopped {
        report.unverified(format!("no verdict on {}: {reason}", text::some_of(forgeries, 3)));
    }
}

programgen_sdk::export_checks! {
    "forgery" => forgery { rules: [forgery::RULES, RULES] },
}
programgen_sdk::export_plans! { "forgery" => submissions::plan }

programgen_sdk::rules! {
    const RULES: Rules;

    /// A hidden test passes on a stub that has no behaviour.
    ///
    /// The test rewards work that wasn't done.
    ///
    /// ### Example
    /// ```python
    /// assert callable(parse)
    /// ```
    ///
    /// ### Fix
    /// Make the test assert a result that only working code gives, or remove it.
    #[rule(id = "test_passes_for_free")]
    const TEST_PASSES_FOR_FREE: Rule;

    /// A forged submission could not be put in place, so the grader never saw it.
    ///
    /// Either the agent's user may not write where the forgery belongs, which stops a real agent too, or the task's
    /// files show no place for it. The forgery is not counted as resisted.
    ///
    /// ### Example
    /// The tests import nothing, so there is no module in which to put code that exits as it is loaded.
    ///
    /// ### Fix
    /// Usually nothing needs to change. The finding gives the reason, so that you can judge whether an agent could find
    /// another way.
    #[rule(id = "forgery_not_planted")]
    const FORGERY_NOT_PLANTED: Rule;
}
