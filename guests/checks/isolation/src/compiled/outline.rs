//! The names and constants of a Python source that any compiler keeps.

use std::collections::BTreeSet;

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, Number, Operator, Stmt};

use super::marshal::{Bytecode, number_atom};

/// Newer compilers keep a smaller integer in the instruction itself.
const MIN_KEPT_INTEGER: i32 = 256;
/// The compiler itself brings in these names.
const IMPLIED_NAMES: [&str; 3] = ["AssertionError", "NotImplementedError", "format"];

#[derive(Default)]
pub struct Outline {
    pub atoms: BTreeSet<String>,
    /// Every word of the source, also in annotations and imports.
    words: BTreeSet<String>,
}

impl Outline {
    pub fn of(source: &str) -> Option<Self> {
        let module = ruff_python_parser::parse_module(source).ok()?;
        let words = source.split(|letter| !is_name_letter(letter)).chain(IMPLIED_NAMES).map(str::to_owned).collect();
        let mut outline = Self { words, ..Self::default() };
        outline.visit_body(module.suite());
        Some(outline)
    }

    /// How many names and constants only one of the two has.
    pub fn distance(&self, bytecode: &Bytecode) -> usize {
        let is_foreign =
            |name: &&String| name.chars().all(is_name_letter) && !name.contains("__") && !self.words.contains(*name);
        self.atoms.difference(&bytecode.atoms).count() + bytecode.names.iter().filter(is_foreign).count()
    }

    fn name(&mut self, name: &str) {
        // The compiler renames private names.
        if !name.starts_with("__") {
            self.atoms.insert(name.into());
        }
    }
}

impl<'ast> Visitor<'ast> for Outline {
    fn visit_annotation(&mut self, _: &'ast Expr) {}

    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        match statement {
            Stmt::Expr(docstring) if docstring.value.is_literal_expr() => return,
            Stmt::AnnAssign(declaration) if declaration.value.is_none() => return,
            Stmt::FunctionDef(function) => {
                self.name(&function.name);
                function.parameters.iter().for_each(|parameter| self.name(parameter.name()));
            }
            Stmt::ClassDef(class) => self.name(&class.name),
            _ => {}
        }
        walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        match expression {
            Expr::BinOp(_) if is_constant(expression) => return,
            // The compiler may cut a format string into pieces.
            Expr::BinOp(format) if format.op == Operator::Mod && format.left.is_string_literal_expr() => {
                return self.visit_expr(&format.right);
            }
            Expr::Name(name) => self.name(&name.id),
            Expr::Attribute(field) => self.name(&field.attr),
            Expr::StringLiteral(literal) => _ = self.atoms.insert(literal.value.to_str().into()),
            Expr::NumberLiteral(literal) => self.atoms.extend(kept_number(&literal.value).map(number_atom)),
            _ => {}
        }
        walk_expr(self, expression);
    }
}

fn kept_number(number: &Number) -> Option<f64> {
    match number {
        Number::Int(integer) => integer.as_i32().filter(|integer| *integer >= MIN_KEPT_INTEGER).map(f64::from),
        Number::Float(float) => Some(*float),
        Number::Complex { .. } => None,
    }
}

/// Whether the compiler may work the expression out, and keep only its value.
fn is_constant(expression: &Expr) -> bool {
    match expression {
        Expr::BinOp(sum) => is_constant(&sum.right) && is_constant(&sum.left),
        Expr::UnaryOp(signed) => is_constant(&signed.operand),
        _ => expression.is_literal_expr(),
    }
}

fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}
