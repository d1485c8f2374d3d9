//! A test asserts only in a loop over something that may be empty.

use super::{Grade, Hit, Lint};
use crate::Facts;

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test asserts only inside a loop that may never run.
    ///
    /// If the output is empty, the loop checks nothing and the test passes.
    ///
    /// The rule's grade is medium. It is a warning, or an error if the policy's `lint_fail_on` is `medium`.
    ///
    /// ### Example
    /// ```python
    /// for line in lines:
    ///     assert line.endswith(".txt")
    /// ```
    ///
    /// ### Fix
    /// Assert first how many items there are:
    ///
    /// ```python
    /// assert len(lines) == 3
    /// for line in lines:
    ///     assert line.endswith(".txt")
    /// ```
    #[rule(id = "for_no_guard")]
    const FOR_NO_GUARD: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: FOR_NO_GUARD,
    grade: Grade::Medium,
    message: "every assertion lies in a loop that may have no rounds",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.only(|found| found.in_loop).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "for line in run().stdout.splitlines():\n    assert line == 'a'",
            "for line in run().stdout.split():\n    if line != 'a':\n        pytest.fail(line)",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "lines = run().stdout.splitlines()\nassert lines\nfor line in lines:\n    assert line == 'a'",
            "for flag in ['-a', '-b']:\n    assert run(flag).stdout == 'a'",
            "for n, flag in enumerate(FLAGS):\n    assert run(flag).stdout == 'a'",
            "for n in range(3):\n    assert run().stdout == 'a'",
        ],
    );
}
