//! The operators and constants of Python that can be changed.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprCall};

use super::{Reader, span};
use crate::harmless;
use crate::sites::Decides;

impl Reader<'_, '_> {
    pub(super) fn expression(&mut self, expression: &Expr) {
        match expression {
            Expr::NumberLiteral(_) | Expr::BooleanLiteral(_) => self.sites.constant(span(expression)),
            Expr::Compare(comparison) => {
                let operands = || std::iter::once(&*comparison.left).chain(&comparison.comparators[..]);
                operands().zip(&comparison.comparators[..]).for_each(|(left, right)| self.between(left, right));
                operands().for_each(|operand| self.significant(operand));
            }
            Expr::BoolOp(logic) => {
                logic
                    .values
                    .iter()
                    .zip(logic.values.iter().skip(1))
                    .for_each(|(left, right)| self.between(left, right));
                visitor::walk_expr(self, expression);
            }
            Expr::BinOp(operation) => {
                self.arithmetic(&operation.left, &operation.right);
                visitor::walk_expr(self, expression);
            }
            Expr::If(choice) => {
                self.test(&choice.test, &[], Decides::TwoBranches);
                self.visit_expr(&choice.body);
                self.visit_expr(&choice.orelse);
            }
            Expr::Call(call) => self.call(call),
            Expr::Dict(dictionary) => {
                for item in &dictionary.items {
                    self.value_of(item.key.as_ref().map_or("", |key| self.text(key)), &item.value);
                }
            }
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                self.scope.yields = true;
                visitor::walk_expr(self, expression);
            }
            Expr::FString(_) | Expr::TString(_) => {}
            _ => visitor::walk_expr(self, expression),
        }
    }

    fn call(&mut self, call: &ExprCall) {
        let callee = self.text(&*call.func);
        if harmless::is_call(callee, self.text(&call.arguments)) {
            return;
        }
        if matches!(callee, "min" | "max") {
            self.sites.operator(span(&*call.func));
        }
        self.sites.context.is_late |= harmless::is_incidental(callee);
        self.visit_expr(&call.func);
        self.visit_arguments(&call.arguments);
    }

    /// A value that is returned or compared. Only there is a string taken to matter.
    pub(super) fn significant(&mut self, value: &Expr) {
        match value {
            Expr::StringLiteral(_) => self.sites.constant(span(value)),
            _ => self.visit_expr(value),
        }
    }

    /// The value of a parameter, a keyword or a key.
    pub(super) fn value_of(&mut self, name: &str, value: &Expr) {
        if !self.is_setting(name, value) {
            self.visit_expr(value);
        }
    }

    pub(super) fn is_setting(&self, name: &str, value: &Expr) -> bool {
        match value {
            Expr::Call(call) => harmless::is_call(self.text(&*call.func), self.text(&call.arguments)),
            Expr::List(_) | Expr::Tuple(_) => name.starts_with("__") && harmless::is_setting(name),
            Expr::BinOp(operation) => operation.left.is_literal_expr() && harmless::is_setting(name),
            _ => value.is_literal_expr() && harmless::is_setting(name),
        }
    }

    /// Text and lists have no `-`, so changing their operators would show nothing.
    pub(super) fn arithmetic(&mut self, left: &Expr, right: &Expr) {
        let is_sequence = |operand: &Expr| {
            matches!(operand, Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::FString(_) | Expr::List(_))
        };
        if !is_sequence(left) && !is_sequence(right) {
            self.between(left, right);
        }
    }

    fn between(&mut self, left: &Expr, right: &Expr) {
        self.sites.operator(span(left).end..span(right).start);
    }
}
