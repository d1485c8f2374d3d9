//! A test asserts `all(…)` or `not any(…)` over something that may be empty. A plain `any(…)` fails then, so it is
//! fine.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test applies `all(…)` or `not any(…)` to something that may be empty.
    ///
    /// Both are true when there are no items, so empty output passes.
    ///
    /// The rule's grade is medium. It is a warning, or an error if the policy's `lint_fail_on` is `medium`.
    ///
    /// ### Example
    /// ```python
    /// assert all(line.islower() for line in lines)
    /// ```
    ///
    /// ### Fix
    /// Assert first that there are items:
    ///
    /// ```python
    /// assert len(lines) == 3
    /// assert all(line.islower() for line in lines)
    /// ```
    #[rule(id = "any_all_no_guard")]
    const ANY_ALL_NO_GUARD: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: ANY_ALL_NO_GUARD,
    grade: Grade::Medium,
    message: "the assertion also holds if there are no items",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.first(Kind::EveryOrNone).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "assert all(line == 'a' for line in run().stdout.splitlines())",
            "assert not any(line == 'b' for line in run().stdout.splitlines())",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "lines = run().stdout.splitlines()\nassert len(lines) == 3\nassert all(line == 'a' for line in lines)",
            "assert all(run(flag).stdout == 'a' for flag in FLAGS)",
            "assert any(line == 'a' for line in run().stdout.splitlines())",
        ],
    );
}
