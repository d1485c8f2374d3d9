//! The values that a grader spells out and compares a result with.

use std::collections::{BTreeMap, BTreeSet};

use programgen_scripts::Script;
use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{CmpOp, Expr, Number, Stmt};
use ruff_text_size::Ranged;
use serde_json::Value;

use super::EXPECTED_WORDS;
use crate::{files, shell};

const ASSERTIONS: &str = "assertAlmostEqual assertDictEqual assertEqual assertListEqual assertMultiLineEqual";
/// Calls whose result stands for their first argument, or for the text that they are called on.
const WRAPPERS: &str = "approx dedent lstrip rstrip strip";

pub struct Literal {
    /// A string's own text, or else JSON.
    pub text: String,
    pub is_string: bool,
    /// The task's file that spells it out.
    pub source: String,
    pub line: u32,
}

/// Each value that Python code expects, with its offset in the code.
pub fn in_python(body: &[Stmt]) -> Vec<(usize, Value)> {
    let mut reader = Reader::default();
    // Visit definitions last, because a function also sees the constants below it.
    let (definitions, rest): (Vec<_>, Vec<_>) =
        body.iter().partition(|statement| statement.is_function_def_stmt() || statement.is_class_def_stmt());
    rest.into_iter().chain(definitions).for_each(|statement| reader.visit_stmt(statement));
    reader.expected.into_iter().filter_map(|it| Some((it.start().to_usize(), constant(it)?))).collect()
}

/// The words that a script compares with `=`, or seeks with `grep`.
pub fn in_script(script: &Script) -> Vec<Literal> {
    let mut literals = Vec::new();
    for command in &script.shell.commands {
        let words: Vec<&str> = match command.program() {
            "[" | "[[" | "test" => {
                let equations =
                    command.words.windows(3).filter(|words| ["=", "==", "-eq"].contains(&words[1].as_str()));
                equations.flat_map(|words| [words[0].as_str(), &words[2]]).collect()
            }
            "grep" => shell::operands(&command.words).into_iter().take(1).collect(),
            _ => continue,
        };
        let literal = |word: &str| Literal {
            text: word.into(),
            is_string: true,
            source: script.path.clone(),
            line: command.line,
        };
        literals.extend(words.into_iter().filter(|word| !word.contains('$')).map(literal));
    }
    literals
}

#[derive(Default)]
struct Reader<'ast> {
    names: BTreeMap<&'ast str, &'ast Expr>,
    /// By their offsets, so that a value that is used often counts once.
    seen: BTreeSet<usize>,
    expected: Vec<&'ast Expr>,
}

impl<'ast> Reader<'ast> {
    fn expect(&mut self, value: &'ast Expr) {
        let value = unwrapped(value);
        let named = value.as_name_expr().and_then(|name| self.names.get(name.id.as_str()).copied());
        let value = named.unwrap_or(value);
        if self.seen.insert(value.start().to_usize()) {
            self.expected.push(value);
        }
    }

    fn claim(&mut self, claim: &'ast Expr) {
        match claim {
            Expr::BoolOp(parts) => parts.values.iter().for_each(|part| self.claim(part)),
            Expr::Compare(compare) => match (&*compare.ops, &*compare.comparators) {
                ([CmpOp::Eq], [right]) => [&*compare.left, right].into_iter().for_each(|side| self.expect(side)),
                ([CmpOp::In], _) => self.expect(&compare.left),
                _ => {}
            },
            _ => {}
        }
    }
}

impl<'ast> Visitor<'ast> for Reader<'ast> {
    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        match statement {
            Stmt::Assert(assertion) => self.claim(&assertion.test),
            Stmt::Assign(assignment) => {
                for name in assignment.targets.iter().filter_map(Expr::as_name_expr) {
                    self.names.insert(name.id.as_str(), unwrapped(&assignment.value));
                    if files::has_word(&name.id, EXPECTED_WORDS) {
                        self.expect(&assignment.value);
                    }
                }
            }
            _ => {}
        }
        walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        if let Expr::Call(call) = expression
            && call.func.as_attribute_expr().is_some_and(|method| files::is_one_of(ASSERTIONS, &method.attr))
        {
            call.arguments.args.iter().take(2).for_each(|side| self.expect(side));
        }
        walk_expr(self, expression);
    }
}

fn unwrapped(expression: &Expr) -> &Expr {
    let Expr::Call(call) = expression else { return expression };
    let (name, receiver) = super::python::callee(call);
    let inner = if name.ends_with("strip") { receiver } else { call.arguments.args.first() };
    inner.filter(|_| files::is_one_of(WRAPPERS, name)).map_or(expression, unwrapped)
}

fn constant(expression: &Expr) -> Option<Value> {
    let list = |items: &[Expr]| items.iter().map(constant).collect::<Option<Value>>();
    match unwrapped(expression) {
        Expr::StringLiteral(literal) => Some(literal.value.to_str().into()),
        Expr::BooleanLiteral(literal) => Some(literal.value.into()),
        Expr::NoneLiteral(_) => Some(Value::Null),
        Expr::NumberLiteral(literal) => match &literal.value {
            Number::Int(integer) => integer.as_i64().map(Value::from),
            Number::Float(float) => Some((*float).into()),
            Number::Complex { .. } => None,
        },
        Expr::UnaryOp(signed) if signed.op.is_u_sub() => format!("-{}", constant(&signed.operand)?).parse().ok(),
        Expr::List(items) => list(&items.elts),
        Expr::Tuple(items) => list(&items.elts),
        Expr::Dict(fields) => {
            let key = |key: &Expr| constant(key).map(|key| key.as_str().map_or_else(|| key.to_string(), str::to_owned));
            let fields = fields.items.iter().map(|field| Some((key(field.key.as_ref()?)?, constant(&field.value)?)));
            fields.collect::<Option<_>>().map(Value::Object)
        }
        _ => None,
    }
}
