//! `agent-isolation` and `closed-book`: what the agent's image must not contain.

mod access;
mod archives;
mod closed_book;
mod files;
mod git;
mod given;
mod grader;
mod instruction;
mod isolation;
mod place;
mod search;
mod secrets;
mod shell;
mod starter;
#[cfg(test)]
mod tests;

use programgen_generation::RECORD_MALFORMED;
use programgen_sdk::Rules;

/// These checks read the generation record, but none of the files that it retains.
const RECORD_RULES: Rules = programgen_generation::RULES.only(&[RECORD_MALFORMED]);

programgen_sdk::export_checks! {
    "agent-isolation" => isolation::check {
        rules: [
            isolation::RULES,
            programgen_catalog::REFERENCE_RULES,
            grader::RULES,
            place::RULES,
            archives::RULES,
            RECORD_RULES,
        ],
    },
    "closed-book" => closed_book::check {
        rules: [closed_book::RULES, place::RULES, archives::RULES, RECORD_RULES],
    },
}
