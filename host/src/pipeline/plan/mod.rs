//! Asks components which trials to run. `verify` and `audit` both use this module, so they get the same answers.

mod need;
mod repeat;
mod rules;

use std::collections::BTreeSet;

pub use need::Need;
use programgen_evidence::places::{BLOBS, GENERATION};
use programgen_evidence::plans::RecordedTrial;
use programgen_evidence::run::{self, Run};
use programgen_model::{ControlDeclaration, Kind};
use programgen_sandbox::{Reads, Request};
use programgen_tree::{Digest, Entry, Trees, paths};
use programgen_trial::footprint;
use programgen_trial::plan::PlannedTrial;

pub use self::repeat::{Mismatch, Replanner};
use self::rules::Rules;
use crate::pipeline::registry::{Check, Component, Registry};
use crate::pipeline::{judge, subject};

/// A control, or a check that plans trials of its own.
#[derive(Clone, Copy)]
pub struct Planner<'a> {
    /// The control's name or the check's id.
    pub name: &'a str,
    pub component: &'a Component,
    pub is_control: bool,
    needs: &'a [String],
}

/// Why a planner gave no trials.
#[derive(Debug, thiserror::Error)]
pub enum NoPlan {
    /// The planner returned an error, with this reason.
    #[error("{0}")]
    Declined(String),
    #[error("its component gave no plan: {0}")]
    Faulty(String),
    #[error("its component's plan is refused: {0}")]
    Refused(String),
}

/// One call of a planner. It borrows nothing, so that it can move to a thread that may block.
pub struct Call {
    component: Digest,
    request: Request,
    round: u32,
    trees: Trees,
    rules: Rules,
}

impl<'a> Planner<'a> {
    pub fn of_check(check: Check<'a>) -> Self {
        Self { name: &check.declared.id, component: check.component, is_control: false, needs: &check.declared.needs }
    }

    /// `None` if a task of this kind has no such control.
    pub fn of_control(name: &str, kind: Kind, registry: &'a Registry) -> Option<Self> {
        let (component, control) = registry.controls().find(|(_, it)| it.name == name && it.kinds.contains(&kind))?;
        Some(Self { name: &control.name, component, is_control: true, needs: &[] })
    }

    /// Lists the planners of a run: each control that these checks need, and each check that plans.
    fn all(checks: &[Check<'a>], kind: Kind, registry: &'a Registry) -> Vec<Self> {
        let needs: BTreeSet<Need> = checks.iter().flat_map(|check| Need::of(check.declared, registry)).collect();
        let controls = needs.into_iter().filter_map(|need| match need {
            Need::Control(name) => Self::of_control(name, kind, registry),
            _ => None,
        });
        controls.chain(checks.iter().filter(|check| check.declared.plans).map(|check| Self::of_check(*check))).collect()
    }

    pub fn id_of(self, trial: &PlannedTrial) -> String {
        if self.is_control { self.name.into() } else { programgen_trial::id_of(self.name, &trial.name) }
    }

    pub fn recorded(self, trials: &[PlannedTrial]) -> Vec<RecordedTrial> {
        trials.iter().map(|trial| RecordedTrial::new(self.id_of(trial), trial)).collect()
    }

    /// Narrows the trees to what this planner may see: the task, its needs and its own `earlier` trials.
    ///
    /// Which other trials have ended depends on timing, which an audit can't repeat. This rule is frozen in format 2.
    pub fn view(self, all: &Trees, earlier: &[Vec<RecordedTrial>]) -> Trees {
        let needs: Vec<Need> = self.needs.iter().filter_map(|need| Need::spelled(need)).collect();
        let mut trials: Vec<&str> = earlier.iter().flatten().map(|trial| trial.id.as_str()).collect();
        trials.extend(needs.iter().filter_map(|need| if let Need::Control(name) = need { Some(name) } else { None }));
        let mut folders = Vec::from([run::FILE, GENERATION, BLOBS].map(String::from));
        folders
            .extend(needs.iter().map(|need| need.folder()).chain(trials.iter().map(|id| programgen_trial::folder(id))));
        let is_own_footprint = |name: &str| {
            trials.iter().any(|id| name.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        };
        let is_visible = |entry: &Entry| {
            folders.iter().any(|folder| paths::below(folder, &entry.path).is_some())
                || paths::below(footprint::FOLDER, &entry.path).is_some_and(is_own_footprint)
        };
        let mut trees = all.clone();
        trees.retain(|name, _| match name.strip_prefix(footprint::TREE_PREFIX) {
            Some(footprint) => is_own_footprint(footprint),
            None => subject::SELF_CONTAINED.contains(&name.as_str()) || needs.contains(&Need::Image),
        });
        if let Some(evidence) = trees.get_mut("evidence") {
            *evidence = evidence.clone().and_then(|whole| whole.select("", is_visible));
        }
        trees
    }

    /// Prepares the call for the round after `earlier`. `trees` must come from [`Planner::view`].
    pub fn call(self, run: &Run, earlier: &[Vec<RecordedTrial>], trees: Trees) -> Call {
        let id =
            if self.is_control { format!("{}{}", ControlDeclaration::PREFIX, self.name) } else { self.name.into() };
        let names = earlier.iter().flatten().map(|trial| paths::file_name(&trial.id).to_owned());
        Call {
            component: self.component.digest,
            request: judge::request(run, self.component, id),
            round: earlier.len() as u32,
            trees,
            rules: Rules { built_in: self.component.built_in, is_control: self.is_control, names: names.collect() },
        }
    }
}

impl Call {
    /// Calls the planner, and blocks until it answers. Returns the trials and the files that it read.
    pub fn make(self, registry: &Registry) -> (Result<Vec<PlannedTrial>, NoPlan>, Reads) {
        let component = registry.components().iter().find(|component| component.digest == self.component);
        let guest = component
            .ok_or("it is missing".into())
            .and_then(|it| registry.guest(it).map_err(|error| error.to_string()));
        let execution = match guest {
            Ok(guest) => guest.plan(&self.request, self.round, &self.trees),
            Err(fault) => return (Err(NoPlan::Faulty(fault)), Reads::new()),
        };
        let trials = match execution.answer {
            Err(fault) => Err(NoPlan::Faulty(fault.to_string())),
            Ok(Err(reason)) => Err(NoPlan::Declined(reason)),
            Ok(Ok(trials)) => self.rules.check(&trials, &self.trees).map(|()| trials).map_err(NoPlan::Refused),
        };
        (trials, execution.reads)
    }
}
