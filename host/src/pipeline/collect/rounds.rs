//! Asks a planner for trials and runs them, round after round. `raw/plans/` keeps what it asked for.

use std::sync::Arc;

use anyhow::Result;
use futures_util::future::join_all;
use programgen_docker::Failure;
use programgen_evidence::plans::{self, PlanRecord};
use programgen_model::policy::Budget;
use programgen_tree::Trees;
use programgen_trial::Cause;
use programgen_trial::plan::PlannedTrial;

use super::Collection;
use super::budget::Allowance;
use crate::pipeline::plan::{NoPlan, Planner};
use crate::pipeline::subject;

impl Collection<'_> {
    /// Plans and runs a control. It is a single trial that checks share, so it is charged to no budget.
    pub(super) async fn run_control(&self, name: &str) -> Result<()> {
        let kind = self.run.task.kind;
        let Some(planner) = Planner::of_control(name, kind, &self.host.registry) else {
            return self
                .keep_not_run(name, Failure::new(Cause::Unsupported, format!("a {kind} task has no {name} control")));
        };
        let mut record = PlanRecord::default();
        match self.ask(planner, &record).await {
            Ok(trials) => drop(self.run_round(planner, &trials, &mut record, None).await?),
            Err(no_plan) => {
                let cause = if matches!(no_plan, NoPlan::Declined(_)) { Cause::Unsupported } else { Cause::HostFailed };
                self.keep_not_run(name, Failure::new(cause, no_plan.to_string()))?;
                record.stopped = Some(no_plan.to_string());
            }
        }
        self.evidence.write_json(&plans::file(name), &record).map(drop)
    }

    pub(super) async fn run_rounds(&self, planner: Planner<'_>) -> Result<()> {
        let own = &planner.component.budget;
        let usual = self.policy.planning;
        // Reruns that were asked for by number need no further permission.
        let reruns = self.run.options.repeat.filter(|_| planner.component.built_in).unwrap_or_default();
        let budget = Budget {
            max_trials: own.max_trials.unwrap_or(usual.max_trials).saturating_add(reruns),
            max_seconds: own.max_seconds.or(usual.max_seconds),
        };
        let allowance = Allowance { spending: &self.spending, component: planner.component.digest, budget };
        let mut record = PlanRecord::default();
        record.stopped = loop {
            let trials = match self.ask(planner, &record).await {
                Ok(trials) if trials.is_empty() => break None,
                Ok(trials) => trials,
                Err(no_plan) => break Some(no_plan.to_string()),
            };
            let ran = match allowance.take_trials(trials.len()) {
                Ok(()) => self.run_round(planner, &trials, &mut record, Some(allowance)).await?,
                refused => refused,
            };
            if let Err(reason) = ran.and_then(|()| allowance.require_time()) {
                break Some(reason);
            }
        };
        self.evidence.write_json(&plans::file(planner.name), &record).map(drop)
    }

    /// What a planner sees and copies from. Secret values are masked, as they will be in an audit.
    fn view(&self, planner: Planner<'_>, so_far: &PlanRecord) -> Trees {
        let masked = self.evidence.masked_by(self.evidence.secrets());
        planner.view(&subject::live_trees(self.task.tree(), &masked), &so_far.rounds)
    }

    /// Asks for the next round.
    async fn ask(&self, planner: Planner<'_>, so_far: &PlanRecord) -> Result<Vec<PlannedTrial>, NoPlan> {
        let call = planner.call(self.run, &so_far.rounds, self.view(planner, so_far));
        let host = Arc::clone(self.host);
        let answer = tokio::task::spawn_blocking(move || call.make(&host.registry)).await;
        let (trials, reads) = answer.map_err(|error| NoPlan::Faulty(error.to_string()))?;
        for (tree, files) in reads {
            let mut all = self.reads.borrow_mut();
            all.entry(format!("plan of {}", planner.name)).or_default().entry(tree).or_default().extend(files);
        }
        trials
    }

    /// The outer error means that evidence can't be written. The inner error means that the budget ran out.
    async fn run_round(
        &self,
        planner: Planner<'_>,
        trials: &[PlannedTrial],
        record: &mut PlanRecord,
        allowance: Option<Allowance<'_>>,
    ) -> Result<Result<(), String>> {
        let trees = self.view(planner, record);
        record.rounds.push(planner.recorded(trials));
        let mut ordered = Vec::new();
        for planned in trials {
            ordered.push(self.order(planner, planned, &trees).await);
        }
        let ran: Vec<_> = join_all(ordered.iter().map(|trial| Box::pin(self.run_trial(trial, allowance))))
            .await
            .into_iter()
            .collect::<Result<_>>()?;
        Ok(ran.into_iter().collect())
    }
}
