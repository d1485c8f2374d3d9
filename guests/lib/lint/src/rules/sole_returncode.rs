//! A test asserts only `returncode == 0`, which a program that does nothing satisfies.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test checks only that the exit status is 0.
    ///
    /// A program that does nothing exits 0 too.
    ///
    /// The rule's grade is high. It is a warning, or an error if the policy's `lint_fail_on` is `high` or `medium`.
    /// Either way, the test doesn't count towards the `min_active` tests that must be free of high findings.
    ///
    /// ### Example
    /// ```python
    /// assert run("sort", "in.txt").returncode == 0
    /// ```
    ///
    /// ### Fix
    /// Check the output or the files as well:
    ///
    /// ```python
    /// result = run("sort", "in.txt")
    /// assert (result.returncode, result.stdout) == (0, "a\nb\n")
    /// ```
    #[rule(id = "sole_returncode")]
    const SOLE_RETURNCODE: Rule;
}

pub(super) const LINT: Lint =
    Lint { rule: SOLE_RETURNCODE, grade: Grade::High, message: "the test checks only that the exit status is 0", find };

pub(super) fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.only(|found| found.claim.is(Kind::ExitZero)).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "assert run().returncode == 0",
            "assert 0 == run().returncode",
            "assert not run().returncode",
            "run(check=True)",
            "subprocess.check_call(['a'])",
            "code, out = both()\nassert code == 0",
            "self.assertEqual(run().returncode, 0)",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "assert run().returncode == 2",
            "r = run()\nassert r.returncode == 0 and r.stdout == 'a'",
            "expect(run(), 'a')",
        ],
    );
}
