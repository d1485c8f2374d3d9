//! The lints. Each file has one, with its rule.

mod all_assertions_weak;
mod any_all_no_guard;
mod assertion_disjunction;
mod catches;
mod file_exists_no_content;
mod for_no_guard;
mod golden_docstring;
mod golden_no_equality;
mod golden_written_in_test;
mod if_else_both_assert;
mod if_no_else;
mod no_assertions;
mod only_negative_assertions;
mod pass_body;
mod relative_length_assertion;
mod returncode_in_list;
mod short_substring;
mod sole_returncode;
#[cfg(test)]
mod testing;
mod trivially_true;
mod try_except_swallow;
mod weak_sole_assertion;

use programgen_pytest::Span;
use programgen_sdk::{Rule, Rules};

use crate::{Assertion, Facts};

/// Gathers the `LINT` and the `RULES` of each module.
macro_rules! lints {
    ($($module:ident),+ $(,)?) => {
        /// Gravest first.
        pub const LINTS: &[Lint] = &[$($module::LINT),+];
        pub(crate) const RULES: Rules = Rules::All(&[$($module::RULES),+]);
    };
}

lints![
    no_assertions,
    pass_body,
    trivially_true,
    try_except_swallow,
    golden_written_in_test,
    sole_returncode,
    returncode_in_list,
    assertion_disjunction,
    if_no_else,
    if_else_both_assert,
    all_assertions_weak,
    short_substring,
    golden_no_equality,
    golden_docstring,
    for_no_guard,
    weak_sole_assertion,
    relative_length_assertion,
    any_all_no_guard,
    file_exists_no_content,
    only_negative_assertions,
    catches,
];

/// A rule, and how to find the tests that break it.
pub struct Lint {
    pub rule: Rule,
    pub grade: Grade,
    pub message: &'static str,
    find: for<'s> fn(&Facts<'s>) -> Option<Hit<'s>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Low,
    Medium,
    High,
    /// Like `High`, for a test that can't fail at all.
    Vacuous,
}

/// Where a rule fires.
#[derive(Clone, Copy)]
pub struct Hit<'s> {
    pub place: Span<'s>,
    /// The assertion itself, if it is in a helper that `place` calls.
    pub in_helper: Option<Span<'s>>,
}

impl<'s> From<Span<'s>> for Hit<'s> {
    fn from(place: Span<'s>) -> Self {
        Self { place, in_helper: None }
    }
}

impl<'s> From<&Assertion<'s>> for Hit<'s> {
    fn from(assertion: &Assertion<'s>) -> Self {
        Self { place: assertion.via, in_helper: (!assertion.own).then_some(assertion.place) }
    }
}

/// Each lint that a test breaks, at its first place.
pub fn violations<'s>(facts: &Facts<'s>) -> impl Iterator<Item = (&'static Lint, Hit<'s>)> {
    LINTS.iter().filter_map(|lint| Some((lint, (lint.find)(facts)?)))
}
