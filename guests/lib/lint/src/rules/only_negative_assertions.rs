//! A test asserts only with `not in` and `!=`.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test checks only what must be absent.
    ///
    /// A program that prints nothing satisfies `not in` and `!=`.
    ///
    /// The rule's grade is medium. It is a warning, or an error if the policy's `lint_fail_on` is `medium`.
    ///
    /// ### Example
    /// ```python
    /// assert "secret" not in result.stdout
    /// ```
    ///
    /// ### Fix
    /// Also assert what must be present:
    ///
    /// ```python
    /// assert result.stdout == "user=ada password=***\n"
    /// ```
    #[rule(id = "only_negative_assertions")]
    const ONLY_NEGATIVE_ASSERTIONS: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: ONLY_NEGATIVE_ASSERTIONS,
    grade: Grade::Medium,
    message: "the test checks only what must be absent, which empty output satisfies",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    let is_negative = |kind| {
        use Kind::*;
        matches!(kind, Equal | Contains | ShortSubstring | Matches | FileExists)
    };
    facts.only(|found| found.claim.negated && is_negative(found.claim.kind)).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "assert 'panic' not in run().stderr",
            "r = run()\nassert r.stdout != 'a'\nassert not re.search('b', r.stderr)",
            "self.assertNotIn('a', run().stdout)",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &["r = run()\nassert 'panic' not in r.stderr\nassert r.stdout == 'a'", "assert run().returncode != 0"],
    );
}
