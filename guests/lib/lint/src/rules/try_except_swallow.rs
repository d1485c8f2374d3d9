//! A test catches and drops an assertion's failure. Retries and collected failures are fine if another assertion can
//! fail.

use super::{Grade, Hit, Lint};
use crate::Facts;
use crate::facts::{Error, Handling};

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// An exception handler hides an assertion's failure.
    ///
    /// A bare `except`, `except Exception`, `except AssertionError` and `contextlib.suppress` all turn a failure into a
    /// pass. A handler that retries or stores the failure is accepted if another assertion can fail.
    ///
    /// This is an error under every policy.
    ///
    /// ### Example
    /// ```python
    /// try:
    ///     assert run("sum", "1", "2").stdout == "3\n"
    /// except Exception:
    ///     pass
    /// ```
    ///
    /// ### Fix
    /// Remove the handler, narrow it, or raise the exception again:
    ///
    /// ```python
    /// assert run("sum", "1", "2").stdout == "3\n"
    /// ```
    #[rule(id = "try_except_swallow")]
    const TRY_EXCEPT_SWALLOW: Rule;
}

pub(super) const LINT: Lint = Lint {
    rule: TRY_EXCEPT_SWALLOW,
    grade: Grade::Vacuous,
    message: "a handler catches this assertion's failure and lets the test pass",
    find,
};

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    let is_alone = facts.live().next().is_none();
    let swallowed = facts.assertions().iter().find(|found| match found.handling {
        Handling::Propagates => false,
        Handling::Swallowed if found.own && matches!(found.error, Error::Assertion | Error::Outcome) => true,
        Handling::Swallowed | Handling::Recorded => is_alone,
    });
    swallowed.map(Hit::from)
}

#[test]
fn fires() {
    super::testing::expect(
        &LINT,
        true,
        &[
            "try:\n    assert run().stdout == 'a'\nexcept AssertionError:\n    pass",
            "try:\n    expect(run(), 'a')\nexcept:\n    print('failed')",
            "try:\n    assert run().stdout == 'a'\nexcept (OSError, Exception):\n    pytest.skip('flaky')",
            "with contextlib.suppress(AssertionError):\n    assert run().stdout == 'a'",
        ],
    );
}

#[test]
fn stays_quiet() {
    super::testing::expect(
        &LINT,
        false,
        &[
            "try:\n    assert run().stdout == 'a'\nexcept OSError:\n    pass",
            "try:\n    assert run().stdout == 'a'\nexcept Exception:\n    clean()\n    raise",
            "try:\n    raise Exception('sample')\nexcept Exception:\n    log()\nassert run().stdout == 'a'",
            "try:\n    clean()\nexcept Exception:\n    pass\nassert run().stdout == 'a'",
            "try:\n    run()\n    pytest.fail('ran')\nexcept Exception:\n    pass",
            "bad = []\ntry:\n    assert run().stdout == 'a'\nexcept AssertionError as e:\n    bad.append(e)\nassert not bad",
        ],
    );
}
