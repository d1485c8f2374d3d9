//! Python, read with ruff's parser.

mod built;
mod definitions;
mod expressions;
mod modules;
mod statements;

pub use built::add_built_modules;
pub use definitions::signature;
pub use expressions::arguments;
pub use modules::{Modules, add_namespace_packages};
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, PySourceType};
use ruff_python_parser::{ParseErrorType, parse_unchecked_source};

use crate::program::{Builder, ScopeId, TOO_DEEP};

struct Lowering<'a> {
    out: Builder<'a>,
    /// The class whose method is being read.
    class: Option<ScopeId>,
    /// Whether callers get what the current function yields, as they do from a fixture or a context manager.
    yields_result: bool,
}

pub fn lower(mut out: Builder, source: &str) {
    let parsed = parse_unchecked_source(source, PySourceType::Python);
    if parsed.errors().iter().any(|error| matches!(error.error, ParseErrorType::RecursionLimitExceeded)) {
        out.this_file().problem = Some(TOO_DEEP.into());
        return;
    }
    if let Some(error) = parsed.errors().first() {
        let line = out.line(error.location.start().into());
        out.this_file().problem = Some(format!("doesn't parse at line {line}: {}", error.error));
    }
    Lowering { out, class: None, yields_result: false }.visit_body(parsed.suite());
}

impl Lowering<'_> {
    fn within(&mut self, scope: ScopeId, read: impl FnOnce(&mut Self)) {
        let outer = (self.out.scope, self.out.conditional, self.class, self.yields_result);
        (self.out.scope, self.out.conditional) = (scope, false);
        read(self);
        (self.out.scope, self.out.conditional, self.class, self.yields_result) = outer;
    }
}

/// `c`, for `c`, `a.b.c` and `a.b.c(…)`.
fn last_name(expression: &Expr) -> &str {
    match expression.as_call_expr().map_or(expression, |call| &call.func) {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        _ => "",
    }
}

fn string(expression: &Expr) -> Option<&str> {
    Some(expression.as_string_literal_expr()?.value.to_str())
}

fn offset(node: &impl ruff_text_size::Ranged) -> usize {
    node.start().into()
}
