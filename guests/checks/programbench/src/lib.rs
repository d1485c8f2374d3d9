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

use programgen_catalog::{self as catalog, MISSING_ARCHIVE, PREFIX_MISMATCH};
use programgen_inquiry::repeats;
use programgen_layout::NO_SOLUTION;
use programgen_sdk::plan::PlannedTrial;
use programgen_sdk::{Rules, trials};

use crate::controls::{stability, submissions};
use crate::outcomes::{DUMMY_PASS, FLAKY_TEST, GOLD_BELOW_MINIMUM, GOLD_FAIL, TEST_NOT_RUN, UNREADABLE_REPORT};

/// What a check may find when it grades a control and compares the score with its own count.
const RECOUNT_RULES: Rules = Rules::All(&[catalog::MISCOUNT_RULES, controls::SCORE_RULES, trials::RULES]);

programgen_sdk::export_checks! {
    "layout" => layout::check {
        rules: [
            layout::RULES,
            catalog::FILE_RULES,
            catalog::REPEAT_RULES,
            catalog::ARCHIVE_RULES.only(&[MISSING_ARCHIVE]),
            programgen_layout::RULES.except(&[NO_SOLUTION]),
        ],
    },
    "branch-execution" => execution::check {
        rules: [outcomes::RULES, catalog::MISCOUNT_RULES.only(&[PREFIX_MISMATCH])],
    },
    "test-count" => counts::test_count { rules: [counts::TEST_COUNT_RULES] },
    "categories" => counts::categories { rules: [counts::CATEGORY_RULES] },
    "gold" => controls::gold {
        rules: [
            outcomes::RULES.only(&[GOLD_BELOW_MINIMUM, GOLD_FAIL, TEST_NOT_RUN, UNREADABLE_REPORT]),
            reference::RULES,
            controls::RECORD_RULES,
            RECOUNT_RULES,
        ],
    },
    "rerun" => controls::rerun { rules: [outcomes::RULES.only(&[FLAKY_TEST]), reference::RULES, RECOUNT_RULES] },
    "dummy" => controls::dummy {
        rules: [
            trials::DUMMY_RULES,
            controls::DUMMY_RULES,
            outcomes::RULES.only(&[DUMMY_PASS, UNREADABLE_REPORT]),
            controls::RECORD_RULES,
            RECOUNT_RULES,
        ],
    },
    "empty" => controls::empty { rules: [controls::EMPTY_RULES, trials::RULES] },
    "hash-guard" => controls::hash_guard { rules: [controls::HASH_GUARD_RULES, trials::RULES] },
    "denominator" => controls::denominator { rules: [RECOUNT_RULES] },
    "stability" => stability::check { rules: [repeats::RULES] },
}

programgen_sdk::export_plans! {
    "control:gold" => |_, _| submissions::reference("gold"),
    "control:rerun" => |_, _| submissions::reference("rerun"),
    "control:dummy" => submissions::dummy,
    "control:empty" => |_, _| Ok(vec![PlannedTrial::new("empty")]),
    "control:hash-guard" => submissions::hash_guard,
    "control:denominator" => submissions::denominator,
    "stability" => stability::plan,
}

programgen_tools::export_tools! {
    "official-suite" => official::suite,
    "recorded-reference" => reference::recorded,
    "refusal" => reference::refusal,
}
