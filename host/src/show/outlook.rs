//! What checks foresee of a run at level full. They say so in the metric `outlook`; the host only counts it.

use std::collections::BTreeMap;

use programgen_evidence::result::TaskResult;
use programgen_model::{Level, Status};
use serde::Deserialize;

const METRIC: &str = "outlook";

/// Level layout runs no check that has the metric, but reports this rule.
const NO_SOLUTION: &str = "no_solution";

#[derive(Clone, Deserialize)]
pub struct Prospect {
    /// What is said of one task, such as `has no solution`, and of several.
    pub singular: String,
    pub plural: String,
    pub advice: String,
    /// Whether it leaves the task unverified.
    pub blocks: bool,
}

/// What awaits a task that has passed below level full, or what has left it unverified at that level.
pub fn of(result: &TaskResult) -> BTreeMap<String, Prospect> {
    let is_full = result.level == Level::Full;
    if result.status != if is_full { Status::Unverified } else { Status::Passed } {
        return BTreeMap::new();
    }
    let listed = result.checks.iter().filter_map(|check| check.metrics.get(METRIC)?.as_object()).flatten();
    let mut prospects: BTreeMap<_, _> =
        listed.filter_map(|(id, prospect)| Some((id.clone(), Prospect::deserialize(prospect).ok()?))).collect();
    let mut of_layout = result.check("layout").into_iter().flat_map(|check| &check.findings);
    let has_reference = result.options.outside_solution.is_some() || result.options.solution.is_some();
    if result.level == Level::Layout && !has_reference && of_layout.any(|finding| finding.rule == NO_SOLUTION) {
        let prospect = Prospect {
            singular: "has no solution".into(),
            plural: "have no solution".into(),
            advice: "pass --solutions DIR; --level quality finds more causes".into(),
            blocks: true,
        };
        prospects.insert(NO_SOLUTION.into(), prospect);
    }
    prospects.retain(|_, prospect| prospect.blocks || !is_full);
    prospects
}
