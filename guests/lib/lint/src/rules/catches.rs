//! A test's docstring has no `CATCHES:`, or hardly anything after it.

use super::{Grade, Hit, Lint};
use crate::Facts;

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test's docstring doesn't say which fault the test would catch.
    ///
    /// Naming the fault lets a reader see whether the assertions could catch it.
    ///
    /// The rule's grade is low, so it is always a note.
    ///
    /// ### Example
    /// ```python
    /// """Sorts numbers."""
    /// ```
    ///
    /// ### Fix
    /// Describe the fault in at least 20 characters, after `CATCHES:` in the docstring:
    ///
    /// ```python
    /// """Sorts numbers. CATCHES: comparing them as text, which puts 10 before 9."""
    /// ```
    #[rule(id = "catches")]
    const CATCHES: Rule;
}

const MIN_CHARS: usize = 20;

pub(super) const LINT: Lint = Lint {
    rule: CATCHES,
    grade: Grade::Low,
    message: "the docstring doesn't say, after `CATCHES:`, which fault the test would catch",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    let said = facts.function.docstring().and_then(|text| text.split_once("CATCHES:"));
    let is_missing = said.is_none_or(|(_, fault)| fault.trim().chars().take(MIN_CHARS).count() < MIN_CHARS);
    is_missing.then(|| facts.function.name_span().into())
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &["assert run().stdout == 'a'", "'Prints a.'\nrun()", "'CATCHES: bugs'\nrun()"],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(&LINT, false, &["'Prints a. CATCHES: a program that drops the last line.'\nrun()"]);
}
