//! The checks of an NL2Repo task's record, patches and replay, and the tool that derives that record.

mod contract;
mod coverage;
mod derive;
mod generation_record;
mod measurement;
mod mode_policy;
mod patches;
mod raw;
mod recorded;
mod replay;
mod replayed_coverage;
mod source;
#[cfg(test)]
mod tests;

use programgen_sdk::plan::PlannedTrial;

programgen_sdk::export_checks! {
    "generation-record" => generation_record::check,
    "measurement" => measurement::check,
    "coverage" => coverage::check,
    "contract" => contract::check,
    "patches" => patches::check,
    "mode-policy" => mode_policy::check,
    "gold" => replay::gold,
    "rerun" => replay::rerun,
    "dummy" => replay::dummy,
}

programgen_sdk::export_plans! {
    "control:gold" => |_, _| Ok(vec![PlannedTrial::new("gold").solution().fresh()]),
    "control:rerun" => |_, _| Ok(vec![PlannedTrial::new("rerun").solution().fresh()]),
    "control:dummy" => |_, _| Ok(vec![PlannedTrial::new("dummy")]),
    "control:coverage" => replayed_coverage::plan,
}

programgen_tools::export_tools! { "derive" => derive::derive }
