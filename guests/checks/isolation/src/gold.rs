//! What the solution did to the agent's container, if gold passed and left a footprint.

use programgen_inquiry::Reference;
use programgen_sdk::trials::Footprint;
use programgen_sdk::{Kind, Subject};

pub struct Gold {
    /// One for each step.
    pub footprints: Vec<Footprint>,
    /// Whether the solution came from `--solutions`, so that the task's author doesn't vouch for it.
    pub is_outside: bool,
}

impl Gold {
    /// `None` is no gap in this check: `gold` is the one that reports a missing or failing solution.
    pub fn of(subject: &Subject) -> Option<Self> {
        // The evidence lacks the folder of `--solution`, so nothing shows which files that solution was given.
        if subject.kind == Kind::Programbench || subject.options.solution.is_some() {
            return None;
        }
        let gold = Reference::of(subject).ok()?.gold;
        let footprints = gold.trial.steps.iter().map(|step| gold.footprint_of(step, subject).ok());
        Some(Self {
            footprints: footprints.collect::<Option<_>>()?,
            is_outside: subject.options.outside_solution.is_some(),
        })
    }

    /// Whether the solution wrote or removed the file.
    pub fn touched(&self, path: &str) -> bool {
        let has = |footprint: &Footprint| footprint.changes.binary_search_by(|it| it.path.as_str().cmp(path)).is_ok();
        self.footprints.iter().any(has)
    }
}
