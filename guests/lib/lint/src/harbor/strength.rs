//! What one test can do to a wrong submission.

use programgen_pytest::ast::statement_visitor::{StatementVisitor, walk_stmt};
use programgen_pytest::ast::{Expr, Stmt};
use programgen_pytest::{Class, Ranged, Span, Test, TextRange, last_name};

use super::risk::{Risk, Scan};
use crate::facts::Handling;
use crate::{Analyzer, Assertion, Kind};

/// pytest's own fixtures, which check nothing.
const PLAIN_PARAMETERS: [&str; 6] = ["self", "cls", "tmp_path", "tmpdir", "capsys", "monkeypatch"];

pub enum Strength<'s> {
    /// The test's assertions that can fail. There are none if it only raises, or leaves asserting to its set-up.
    Asserts(Vec<Assertion<'s>>),
    /// It asserts nothing, but it fails if its code raises.
    Crashes,
    CannotFail(Flaw<'s>),
}

pub struct Flaw<'s> {
    pub place: Span<'s>,
    pub cause: &'static str,
    /// Whether the test doesn't even try to check something. It may be there to see that the module loads.
    pub is_blank: bool,
}

pub fn of<'s>(analyzer: &mut Analyzer<'s>, test: &Test<'s>) -> Strength<'s> {
    let function = test.function;
    let flaw = |place, cause| Strength::CannotFail(Flaw { place, cause, is_blank: false });
    if is_switched_off(test) {
        return flaw(function.name_span(), "it is always skipped, or expected to fail");
    }
    let facts = analyzer.facts(test);
    let live: Vec<_> = facts.live().filter(|found| !compares_with_itself(found.place.text())).copied().collect();
    if !live.is_empty() {
        return Strength::Asserts(live);
    }

    let scan = Scan::of(function.statements());
    let mut ignored = Ignored::default();
    ignored.visit_body(function.statements());
    let is_recorded =
        facts.assertions().iter().any(|found| found.handling == Handling::Recorded) && ignored.returned.is_none();
    let may_end = |span: &Span| ["raise ", "exit("].iter().any(|word| span.text().contains(word));
    if scan.raises || facts.set_up_can_fail || is_recorded || analyzer.reach(test, &facts).iter().any(may_end) {
        return Strength::Asserts(live);
    }

    let is_placeholder = |found: &&Assertion| {
        let text = found.place.text();
        ["assert True", "self.assertTrue(True"].iter().any(|start| text.starts_with(start))
    };
    let has_fixture = function.node.parameters.iter().any(|it| !PLAIN_PARAMETERS.contains(&it.name().as_str()));
    let is_decorated = function.decorators().any(|it| !function.module.span(it.range()).text().starts_with("pytest."));
    if let Some(found) =
        facts.assertions().iter().find(|found| !is_placeholder(found) && found.claim.kind != Kind::Constant)
    {
        let is_caught = found.handling != Handling::Propagates;
        flaw(
            found.via,
            if is_caught { "the failure of its assertion is caught" } else { "its assertion is always true" },
        )
    } else if let Some(range) = ignored.returned {
        flaw(function.module.span(range), "it returns its result, which pytest ignores; assert it")
    } else if let Some(range) = ignored.compared {
        flaw(function.module.span(range), "nothing asserts the result of this comparison")
    } else if scan.risk == Risk::Any || has_fixture || is_decorated || scan.risk == Risk::Missing && !scan.asserts {
        Strength::Crashes
    } else {
        let cause = if facts.assertions().is_empty() { "it asserts nothing" } else { "its assertion is always true" };
        let place = facts.assertions().first().map_or(function.name_span(), |found| found.via);
        Strength::CannotFail(Flaw { place, cause, is_blank: true })
    }
}

/// `assert a == a`, unless it is the old way to rule out NaN.
fn compares_with_itself(assertion: &str) -> bool {
    let condition = assertion.strip_prefix("assert ").and_then(|rest| rest.split(", ").next());
    let sides = condition.and_then(|condition| condition.split_once(" == "));
    sides.is_some_and(|(left, right)| left == right && !left.contains('(')) && !assertion.to_lowercase().contains("nan")
}

fn is_switched_off(test: &Test) -> bool {
    let of_module = test.module.value("pytestmark");
    let mut marks = test.function.decorators().chain(test.classes.iter().flat_map(Class::decorators)).chain(of_module);
    let first = test.function.statements().first().and_then(Stmt::as_expr_stmt);
    first.is_some_and(|first| ["skip", "skipTest", "xfail"].contains(&last_name(&first.value)))
        || marks.any(|mark| {
            let arguments = mark.as_call_expr().map(|call| &call.arguments);
            let condition = arguments.and_then(|arguments| arguments.find_argument_value("condition", 0));
            let is_always = condition.and_then(Expr::as_boolean_literal_expr).is_some_and(|literal| literal.value);
            match last_name(mark) {
                "skip" => true,
                "skipif" | "skipIf" => is_always,
                "xfail" => arguments.is_none_or(|it| {
                    it.args.is_empty() && it.keywords.iter().all(|it| it.arg.as_deref() == Some("reason"))
                }),
                _ => false,
            }
        })
}

/// Results that a test works out and then drops.
#[derive(Default)]
struct Ignored {
    returned: Option<TextRange>,
    compared: Option<TextRange>,
}

impl StatementVisitor<'_> for Ignored {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Return(exit) => {
                let is_verdict = |value: &Expr| match value {
                    Expr::BooleanLiteral(literal) => !literal.value,
                    Expr::Call(_) => ["exists", "isfile", "is_file", "all", "any"].contains(&last_name(value)),
                    other => other.is_compare_expr() || other.is_bool_op_expr(),
                };
                self.returned = self.returned.or(exit.value.as_deref().is_some_and(is_verdict).then_some(exit.range));
            }
            Stmt::Expr(bare) if bare.value.is_compare_expr() => self.compared = self.compared.or(Some(bare.range)),
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => {}
            _ => walk_stmt(self, statement),
        }
    }
}
