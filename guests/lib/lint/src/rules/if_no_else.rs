//! A test asserts only under an `if`, or after an early `return`.

use super::{Grade, Hit, Lint};
use crate::Facts;

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test asserts only under a condition.
    ///
    /// A program that avoids the condition passes with nothing checked. An early `return` has the same effect.
    ///
    /// The rule's grade is high. It is a warning, or an error if the policy's `lint_fail_on` is `high` or `medium`.
    /// Either way, the test doesn't count towards the `min_active` tests that must be free of high findings.
    ///
    /// ### Example
    /// ```python
    /// if result.returncode == 0:
    ///     assert result.stdout == "3\n"
    /// ```
    ///
    /// ### Fix
    /// Assert the condition too:
    ///
    /// ```python
    /// assert result.returncode == 0
    /// assert result.stdout == "3\n"
    /// ```
    #[rule(id = "if_no_else")]
    const IF_NO_ELSE: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: IF_NO_ELSE,
    grade: Grade::High,
    message: "every assertion lies under a condition, so the test can pass without making any",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.only(|found| found.conditional).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "r = run()\nif r.returncode == 0:\n    assert r.stdout == 'a'",
            "r = run()\nif r.returncode:\n    return\nassert r.stdout == 'a'",
            "r = run()\nif r.stdout:\n    expect(r, 'a')\nelse:\n    print('none')",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "r = run()\nassert r.stderr == 'b'\nif r.stdout:\n    assert r.stdout == 'a'",
            "r = run()\nif r.stdout:\n    assert r.stdout == 'a'\nelse:\n    pytest.fail('none')",
            "if run().stdout != 'a':\n    raise AssertionError",
            "expect(run(), load('a'))",
        ],
    );
}
