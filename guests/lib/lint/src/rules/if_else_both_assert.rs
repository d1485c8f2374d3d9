//! A test branches on what happened, and asserts on both branches. A branch on a test's parameter is fine.

use super::{Grade, Hit, Lint};
use crate::Facts;

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test asserts on both sides of an `if`.
    ///
    /// It accepts two behaviours where the reference program has one. An `if` on a parameter of the test is accepted.
    ///
    /// The rule's grade is high. It is a warning, or an error if the policy's `lint_fail_on` is `high` or `medium`.
    /// Either way, the test doesn't count towards the `min_active` tests that must be free of high findings.
    ///
    /// ### Example
    /// ```python
    /// if result.returncode == 0:
    ///     assert result.stdout == ""
    /// else:
    ///     assert result.stderr != ""
    /// ```
    ///
    /// ### Fix
    /// Keep only the side that the reference takes:
    ///
    /// ```python
    /// assert (result.returncode, result.stderr) == (2, "tool: empty input\n")
    /// ```
    #[rule(id = "if_else_both_assert")]
    const IF_ELSE_BOTH_ASSERT: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: IF_ELSE_BOTH_ASSERT,
    grade: Grade::High,
    message: "both branches assert, so the test accepts two behaviours",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.effects.asserts_either_way.map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &["r = run()\nif r.returncode == 0:\n    assert r.stdout == 'a'\nelse:\n    assert r.stderr == 'b'"],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "r = run()\nif case:\n    assert r.stdout == 'a'\nelse:\n    assert r.stderr == 'b'",
            "r = run()\nif r.stdout:\n    assert r.stdout == 'a'\nelse:\n    pytest.fail('none')",
        ],
    );
}
