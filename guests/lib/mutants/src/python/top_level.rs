//! Removes what a Python module does as it is loaded, and keeps what it needs to load.

use std::collections::BTreeSet;

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{ExceptHandler, Expr, Stmt};

use super::span;
use crate::sites::Sites;

pub fn remove(sites: &mut Sites, module: &[Stmt]) {
    let mut needed = Names::default();
    for definition in module.iter().filter(|statement| is_definition(statement)) {
        needed.visit_stmt(definition);
    }
    Remover { sites, needed, removed: Names::default() }.block(module);
}

/// The names that statements use or bind, apart from those in the bodies of functions.
#[derive(Default)]
struct Names<'ast> {
    used: BTreeSet<&'ast str>,
    bound: BTreeSet<&'ast str>,
}

impl<'ast> Visitor<'ast> for Names<'ast> {
    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        let Stmt::FunctionDef(function) = statement else { return visitor::walk_stmt(self, statement) };
        for decorator in &function.decorator_list {
            self.visit_decorator(decorator);
        }
        self.visit_parameters(&function.parameters);
        if let Some(returns) = &function.returns {
            self.visit_expr(returns);
        }
    }

    fn visit_expr(&mut self, expression: &'ast Expr) {
        let Expr::Name(name) = expression else { return visitor::walk_expr(self, expression) };
        let names = if name.ctx.is_store() { &mut self.bound } else { &mut self.used };
        names.insert(name.id.as_str());
    }
}

struct Remover<'r, 'a, 'ast> {
    sites: &'r mut Sites<'a>,
    /// What definitions need, such as the `app` of `@app.route`.
    needed: Names<'ast>,
    removed: Names<'ast>,
}

impl<'ast> Remover<'_, '_, 'ast> {
    fn block(&mut self, block: &'ast [Stmt]) {
        for statement in block {
            match statement {
                Stmt::If(choice) if only_declares(&choice.body) => {
                    self.block(&choice.body);
                    choice.elif_else_clauses.iter().for_each(|clause| self.block(&clause.body));
                }
                Stmt::Try(attempt) if only_declares(&attempt.body) => {
                    for ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
                        self.block(&handler.body);
                    }
                    self.block(&attempt.orelse);
                    self.block(&attempt.finalbody);
                }
                _ if self.stays(statement) || !self.sites.lines.any_written(&span(statement)) => {}
                _ => {
                    self.removed.visit_stmt(statement);
                    self.sites.remove(span(statement), "pass");
                }
            }
        }
    }

    fn stays(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Assign(assignment) => {
                assignment.targets.iter().all(|target| self.is_plain(target, &assignment.value))
            }
            Stmt::AnnAssign(assignment) => {
                assignment.value.as_ref().is_none_or(|value| self.is_plain(&assignment.target, value))
            }
            Stmt::Expr(expression) => expression.value.is_literal_expr(),
            Stmt::Pass(_) | Stmt::TypeAlias(_) => true,
            _ => only_declares(std::slice::from_ref(statement)),
        }
    }

    fn is_plain(&self, target: &Expr, value: &Expr) -> bool {
        let computes = |part: &Expr| match part {
            Expr::Name(name) => self.removed.bound.contains(name.id.as_str()),
            Expr::Call(_) | Expr::Lambda(_) | Expr::Await(_) => true,
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) | Expr::Generator(_) => true,
            _ => false,
        };
        let Expr::Name(name) = target else { return false };
        self.needed.used.contains(name.id.as_str()) || !any_over_expr(value, computes)
    }
}

fn is_definition(statement: &Stmt) -> bool {
    matches!(statement, Stmt::FunctionDef(_) | Stmt::ClassDef(_))
}

fn only_declares(block: &[Stmt]) -> bool {
    block.iter().all(|statement| is_definition(statement) || matches!(statement, Stmt::Import(_) | Stmt::ImportFrom(_)))
}
