//! Without a solution that passes, junk can still be put at the paths that the instruction names.

use std::collections::BTreeSet;

use programgen_inquiry::rounds::{Progress, await_trials};
use programgen_inquiry::{Given, ROUNDING, is_installed_or_cached};
use programgen_outputs::junk_for;
use programgen_sdk::plan::{File, PlannedTrial};
use programgen_sdk::{Report, Subject, paths, text};

use crate::rules::JUNK_SCORES;

const TRIAL: &str = "junk";
const MAX_PATHS: usize = 100;
const NOT_THE_AGENTS: [&str; 3] = ["logs/verifier", "submission", "tests"];

pub fn submit_junk(subject: &Subject, report: &mut Report) -> Progress<()> {
    // The checks `dummy` and `agent-isolation` say why a task doesn't start.
    let (Ok(given), Ok(dummy)) = (Given::of(subject), subject.control("dummy").and_then(|it| it.earned(subject)))
    else {
        return Ok(());
    };
    let files = given.named.iter().filter(|named| named.has_extension() && !named.is_pattern());
    let files = files.take(MAX_PATHS).filter(|named| !given.may_be_empty(named));
    let is_new = |path: &String| {
        given.files.stat_link(path).is_err()
            && !is_installed_or_cached(path)
            && !NOT_THE_AGENTS.iter().any(|folder| paths::below(folder, path).is_some())
    };
    let all: BTreeSet<String> = files.filter_map(|it| given.locate(&it.spelled)).filter(is_new).collect();
    let is_folder = |path: &str| all.iter().any(|other| other != path && paths::below(path, other).is_some());
    let places: Vec<String> = all.iter().filter(|path| !is_folder(path)).map(|path| format!("/{path}")).collect();
    if places.is_empty() {
        return Ok(());
    }

    let junk = places.iter().map(|path| File::new(path, junk_for(path)).executable());
    await_trials(subject, [PlannedTrial::new(TRIAL).place(junk)])?;
    let trial = subject.trial(TRIAL)?;
    let allowed = subject.policy.controls.max_dummy.max(dummy);
    if let Some(score) = trial.earned(subject).ok().filter(|score| *score > allowed + ROUNDING) {
        let message = format!("junk in {} scores {score}, where {allowed} is allowed", text::some_of(&places, 4));
        let log = trial.phases().last().map(|phase| trial.path(&phase.log));
        report.add(JUNK_SCORES.error(message).in_file(log.unwrap_or_default()).with_files(places));
    }
    Ok(())
}
