//! A test's body is only `pass`, `...` or a docstring.

use programgen_pytest::Function;
use programgen_pytest::ast::Stmt;

use super::{Grade, Hit, Lint};
use crate::Facts;

programgen_sdk::rules! {
    pub(super) const RULES: Rules;

    /// A test's body does nothing.
    ///
    /// A placeholder passes for every submission, and so raises every score.
    ///
    /// This is an error under every policy.
    ///
    /// ### Example
    /// ```python
    /// def test_unicode():
    ///     pass
    /// ```
    ///
    /// ### Fix
    /// Write the test, or remove it and its entry in the catalog:
    ///
    /// ```python
    /// def test_unicode():
    ///     assert run("upper", stdin="é").stdout == "É"
    /// ```
    #[rule(id = "pass_body")]
    const PASS_BODY: Rule;
}

pub(super) const LINT: Lint =
    Lint { rule: PASS_BODY, grade: Grade::Vacuous, message: "the test's body does nothing", find };

fn find<'s>(facts: &Facts<'s>) -> Option<Hit<'s>> {
    is_empty(facts.function).then(|| facts.function.name_span().into())
}

pub(super) fn is_empty(function: Function) -> bool {
    function.statements().iter().all(|statement| match statement {
        Stmt::Expr(expression) => expression.value.is_literal_expr(),
        Stmt::Return(exit) => exit.value.as_ref().is_none_or(|value| value.is_literal_expr()),
        other => other.is_pass_stmt(),
    })
}

#[test]
fn fires() {
    super::testing::expect(&LINT, true, &["pass", "...", "'Checks the help.'", "'Checks the help.'\npass", "return"]);
}

#[test]
fn stays_quiet() {
    super::testing::expect(&LINT, false, &["run('a')", "pass\nassert run().stdout == 'a'"]);
}
