//! A test that asserts nothing passes for any program that doesn't make it crash.

use super::{Grade, Hit, Lint};
use crate::Facts;

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test asserts nothing.
    ///
    /// The test passes for any program that lets it finish. `assert`, unittest's methods, `pytest.raises`,
    /// `pytest.fail` and `check=True` all count as assertions, in the test or in a helper or fixture that it uses.
    /// Assertions in the setup that every test shares don't count.
    ///
    /// This is an error under every policy.
    ///
    /// ### Example
    /// ```python
    /// run("--version")
    /// ```
    ///
    /// ### Fix
    /// Assert what the program must do:
    ///
    /// ```python
    /// assert run("--version").stdout == "tool 1.4.0\n"
    /// ```
    #[rule(id = "no_assertions")]
    const NO_ASSERTIONS: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: NO_ASSERTIONS,
    grade: Grade::Vacuous,
    message: "the test asserts nothing, itself or through a helper or fixture",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    let is_bare = facts.assertions().is_empty() && !super::pass_body::is_empty(facts.function);
    is_bare.then(|| facts.function.name_span().into())
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "run('a')",
            "r = run('a')\nprint(r.stdout)",
            "def check():\n    assert run().stdout == 'a'",
            "if False:\n    assert run().stdout == 'a'",
            "r = run('a')\nreturn\nassert r.stdout == 'a'",
            "run('a').stdout == 'a'",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "assert run('a').stdout == 'b'",
            "expect(run('a'), 'b')",
            "with pytest.raises(OSError):\n    run('a')",
            "run('a', check=True)",
            "if run().stdout != 'a':\n    pytest.fail('no')",
            "pass",
        ],
    );
}
