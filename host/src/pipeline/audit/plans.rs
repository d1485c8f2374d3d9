//! Plans again, and compares with the trials that the evidence says were planned.

use programgen_evidence::plans::{PlanRecord, RecordedTrial};
use programgen_model::text::some_of;
use programgen_tree::{Trees, paths};
use programgen_trial::TRIAL_FILE;

use super::{Audit, Recorded};
use crate::pipeline::plan::{NoPlan, Planner};
use crate::pipeline::registry::{Check, Registry};

/// `checks` lists only the checks that were not skipped.
pub(super) fn repeat(registry: &Registry, checks: &[Check], recorded: &Recorded, trees: &Trees, audit: &mut Audit) {
    // An error of the run itself may have cut planning short. Such a result never passes, so nothing is lost.
    if !recorded.result.errors.is_empty() {
        return;
    }
    for planner in Planner::all(checks, recorded.run.task.kind, registry) {
        match PlanRecord::read(&recorded.sealed.tree, planner.name) {
            Ok(Some(record)) => compare(planner, &record, registry, recorded, trees, audit),
            Ok(None) => audit.differ("plan", planner.name, "is missing"),
            Err(error) => audit.differ("plan", planner.name, format!("can't be read: {error:#}")),
        }
    }
}

fn compare(
    planner: Planner,
    record: &PlanRecord,
    registry: &Registry,
    recorded: &Recorded,
    trees: &Trees,
    audit: &mut Audit,
) {
    let Recorded { sealed, run, .. } = *recorded;
    // A check's plan ends with an empty round. That round is not recorded, but must be repeated too.
    let last = (record.stopped.is_none() && (!planner.is_control || record.rounds.is_empty())).then(Vec::new);
    for (number, listed) in record.rounds.iter().chain(&last).enumerate() {
        let earlier = &record.rounds[..number];
        let again = match planner.call(run, earlier, planner.view(trees, earlier)).make(registry).0 {
            Ok(trials) => planner.recorded(&trials),
            Err(fault @ NoPlan::Faulty(_)) => {
                return audit.unverified.push(format!("the plan of {} can't be repeated: {fault}", planner.name));
            }
            Err(reason) => {
                return audit.differ(
                    "plan",
                    planner.name,
                    format!("has a round {number} that is not planned again: {reason}"),
                );
            }
        };
        // Masking a secret value changes a trial's recorded text, but not its digest.
        let digests = |trials: &[RecordedTrial]| trials.iter().map(|trial| trial.digest).collect::<Vec<_>>();
        let may_be_masked = run.values.is_some();
        if again != *listed && !(may_be_masked && digests(&again) == digests(listed)) {
            let unlike = |these: &[RecordedTrial], those: &[RecordedTrial]| {
                let ids: Vec<_> = these.iter().filter(|trial| !those.contains(trial)).map(|trial| &trial.id).collect();
                if ids.is_empty() { "nothing".into() } else { some_of(ids, 3) }
            };
            let how = format!(
                "differs in round {number}: recorded {}, but planned again {}",
                unlike(listed, &again),
                unlike(&again, listed)
            );
            return audit.differ("plan", planner.name, how);
        }
        for trial in listed
            .iter()
            .filter(|trial| !sealed.tree.is_file(&paths::join(&programgen_trial::folder(&trial.id), TRIAL_FILE)))
        {
            audit.differ("trial", &trial.id, "was planned, but the evidence lacks it");
        }
    }
}
