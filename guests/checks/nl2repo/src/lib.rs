//! The checks of an NL2Repo task's record, patches and replay, and the tool that derives that record.

mod compiled;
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

use programgen_sdk::Rules;
use programgen_sdk::plan::PlannedTrial;
use programgen_sdk::trials::{self, OUTCOME_DIFFERS};

use crate::measurement::{COLLECTION_ERROR, LOW_PASS_RATE, NO_TESTS_MEASURED};
use crate::replay::REWARD_MISCOUNTED;

/// What a check may find when it reads the reports that the record retains.
const RETAINED_RULES: Rules = Rules::All(&[programgen_generation::RULES, trials::REPORT_RULES]);

programgen_sdk::export_checks! {
    "generation-record" => generation_record::check {
        rules: [generation_record::RULES, programgen_generation::RULES],
    },
    "measurement" => measurement::check { rules: [measurement::RULES, recorded::RULES, RETAINED_RULES] },
    "coverage" => coverage::check { rules: [coverage::RULES, recorded::RULES, RETAINED_RULES] },
    "contract" => contract::check {
        rules: [contract::RULES, measurement::RULES.only(&[COLLECTION_ERROR, NO_TESTS_MEASURED]), RETAINED_RULES],
    },
    "patches" => patches::check { rules: [programgen_patch::RULES, patches::RULES] },
    "mode-policy" => mode_policy::check { rules: [mode_policy::RULES, recorded::RULES, RETAINED_RULES] },
    "gold" => replay::gold {
        rules: [
            replay::GOLD_RULES,
            replayed_coverage::RULES,
            measurement::RULES.only(&[LOW_PASS_RATE, NO_TESTS_MEASURED]),
            trials::RERUN_RULES.only(&[OUTCOME_DIFFERS]),
            trials::RULES,
            RETAINED_RULES,
        ],
    },
    "rerun" => replay::rerun { rules: [trials::RERUN_RULES, trials::RULES, trials::REPORT_RULES] },
    "dummy" => replay::dummy {
        rules: [replay::DUMMY_RULES, replay::GOLD_RULES.only(&[REWARD_MISCOUNTED]), trials::RULES],
    },
}

programgen_sdk::export_plans! {
    "control:gold" => |_, _| Ok(vec![PlannedTrial::new("gold").solution().fresh().with_footprint()]),
    "control:rerun" => |_, _| Ok(vec![PlannedTrial::new("rerun").solution().fresh()]),
    "control:dummy" => |_, _| Ok(vec![PlannedTrial::new("dummy")]),
    "control:coverage" => replayed_coverage::plan,
}

programgen_tools::export_tools! { "derive" => derive::derive }
