//! `agent-isolation` and `closed-book`: what the agent's image must not hold.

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

programgen_sdk::export_checks! {
    "agent-isolation" => isolation::check,
    "closed-book" => closed_book::check,
}
