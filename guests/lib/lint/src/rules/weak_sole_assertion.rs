//! A test asserts only `len(x) > N`.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test checks only `len(x) > N`.
    ///
    /// Any output that is long enough passes.
    ///
    /// The rule's grade is medium. It is a warning, or an error if the policy's `lint_fail_on` is `medium`.
    ///
    /// ### Example
    /// ```python
    /// assert len(result.stdout) > 10
    /// ```
    ///
    /// ### Fix
    /// Compare the content:
    ///
    /// ```python
    /// assert result.stdout == "name,size\na.txt,12\n"
    /// ```
    #[rule(id = "weak_sole_assertion")]
    const WEAK_SOLE_ASSERTION: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: WEAK_SOLE_ASSERTION,
    grade: Grade::Medium,
    message: "the test checks only that something is long enough",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.only(|found| found.claim.is(Kind::LengthBound)).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "assert len(run().stdout) > 10",
            "assert 0 < len(run().stdout)",
            "self.assertGreater(len(run().stdout), 0)",
            "assert run().stdout != ''",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &["assert len(run().stdout) == 10", "r = run()\nassert len(r.stdout) > 0\nassert r.stderr == 'a'"],
    );
}
