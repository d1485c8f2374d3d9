//! `stability`: compares gold with the rerun, and with the further runs that `--repeat` asks for.

use programgen_catalog::Suite;
use programgen_inquiry::repeats::{self, Observation, Repeats};
use programgen_inquiry::rounds::{self, Progress, await_trials};
use programgen_sdk::plan::PlannedTrial;
use programgen_sdk::{Outcome, Report, Stop, Subject};

use super::graded::Graded;
use super::positive::{baseline, refuse_solution};
use super::submissions;

pub fn plan(subject: &Subject, _round: u32) -> Outcome<Vec<PlannedTrial>> {
    rounds::plan(inquire, subject)
}

pub fn check(subject: &Subject, report: &mut Report) -> Outcome {
    rounds::judge(inquire, subject, report)
}

fn inquire(subject: &Subject, report: &mut Report) -> Progress {
    refuse_solution(subject)?;
    let suite = Suite::open(subject).map_err(|stop| Stop::unverified(stop.to_string()))?;
    let gold = baseline(subject, &suite)?;
    gold.require_reports()?;
    await_trials(subject, repeats::trial_names(subject).map(|name| submissions::mounted_reference(&name)))?;

    let mut repeats = Repeats::starting_with(observe(&gold));
    let planned = repeats::trial_names(subject).map(|name| programgen_trial::id_of(&subject.check, &name));
    for id in std::iter::once("rerun".to_owned()).chain(planned) {
        match Graded::load_reference(subject, &suite, &id) {
            Ok(run) => repeats.add(observe(&run)),
            Err(stop) => repeats.leave_out(stop.to_string()),
        }
    }
    let compared = repeats.report(report);
    Ok(match subject.options.repeat {
        Some(_) => compared,
        None => format!("only gold and the rerun were compared, and --repeat adds more: {compared}"),
    })
}

fn observe(run: &Graded) -> Observation {
    Observation {
        score: run.score.to_string(),
        outcomes: run.run.tests().map(|(test, outcome)| (test.to_string(), outcome.as_str())).collect(),
        log: run.log(),
        doubt: run.control.machine_trouble().map(|trouble| trouble.cause),
    }
}
