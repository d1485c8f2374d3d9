//! Plans again on finished evidence, and compares with the trials that it says were planned.

use programgen_evidence::difference::Difference;
use programgen_evidence::plans::{PlanRecord, RecordedTrial};
use programgen_evidence::run::Run;
use programgen_model::text::some_of;
use programgen_tree::{Tree, Trees, paths};
use programgen_trial::TRIAL_FILE;

use super::{NoPlan, Planner};
use crate::pipeline::registry::{Check, Registry};

pub struct Replanner<'a> {
    pub registry: &'a Registry,
    pub run: &'a Run,
    pub evidence: &'a Tree,
    pub trees: &'a Trees,
}

pub enum Mismatch {
    Differs(Difference),
    /// The component gave no answer this time, so nothing can be compared.
    NotRepeated(String),
}

impl Replanner<'_> {
    /// The first mismatch in each plan that these checks call for.
    pub fn mismatches(&self, checks: &[Check]) -> Vec<Mismatch> {
        let running: Vec<Check> =
            checks.iter().copied().filter(|check| self.run.skips(check.declared).is_none()).collect();
        let planners = Planner::all(&running, self.run.task.kind, self.registry);
        planners.into_iter().filter_map(|planner| self.compare(planner).err()).collect()
    }

    fn compare(&self, planner: Planner) -> Result<(), Mismatch> {
        let differs = |how: String| Mismatch::Differs(Difference::new("plan", planner.name, how));
        let record = PlanRecord::read(self.evidence, planner.name)
            .map_err(|error| differs(format!("can't be read: {error:#}")))?;
        let record = record.ok_or_else(|| differs("is missing".into()))?;
        // A check's plan ends with an empty round. That round is not recorded, but must be repeated too.
        let last = (record.stopped.is_none() && (!planner.is_control || record.rounds.is_empty())).then(Vec::new);
        for (number, listed) in record.rounds.iter().chain(&last).enumerate() {
            let earlier = &record.rounds[..number];
            let again = match planner.call(self.run, earlier, planner.view(self.trees, earlier)).make(self.registry).0 {
                Ok(trials) => planner.recorded(&trials),
                Err(fault @ NoPlan::Faulty(_)) => {
                    return Err(Mismatch::NotRepeated(format!(
                        "the plan of {} can't be repeated: {fault}",
                        planner.name
                    )));
                }
                Err(reason) => {
                    return Err(differs(format!("has a round {number} that is not planned again: {reason}")));
                }
            };
            if again.len() != listed.len()
                || !listed.iter().zip(&again).all(|(listed, again)| self.is_same(listed, again))
            {
                let (before, now) = (only_in(listed, &again), only_in(&again, listed));
                return Err(differs(format!("differs in round {number}: recorded {before}, but planned again {now}")));
            }
            let is_kept = |id: &str| self.evidence.is_file(&paths::join(&programgen_trial::folder(id), TRIAL_FILE));
            if let Some(absent) = listed.iter().find(|trial| !is_kept(&trial.id)) {
                return Err(Mismatch::Differs(Difference::new(
                    "trial",
                    &absent.id,
                    "was planned, but the evidence lacks it",
                )));
            }
        }
        Ok(())
    }

    /// Masking a secret value changes a trial's recorded text, but not its digest.
    fn is_same(&self, listed: &RecordedTrial, again: &RecordedTrial) -> bool {
        let may_be_masked = || self.run.values.is_some() || listed.planned.to_string().contains("[value of ");
        listed == again || (listed.digest == again.digest && may_be_masked())
    }
}

fn only_in(these: &[RecordedTrial], those: &[RecordedTrial]) -> String {
    let ids: Vec<_> = these.iter().filter(|trial| !those.contains(trial)).map(|trial| &trial.id).collect();
    if ids.is_empty() { "nothing".into() } else { some_of(ids, 3) }
}
