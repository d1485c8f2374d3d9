//! `assert A or B` leaves open which behaviour is right.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// An assertion passes if either side of an `or` is true.
    ///
    /// A submission needs to satisfy only the weaker side.
    ///
    /// The rule's grade is high. It is a warning, or an error if the policy's `lint_fail_on` is `high` or `medium`.
    /// Either way, the test doesn't count towards the `min_active` tests that must be free of high findings.
    ///
    /// ### Example
    /// ```python
    /// assert "no such file" in result.stderr or result.returncode != 0
    /// ```
    ///
    /// ### Fix
    /// See what the reference program does, and assert that:
    ///
    /// ```python
    /// assert result.stderr == "tool: a.txt: no such file\n"
    /// ```
    #[rule(id = "assertion_disjunction")]
    const ASSERTION_DISJUNCTION: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: ASSERTION_DISJUNCTION,
    grade: Grade::High,
    message: "the assertion holds if either side of `or` does",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.first(Kind::Either).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &["r = run()\nassert r.stdout == 'a' or r.stderr == 'a'", "r = run()\nok = r.stdout or r.stderr\nassert ok"],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "r = run()\nassert r.stdout == 'a' and r.stderr == 'b'",
            "assert (run().stdout or '') == 'a'",
            "r = run()\nassert not (r.stdout or r.stderr)",
        ],
    );
}
