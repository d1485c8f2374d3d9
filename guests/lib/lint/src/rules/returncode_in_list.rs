//! `returncode in [0, 1]` accepts both success and failure.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test accepts several exit statuses.
    ///
    /// The reference program gives one status. Accepting more lets a submission fail where it should succeed.
    ///
    /// The rule's grade is high. It is a warning, or an error if the policy's `lint_fail_on` is `high` or `medium`.
    /// Either way, the test doesn't count towards the `min_active` tests that must be free of high findings.
    ///
    /// ### Example
    /// ```python
    /// assert result.returncode in [0, 1]
    /// ```
    ///
    /// ### Fix
    /// Assert the status that the reference gives:
    ///
    /// ```python
    /// assert result.returncode == 1
    /// ```
    #[rule(id = "returncode_in_list")]
    const RETURNCODE_IN_LIST: Rule;
}

pub(super) const LINT: Lint =
    Lint { rule: RETURNCODE_IN_LIST, grade: Grade::High, message: "the test accepts several exit statuses", find };

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.first(Kind::ExitAmong).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "assert run().returncode in [0, 1]",
            "code = run().returncode\nassert code in (1, 2)",
            "self.assertIn(run().returncode, {0, 2})",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "assert run().returncode == 1",
            "assert run().returncode not in [0, 139]",
            "assert run().stdout in ['a', 'b']",
        ],
    );
}
