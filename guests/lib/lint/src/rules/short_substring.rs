//! A test looks for a short substring, as in `'ok' in output`. The text may come through a variable or an argument.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test looks for a substring of under 15 characters.
    ///
    /// Short text also turns up in usage messages and in unrelated output.
    ///
    /// The rule's grade is high. It is a warning, or an error if the policy's `lint_fail_on` is `high` or `medium`.
    /// Either way, the test doesn't count towards the `min_active` tests that must be free of high findings.
    ///
    /// ### Example
    /// ```python
    /// assert "error" in result.stderr
    /// ```
    ///
    /// ### Fix
    /// Compare the whole output or a whole line, or look for a longer passage:
    ///
    /// ```python
    /// assert "error: unknown option --colour" in result.stderr
    /// ```
    #[rule(id = "short_substring")]
    const SHORT_SUBSTRING: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: SHORT_SUBSTRING,
    grade: Grade::High,
    message: "the substring has fewer than 15 characters, so unrelated output may contain it",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.first(Kind::ShortSubstring).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "assert 'fourteen chars' in run().stdout",
            "assert 'éééééééééééééé' in run().stdout.lower()",
            "contains(run(), b'ok')",
            "for word in ['a', 'b']:\n    assert word in run().stdout",
            "self.assertIn('ok', run().stdout)",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "assert 'fifteen letters' in run().stdout",
            "contains(run(), 'a much longer sentence')",
            "assert 'ok' not in run().stdout",
            "assert 'key' in json.loads(run().stdout)",
            "assert 'ok' in run().stdout.splitlines()",
        ],
    );
}
