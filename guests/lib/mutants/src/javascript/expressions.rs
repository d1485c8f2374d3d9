//! The operators and constants of JavaScript that can be changed.

use oxc_ast::ast::{CallExpression, Expression};
use oxc_ast_visit::{Visit, walk};

use super::{Reader, span};
use crate::harmless;
use crate::sites::Decides;

impl Reader<'_, '_> {
    pub(super) fn expression(&mut self, expression: &Expression) {
        match expression {
            Expression::NumericLiteral(_) | Expression::BooleanLiteral(_) => self.sites.constant(span(expression)),
            Expression::BinaryExpression(operation) => {
                let operands = [&operation.left, &operation.right];
                let compares = operation.operator.is_equality() || operation.operator.is_compare();
                if compares || (operation.operator.is_arithmetic() && !operands.into_iter().any(is_text)) {
                    self.sites.operator(span(&operation.left).end..span(&operation.right).start);
                }
                for operand in operands {
                    // TypeScript refuses to compare a union of strings with one that isn't in it.
                    if compares && !self.is_typed { self.significant(operand) } else { self.visit_expression(operand) }
                }
            }
            Expression::LogicalExpression(logic) => {
                self.sites.operator(span(&logic.left).end..span(&logic.right).start);
                walk::walk_expression(self, expression);
            }
            Expression::AssignmentExpression(assignment) => {
                if !is_text(&assignment.right) {
                    self.sites.operator(span(&assignment.left).end..span(&assignment.right).start);
                }
                self.value_of(self.text(&assignment.left), &assignment.right);
            }
            Expression::ConditionalExpression(choice) => {
                self.test(&choice.test, 0..0, Decides::TwoBranches);
                self.visit_expression(&choice.consequent);
                self.visit_expression(&choice.alternate);
            }
            Expression::CallExpression(call) => self.call(call),
            Expression::FunctionExpression(function) => self.function(function, "", true),
            Expression::ArrowFunctionExpression(arrow) => self.arrow(arrow, ""),
            Expression::NewExpression(new) if self.text(&new.callee).ends_with("Error") => {}
            Expression::TemplateLiteral(_) => {}
            _ => walk::walk_expression(self, expression),
        }
    }

    fn call(&mut self, call: &CallExpression) {
        let (callee, arguments) = self.call_parts(call);
        if harmless::is_call(callee, arguments) {
            return;
        }
        if matches!(callee, "Math.min" | "Math.max") {
            self.sites.operator(span(&call.callee).start + "Math.".len()..span(&call.callee).end);
        }
        let waits = matches!(callee, "setTimeout" | "setInterval");
        self.sites.context.is_late |= harmless::is_incidental(callee);
        match call.callee.without_parentheses() {
            // A function that is called where it stands only wraps the module's own.
            Expression::FunctionExpression(wrapper) if self.scope.end.is_none() => {
                wrapper.body.iter().for_each(|body| self.visit_statements(&body.statements));
            }
            Expression::ArrowFunctionExpression(wrapper) if self.scope.end.is_none() => {
                self.visit_arrow_function_body(&wrapper.body);
            }
            callee => self.visit_expression(callee),
        }
        call.arguments
            .iter()
            .take(if waits { 1 } else { usize::MAX })
            .for_each(|argument| self.visit_argument(argument));
    }

    /// A value that is returned or compared. Only there is a string taken to matter.
    pub(super) fn significant(&mut self, value: &Expression) {
        match value {
            Expression::StringLiteral(_) => self.sites.constant(span(value)),
            _ => self.visit_expression(value),
        }
    }

    /// The value of a variable, a parameter or a property.
    pub(super) fn value_of(&mut self, name: &str, value: &Expression) {
        match value {
            Expression::FunctionExpression(function) => self.function(function, name, true),
            Expression::ArrowFunctionExpression(arrow) => self.arrow(arrow, name),
            Expression::BinaryExpression(operation) if operation.left.is_literal() && harmless::is_setting(name) => {}
            _ if value.is_literal() && harmless::is_setting(name) => {}
            _ => self.visit_expression(value),
        }
    }
}

fn is_text(operand: &Expression) -> bool {
    matches!(operand, Expression::StringLiteral(_) | Expression::TemplateLiteral(_))
}
