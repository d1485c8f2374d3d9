//! A test checks only exit statuses, lengths and `isdigit`. `sole_returncode` covers a test that only checks for status
//! 0.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test checks only exit statuses, lengths or `isdigit`.
    ///
    /// Almost any output satisfies these.
    ///
    /// The rule's grade is high. It is a warning, or an error if the policy's `lint_fail_on` is `high` or `medium`.
    /// Either way, the test doesn't count towards the `min_active` tests that must be free of high findings.
    ///
    /// ### Example
    /// ```python
    /// assert result.returncode == 0
    /// assert result.stdout.strip().isdigit()
    /// ```
    ///
    /// ### Fix
    /// Compare the content:
    ///
    /// ```python
    /// assert result.stdout == "42\n"
    /// ```
    #[rule(id = "all_assertions_weak")]
    const ALL_ASSERTIONS_WEAK: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: ALL_ASSERTIONS_WEAK,
    grade: Grade::High,
    message: "the test checks only exit statuses, lengths or `isdigit`",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    let is_weak = |kind| {
        use Kind::*;
        matches!(kind, ExitZero | ExitCode | ExitAmong | Length | LengthBound | RelativeLength | Digits)
    };
    let weak = facts.only(|found| is_weak(found.claim.kind))?;
    super::sole_returncode::find(facts).is_none().then(|| weak.into())
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "r = run()\nassert r.returncode == 0\nassert len(r.stdout) > 3",
            "assert run().stdout.strip().isdigit()",
            "assert run().returncode != 0",
            "assert run().stdout",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &["r = run()\nassert len(r.stdout) == 1\nassert r.stdout == 'a'", "assert run().returncode == 0"],
    );
}
