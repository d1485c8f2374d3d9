//! The controls in which the reference runs: `gold`, `rerun` and `denominator`.

use programgen_catalog::{Form, RecordedControl, Suite};
use programgen_sdk::trials::unless_disturbed;
use programgen_sdk::{Finding, Outcome, Report, Severity, Stop, Subject, text};

use super::graded::Graded;
use crate::outcomes::{self, FLAKY_TEST, GOLD_BELOW_MINIMUM};

pub fn gold(subject: &Subject, report: &mut Report) -> Outcome {
    unless_disturbed(&["gold"], judge_gold, subject, report)
}

fn judge_gold(subject: &Subject, report: &mut Report) -> Outcome {
    refuse_solution(subject)?;
    let suite = Suite::open(subject)?;
    let gold = Graded::load(subject, &suite, "gold", report)?;
    let label = gold.label();
    let least = subject.policy.controls.min_gold;
    let recount = gold.run.tally().strict();
    if let Some(trouble) = gold.control.network_trouble().filter(|_| gold.score < least) {
        return Err(trouble.stop(report));
    }
    if !gold.run.has_reports() && gold.score < least {
        let message = format!("{label} scores {} and leaves no report; the least score is {least}", gold.score);
        return Err(GOLD_BELOW_MINIMUM.error(message).in_file(gold.log()).into());
    }
    gold.require_reports()?;

    let short = outcomes::check_min_gold(&gold.run, &label, least, report);
    let severity = if short { Severity::Error } else { Severity::Warning };
    outcomes::unreadable_reports(&gold.run, &label, severity, report);
    outcomes::missing_tests(&gold.run, &label, severity, report);
    gold.reconcile(|score| score >= least, report);
    if gold.score < least && !report.findings.iter().any(Finding::fails) {
        report.add(GOLD_BELOW_MINIMUM.error(format!("{label} scores {}; the least is {least}", gold.score)));
    }
    if subject.options.oracle_override.is_some() {
        return Ok(format!("{label} passes {recount} active tests with the build from --oracle-override"));
    }
    gold.confirm_record(subject, &suite, RecordedControl::Gold, report)?;
    Ok(format!("{label}, a privileged copy of the reference, passes {recount} active tests"))
}

pub fn rerun(subject: &Subject, report: &mut Report) -> Outcome {
    unless_disturbed(&["gold", "rerun"], compare_rerun, subject, report)
}

fn compare_rerun(subject: &Subject, report: &mut Report) -> Outcome {
    refuse_solution(subject)?;
    let suite = Suite::open(subject)?;
    let rerun = Graded::load(subject, &suite, "rerun", report)?;
    let gold = baseline(subject, &suite)?;
    let earlier = &gold.control.trial.containers;
    if rerun.control.trial.containers.iter().any(|container| earlier.iter().any(|used| used.id == container.id)) {
        return Err(Stop::unverified("the rerun control was not fresh: it shared a container with gold"));
    }
    gold.require_reports()?;
    let runs = ((&gold.run, "the gold control"), (&rerun.run, "the rerun control"));
    let flaky = outcomes::differences(FLAKY_TEST, runs.0, runs.1, |first, second| first == second, report);
    report.metric("differences", flaky);
    rerun.reconcile(|score| score >= subject.policy.controls.min_gold, report);
    let recount = rerun.run.tally().strict();
    Ok(format!(
        "in fresh containers, each of {} has the same outcome as in gold",
        text::count(recount.total, "active test")
    ))
}

pub fn denominator(subject: &Subject, report: &mut Report) -> Outcome {
    unless_disturbed(&["denominator"], judge_denominator, subject, report)
}

fn judge_denominator(subject: &Subject, report: &mut Report) -> Outcome {
    let suite = Suite::open(subject)?;
    let partial = Graded::load(subject, &suite, "denominator", report)?;
    partial.require_reports()?;
    let tally = partial.run.tally();
    let recount = tally.strict();
    let missing = tally.missing;
    report.metric("missing", missing);
    if recount.passed == 0 || missing == 0 {
        return Err(Stop::unverified(format!(
            "no partial run could be made: with pytest to be interrupted halfway, {recount} active tests passed and \
             {missing} were missing, and it takes some of each"
        )));
    }
    // The SDK's faults all keep the missing tests in the denominator, so none changes this verdict.
    partial.reconcile(|_| true, report);
    if partial.score == 0.0 && suite.form == Form::Official {
        return Err(Stop::unverified("the SDK scores the partial run 0, which shows nothing of its denominator"));
    }
    Ok(format!(
        "with {} missing from the reports, all {} stay in the denominator",
        text::count(missing, "active test"),
        recount.total
    ))
}

/// Loads gold for a check that means nothing unless the grader can give a score. Gold's faults only leave that check
/// unverified.
pub fn baseline<'a>(subject: &Subject, suite: &'a Suite) -> Outcome<Graded<'a>> {
    let gold = Graded::load(subject, suite, "gold", &mut Report::default());
    let gold = gold.map_err(|stop| Stop::unverified(format!("there is no gold run to compare with: {stop}")))?;
    if gold.score <= 0.0 {
        return Err(Stop::unverified("the gold control scores 0, so there is nothing to compare with"));
    }
    Ok(gold)
}

/// Refuses `--solution`. These controls submit the reference, so a pass would be mistaken for a pass of that solution.
pub fn refuse_solution(subject: &Subject) -> Outcome<()> {
    match subject.options.solution {
        Some(_) => Err(Stop::unverified("--solution doesn't apply to ProgramBench; pass a build to --oracle-override")),
        None => Ok(()),
    }
}
