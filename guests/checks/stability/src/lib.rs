//! `stability`: the solution still passes on the declared resources, on another day, and when it runs again.

mod date;
mod headroom;
mod isolate;
mod run;
mod strain;
#[cfg(test)]
mod tests;

use programgen_inquiry::repeats::{self, Repeats};
use programgen_inquiry::rounds::{self, Progress, await_trials};
use programgen_inquiry::{Reference, harbor_plan};
use programgen_sdk::plan::PlannedTrial;
use programgen_sdk::{Outcome, Report, Severity, Stop, Subject};

use crate::run::Run;
use crate::strain::Bench;

programgen_sdk::export_checks! {
    "stability" => check { rules: [repeats::RULES, strain::RULES, isolate::RULES, headroom::RULES, date::RULES] },
}
programgen_sdk::export_plans! { "stability" => |subject, _| rounds::plan(inquire, subject) }

/// A reference from `--solutions` may be unstable itself, so its failures prove nothing about the task.
fn check(subject: &Subject, report: &mut Report) -> Outcome {
    let outcome = rounds::judge(inquire, subject, report);
    let first_error = report.findings.iter().find(|finding| finding.fails()).map(|finding| finding.message.clone());
    let Some(first) = first_error.filter(|_| subject.options.outside_solution.is_some()) else { return outcome };
    report.findings.iter_mut().filter(|finding| finding.fails()).for_each(|it| it.severity = Severity::Warning);
    Err(Stop::unverified(format!("the reference from --solutions is unstable, so supply another: {first}")))
}

fn inquire(subject: &Subject, report: &mut Report) -> Progress {
    let gold = Run::new(subject, subject.control("gold")?);
    let bench = match Reference::of(subject) {
        // Gold may have been the one run in which a flaky test failed, so the reruns still have something to show.
        Err(stop) if subject.options.repeat.is_none() || gold.trial.finished().is_err() => return Err(stop.into()),
        Err(stop) => Err(stop),
        Ok(reference) => Ok(Bench { subject, plan: harbor_plan(&subject.task()?)?, reference }),
    };
    let reruns = repeats::trial_names(subject).map(|name| PlannedTrial::new(name).solution().fresh());
    await_trials(subject, bench.iter().map(isolate::first_trial).chain(reruns))?;

    let mut repeats = Repeats::starting_with(gold.observation());
    for name in repeats::trial_names(subject) {
        match Run::load(subject, &name) {
            Ok(run) => repeats.add(run.observation()),
            Err(stop) => repeats.leave_out(stop.to_string()),
        }
    }
    let withstood = bench.map_err(Into::into).and_then(|bench| {
        headroom::judge_time(&bench, report);
        isolate::judge(&bench, &mut repeats, report)
    });
    let compared = repeats.report(report);
    let mut summary = match withstood? {
        claims if claims.is_empty() => "the solution passes in gold".to_owned(),
        claims => format!("the solution passes {}", claims.join(", ")),
    };
    if subject.options.repeat.is_some() {
        summary = format!("{summary}; {compared}");
    }
    Ok(summary)
}
