//! The ProgramBench gates and controls, for the official folder and the Harbor form alike.

mod controls;
mod counts;
mod execution;
mod layout;
mod official;
mod outcomes;
mod reference;
#[cfg(test)]
mod tests;

use programgen_sdk::plan::PlannedTrial;

use crate::controls::submissions;

programgen_sdk::export_checks! {
    "layout" => layout::check,
    "branch-execution" => execution::check,
    "test-count" => counts::test_count,
    "categories" => counts::categories,
    "gold" => controls::gold,
    "rerun" => controls::rerun,
    "dummy" => controls::dummy,
    "empty" => controls::empty,
    "hash-guard" => controls::hash_guard,
    "denominator" => controls::denominator,
}

programgen_sdk::export_plans! {
    "control:gold" => |_, _| submissions::reference("gold"),
    "control:rerun" => |_, _| submissions::reference("rerun"),
    "control:dummy" => submissions::dummy,
    "control:empty" => |_, _| Ok(vec![PlannedTrial::new("empty")]),
    "control:hash-guard" => submissions::hash_guard,
    "control:denominator" => submissions::denominator,
}

programgen_tools::export_tools! {
    "official-suite" => official::suite,
    "recorded-reference" => reference::recorded,
    "refusal" => reference::refusal,
}
