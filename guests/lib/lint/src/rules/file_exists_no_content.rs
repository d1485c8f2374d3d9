//! A test asserts that a file exists, but never looks inside it.

use super::{Grade, Hit, Lint};
use crate::{Facts, Kind};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test checks that a file exists, but reads no file.
    ///
    /// An empty file passes.
    ///
    /// The rule's grade is medium. It is a warning, or an error if the policy's `lint_fail_on` is `medium`.
    ///
    /// ### Example
    /// ```python
    /// assert output.exists()
    /// ```
    ///
    /// ### Fix
    /// Read the file and compare its content:
    ///
    /// ```python
    /// assert output.read_text() == "a\nb\n"
    /// ```
    #[rule(id = "file_exists_no_content")]
    const FILE_EXISTS_NO_CONTENT: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: FILE_EXISTS_NO_CONTENT,
    grade: Grade::Medium,
    message: "the test checks that a file exists, but reads none",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    facts.first(Kind::FileExists).filter(|_| !facts.effects.reads_file).map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(&LINT, true, &["run(out)\nassert out.exists()", "assert os.path.isfile(out)"]);
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "assert out.exists()\nassert out.read_text() == 'a'",
            "assert not out.exists()",
            "assert out.exists()\nwith open(out) as f:\n    assert list(f) == ['a']",
        ],
    );
}
