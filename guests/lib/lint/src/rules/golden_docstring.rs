//! A docstring promises a comparison with a golden file, which the test doesn't make.

use programgen_pytest::{Ranged, TextRange};

use super::{Grade, Hit, Lint};
use crate::Facts;

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test's docstring names a golden file that its body doesn't use.
    ///
    /// A golden file contains expected output. The comparison with it was probably dropped to make the test pass.
    ///
    /// The rule's grade is high. It is a warning, or an error if the policy's `lint_fail_on` is `high` or `medium`.
    /// Either way, the test doesn't count towards the `min_active` tests that must be free of high findings.
    ///
    /// ### Example
    /// ```python
    /// """The help matches help.golden."""
    /// assert run("--help").returncode == 0
    /// ```
    ///
    /// ### Fix
    /// Restore the comparison, or correct the docstring:
    ///
    /// ```python
    /// """The help matches help.golden."""
    /// assert run("--help").stdout == (HERE / "help.golden").read_text()
    /// ```
    #[rule(id = "golden_docstring")]
    const GOLDEN_DOCSTRING: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: GOLDEN_DOCSTRING,
    grade: Grade::High,
    message: "the docstring names a golden file that the body doesn't use",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    let docstring = facts.function.docstring().filter(|text| text.contains("olden"))?;
    let body = facts.function.statements().first().map_or("", |first| {
        facts.function.module.span(TextRange::new(first.start(), facts.function.node.end())).text()
    });
    let uses_any = facts.effects.names_golden.is_some() || facts.assertions().iter().any(|found| found.golden);
    let mut words = docstring.split(|character: char| character.is_whitespace() || "/`'\"(),;:".contains(character));
    let absent = match words
        .find_map(|word| word.trim_end_matches('.').strip_suffix(".golden").filter(|stem| !stem.is_empty()))
    {
        // A name that is put together as the test runs can't be compared with the docstring's.
        Some(stem) => !uses_any || !body.contains(stem) && body.contains(".golden") && !body.contains("}.golden"),
        None => !uses_any && ["olden file", "olden output"].iter().any(|words| docstring.contains(words)),
    };
    absent.then(|| facts.function.name_span().into())
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "'Matches help.golden.'\nassert run().stdout == 'a'",
            "'Matches `help.golden`.'\nassert run().stdout == (HERE / 'other.golden').read_text()",
            "'Compares with the golden file.'\nassert run().stdout == 'a'",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "'Matches help.golden.'\nassert run().stdout == (HERE / 'help.golden').read_text()",
            "'Matches help.golden.'\nassert run().stdout == (HERE / f'{case}.golden').read_text()",
            "'Prints the golden ratio.'\nassert run().stdout == '1.618'",
        ],
    );
}
