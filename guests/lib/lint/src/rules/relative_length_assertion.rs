//! A test compares one length with another, such as `len(verbose) >= len(quiet)`.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// An assertion compares two lengths.
    ///
    /// Two wrong outputs can have the right relation. With `>=`, two empty outputs do.
    ///
    /// The rule's grade is medium. It is a warning, or an error if the policy's `lint_fail_on` is `medium`.
    ///
    /// ### Example
    /// ```python
    /// assert len(verbose.stdout) >= len(quiet.stdout)
    /// ```
    ///
    /// ### Fix
    /// Assert what the longer output adds:
    ///
    /// ```python
    /// assert verbose.stdout == "reading a.txt\n" + quiet.stdout
    /// ```
    #[rule(id = "relative_length_assertion")]
    const RELATIVE_LENGTH_ASSERTION: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: RELATIVE_LENGTH_ASSERTION,
    grade: Grade::Medium,
    message: "the assertion compares two lengths, not what was printed",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.first(Kind::RelativeLength).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "assert len(run('-v').stdout) >= len(run().stdout)",
            "a = len(run('-v').stdout)\nb = len(run().stdout)\nassert b * 2 < a",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(&LINT, false, &["assert len(run().stdout) > 3", "assert run('-v').stdout == run().stdout"]);
}
