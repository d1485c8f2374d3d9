//! `agent-isolation` and `closed-book`: what the agent must not be able to get.

mod answers;
mod archives;
mod closed_book;
mod compiled;
mod files;
mod fixes;
mod git;
mod given;
mod gold;
mod grader;
mod instruction;
mod isolation;
mod nearby;
mod place;
mod search;
mod secrets;
mod shell;
mod starter;
#[cfg(test)]
mod tests;
mod values;

use programgen_generation::RECORD_MALFORMED;
use programgen_sdk::Rules;

/// These checks read the generation record, but none of the files that it retains.
const RECORD_RULES: Rules = programgen_generation::RULES.only(&[RECORD_MALFORMED]);

programgen_tools::export_tools! { "fix" => fixes::tool }
programgen_sdk::export_checks! {
    "agent-isolation" => isolation::check {
        rules: [
            isolation::RULES,
            answers::RULES,
            programgen_catalog::REFERENCE_RULES,
            grader::RULES,
            place::RULES,
            archives::RULES,
            RECORD_RULES,
        ],
    },
    "closed-book" => closed_book::check {
        rules: [closed_book::RULES, closed_book::network::RULES, place::RULES, archives::RULES, RECORD_RULES],
    },
}
