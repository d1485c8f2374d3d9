//! Tries all strains in one trial, and finds the one to blame only if that falls short.

use programgen_inquiry::repeats::Repeats;
use programgen_inquiry::rounds::{Progress, await_trials};
use programgen_sdk::plan::PlannedTrial;
use programgen_sdk::{Report, Stop};

use crate::run::{Doubt, Run};
use crate::strain::{Bench, Strain};
use crate::{date, headroom};

const TOGETHER: &str = "all-strains";
const PLAIN: &str = "no-strain";

pub fn first_trial(bench: &Bench) -> PlannedTrial {
    bench.trial(TOGETHER, &bench.strains(), false)
}

/// Returns the claims of the strains that the solution withstood. A run with no strain is added to `repeats`.
pub fn judge(bench: &Bench, repeats: &mut Repeats, report: &mut Report) -> Progress<Vec<String>> {
    let (subject, strains) = (bench.subject, bench.strains());
    let together = Run::load(subject, TOGETHER)?;
    headroom::add_memory_metrics(bench, &together, report);
    if together.has_passed {
        return Ok(strains.iter().filter_map(|strain| strain.claim(bench, &together, report)).collect());
    }
    require_steady(repeats)?;

    await_trials(subject, strains.iter().map(|strain| bench.trial(strain.name(), &[*strain], true)))?;
    let mut claims = Vec::new();
    let mut suspects = Vec::new();
    let mut is_explained = together.doubt.is_some();
    for strain in strains {
        let run = Run::load(subject, strain.name())?;
        if run.has_passed {
            claims.extend(strain.claim(bench, &run, report));
        } else if is_evidence(bench, strain, &run, report) {
            suspects.push((strain, run));
        } else {
            is_explained = true;
        }
    }

    if !suspects.is_empty() {
        let again = |strain: Strain| format!("{}-again", strain.name());
        let trials = suspects.iter().map(|(strain, _)| bench.trial(again(*strain), &[*strain], true));
        await_trials(subject, trials.chain([bench.trial(PLAIN, &[], true)]))?;
        let plain = Run::load(subject, PLAIN)?;
        repeats.add(plain.observation());
        if !plain.has_passed {
            return Err(
                Stop::unverified(format!("the solution also failed with no strain: {}", plain.shortfall())).into()
            );
        }
        for (strain, first) in suspects {
            let second = Run::load(subject, &again(strain))?;
            if second.has_passed {
                claims.extend(strain.claim(bench, &second, report));
                continue;
            }
            if is_evidence(bench, strain, &second, report) {
                strain.blame([&first, &second], &plain, report);
            }
            is_explained = true;
        }
    }
    if !is_explained {
        let message = format!(
            "the solution failed under all strains together, but no strain makes it fail each time: {}",
            together.shortfall()
        );
        report.add(UNEXPLAINED_FAILURE.warning(message).in_file(together.log()));
    }
    Ok(claims)
}

fn require_steady(repeats: &Repeats) -> Progress<()> {
    if repeats.is_flaky() {
        return Err(Stop::unverified("a failure under strain can't be told from the task's flakiness").into());
    }
    Ok(())
}

/// Whether a failed run may be blamed on its strain. If not, the report says why.
fn is_evidence(bench: &Bench, strain: Strain, run: &Run, report: &mut Report) -> bool {
    match (strain, &run.doubt) {
        (Strain::Date, _) => date::is_evidence(bench, run, report),
        (_, Some(Doubt::Disturbed(why))) => {
            report.unverified(format!("the trial {} was disturbed: {why}", strain.name()));
            false
        }
        _ => true,
    }
}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// The solution failed in one run, and no cause was found.
    ///
    /// It failed on the declared CPUs, with less memory, a later date and a closed shell all at once. Under each of
    /// these alone it passed. Most often a test is flaky.
    ///
    /// ### Example
    /// A test sleeps for a second and then connects to a server, which sometimes needs longer to start.
    ///
    /// ### Fix
    /// Read the log that the finding points to. To name flaky tests, verify again with `--repeat 30`.
    #[rule(id = "unexplained_failure")]
    const UNEXPLAINED_FAILURE: Rule;
}
