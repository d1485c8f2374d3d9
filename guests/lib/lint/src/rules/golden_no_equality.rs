//! A test names a golden file, but doesn't compare it with `==`.

use super::{Grade, Hit, Lint};
use crate::{Assertion, Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test names a golden file, but never compares anything with it for equality.
    ///
    /// The test looks exact and isn't. A golden file contains expected output. The lint recognises one by the word
    /// `golden` in its path or its variable's name.
    ///
    /// The rule's grade is high. It is a warning, or an error if the policy's `lint_fail_on` is `high` or `medium`.
    /// Either way, the test doesn't count towards the `min_active` tests that must be free of high findings.
    ///
    /// ### Example
    /// ```python
    /// assert len(result.stdout) == len(golden.read_text())
    /// ```
    ///
    /// ### Fix
    /// Compare the output with the file:
    ///
    /// ```python
    /// assert result.stdout == golden.read_text()
    /// ```
    #[rule(id = "golden_no_equality")]
    const GOLDEN_NO_EQUALITY: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: GOLDEN_NO_EQUALITY,
    grade: Grade::High,
    message: "the test names a golden file but never compares with it for equality",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    let compares = |found: &Assertion| found.golden && (found.claim.is(Kind::Equal) || found.claim.is(Kind::Opaque));
    facts.effects.names_golden.filter(|_| !facts.live().any(compares)).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "assert (GOLDEN / 'a').exists()",
            "assert (HERE / 'a.golden').read_text() in run().stdout",
            "want = (GOLDEN / 'a').read_text()\nassert len(run().stdout) == len(want)",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "want = (GOLDEN / 'a').read_text()\nassert run().stdout.strip() == want.strip()",
            "expect(run(), (HERE / 'a.golden').read_text())",
            "assert filecmp.cmp(out, GOLDEN / 'a')",
            "assert 'a golden retriever.' in run().stdout",
            "with open('a.golden') as f:\n    assert run().stdout == f.read()",
        ],
    );
}
