//! A test has an assertion that can't be false. If it is in a helper or compares constants, it counts only if the test
//! has no other.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// An assertion can't be false.
    ///
    /// It passes for every submission. The rule covers `assert True`, `X or True`, a tuple, constants alone, output
    /// that is compared with itself, and `len(x) >= 0`.
    ///
    /// This is an error under every policy.
    ///
    /// ### Example
    /// ```python
    /// assert result.stdout == "3\n" or True
    /// ```
    ///
    /// ### Fix
    /// Assert what the program must do:
    ///
    /// ```python
    /// assert result.stdout == "3\n"
    /// ```
    #[rule(id = "trivially_true")]
    const TRIVIALLY_TRUE: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: TRIVIALLY_TRUE,
    grade: Grade::Vacuous,
    message: "this assertion holds whatever the program does",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    let is_alone = facts.live().next().is_none();
    let trivial = facts.assertions().iter().find(|found| match found.claim.kind {
        Kind::Trivial => found.own || is_alone,
        Kind::Constant => is_alone,
        _ => false,
    });
    trivial.map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "assert True",
            "assert run().stdout == 'a' or True",
            "assert (run().stdout == 'a', 'message')",
            "assert 1 + 1 == 2",
            "x = 2\nassert x == 2",
            "r = run()\nassert r.stdout == r.stdout",
            "assert len(run().stdout) >= 0",
            "assert '' in run().stdout",
            "assert run().stdout == 'a' or 'b'",
            "self.assertTrue(True)",
            "assert not False",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "assert run().stdout == 'a'",
            "assert run().stdout == run().stdout",
            "text = 'abc'\nassert len(text) == 3\nassert run(text).stdout == 'a'",
            "seen = False\nfor line in run().stdout:\n    seen = True\nassert seen",
            "n = 0\ndef count():\n    nonlocal n\n    n += 1\neach(count)\nassert n == 1",
            "if run().stdout:\n    assert False",
            "try:\n    run()\n    assert False\nexcept OSError:\n    assert True",
            "assert (run().stdout or 'a') == 'b'",
        ],
    );
}
