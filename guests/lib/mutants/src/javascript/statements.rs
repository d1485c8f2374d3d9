//! The conditions and statements of JavaScript that can be changed or dropped.

use std::ops::Range;

use oxc_ast::ast::{Expression, IfStatement, Statement};
use oxc_ast_visit::{Visit, walk};

use super::{Reader, span};
use crate::edit::Rewrite::{Replace, Wrap};
use crate::harmless;
use crate::sites::{Decides, Logic, Priority};

const PLAIN: Logic = Logic { never: Replace("false"), always: Replace("true"), not: Wrap("!(", ")") };
/// The condition stays, since it narrows types.
const TYPED: Logic = Logic { never: Wrap("!!0 && (", ")"), always: Wrap("!!1 || (", ")"), ..PLAIN };

impl Reader<'_, '_> {
    /// `priority` is for dropping it, where its place in a block decides that.
    pub(super) fn statement(&mut self, statement: &Statement, priority: Option<Priority>) {
        if self.is_harmless(statement) {
            return;
        }
        self.sites.context.is_late |= self.steers_loop(statement);
        if let Some(own) = self.priority_of_dropping(statement) {
            let priority = if own == Priority::Late { own } else { priority.unwrap_or(own) };
            self.sites.statement(span(statement), Replace("{}"), priority);
        }
        match statement {
            Statement::IfStatement(choice) => self.choice(choice),
            Statement::WhileStatement(repeat) => self.repeat(&repeat.test, &repeat.body),
            Statement::DoWhileStatement(repeat) => self.repeat(&repeat.test, &repeat.body),
            Statement::ForStatement(repeat) => {
                repeat.init.iter().for_each(|init| self.visit_for_statement_init(init));
                repeat.test.iter().for_each(|test| self.visit_expression(test));
                self.visit_statement(&repeat.body);
            }
            Statement::ReturnStatement(result) => result.argument.iter().for_each(|value| self.significant(value)),
            Statement::ThrowStatement(_) => {}
            _ => walk::walk_statement(self, statement),
        }
    }

    fn priority_of_dropping(&self, statement: &Statement) -> Option<Priority> {
        let is_trivial = match statement {
            Statement::ExpressionStatement(statement) => match &statement.expression {
                Expression::CallExpression(call) if self.text(&call.callee) == "super" => return None,
                Expression::CallExpression(call) => harmless::prints(self.text(&call.callee)),
                // An export, or in TypeScript perhaps the assignment that a variable must have.
                Expression::AssignmentExpression(assignment) if assignment.operator.is_assign() => {
                    self.scope.end.is_none() || (self.is_typed && !self.text(&assignment.left).contains('['))
                }
                _ => false,
            },
            Statement::ReturnStatement(_) if self.scope.end == Some(span(statement).end) => return None,
            Statement::ReturnStatement(_) | Statement::ThrowStatement(_) => self.is_typed,
            Statement::BreakStatement(_) | Statement::ContinueStatement(_) => false,
            _ => return None,
        };
        Some(if is_trivial { Priority::Late } else { Priority::Ordinary })
    }

    /// Whether a change to it may keep a `while` from ending.
    fn steers_loop(&self, statement: &Statement) -> bool {
        let Some(test) = self.scope.loop_test else { return false };
        let Statement::ExpressionStatement(statement) = statement else {
            return test == "true" && matches!(statement, Statement::BreakStatement(_));
        };
        match &statement.expression {
            Expression::AssignmentExpression(assignment) => harmless::steers_loop(self.text(&assignment.left), test),
            Expression::UpdateExpression(update) => harmless::steers_loop(self.text(&update.argument), test),
            _ => false,
        }
    }

    fn repeat(&mut self, test: &Expression, body: &Statement) {
        self.test(test, 0..0, Decides::Loop);
        self.scope.loop_test = Some(self.text(test));
        self.visit_statement(body);
    }

    fn choice(&mut self, choice: &IfStatement) {
        let body = statements(&choice.consequent);
        let is_else = |other: &Statement| !matches!(other, Statement::IfStatement(_)) && !self.is_harmless(other);
        let decides =
            if choice.alternate.as_ref().is_some_and(is_else) { Decides::TwoBranches } else { Decides::OneBranch };
        self.descend(|reader| {
            reader.sites.context.is_late |= body.last().is_some_and(|last| reader.steers_loop(last));
            reader.test(&choice.test, span(&choice.consequent), decides);
        });
        match (body, &choice.alternate) {
            // Dropping it would repeat the condition that is never true.
            ([only], None) => self.descend(|reader| reader.statement(only, Some(Priority::Late))),
            _ => body.iter().chain(&choice.alternate).for_each(|statement| self.visit_statement(statement)),
        }
    }

    pub(super) fn test(&mut self, test: &Expression, branch: Range<usize>, decides: Decides) {
        if !test.is_literal() && !harmless::is_condition(self.text(test)) {
            self.sites.condition(span(test), branch, decides, if self.is_typed { TYPED } else { PLAIN });
            self.visit_expression(test);
        }
    }

    /// A branch that no condition leads to. Dropping its last statement comes nearest to disabling it.
    pub(super) fn arm(&mut self, body: &[Statement]) {
        let body = if let [only] = body { statements(only) } else { body };
        let body = if let [rest @ .., Statement::BreakStatement(_)] = body { rest } else { body };
        if let Some((last, rest)) = body.split_last() {
            rest.iter().for_each(|statement| self.visit_statement(statement));
            self.descend(|reader| reader.statement(last, Some(Priority::Branch)));
        }
    }

    pub(super) fn is_harmless(&self, statement: &Statement) -> bool {
        match statement {
            Statement::IfStatement(choice) => {
                let is_simple = |own: &Statement| !matches!(own, Statement::IfStatement(_)) && self.is_harmless(own);
                is_simple(&choice.consequent) && choice.alternate.as_ref().is_none_or(is_simple)
            }
            Statement::BlockStatement(block) => block.body.iter().all(|statement| self.is_harmless(statement)),
            Statement::ExpressionStatement(statement) => self.is_harmless_action(&statement.expression),
            Statement::EmptyStatement(_) | Statement::ImportDeclaration(_) => true,
            _ => false,
        }
    }

    fn is_harmless_action(&self, action: &Expression) -> bool {
        match action {
            Expression::AwaitExpression(wait) => self.is_harmless_action(&wait.argument),
            Expression::CallExpression(call) => {
                let (callee, arguments) = self.call_parts(call);
                harmless::is_call_statement(callee, arguments) || callee.starts_with("expect(")
            }
            Expression::AssignmentExpression(assignment) => {
                assignment.right.is_literal() && harmless::is_setting(self.text(&assignment.left))
            }
            other => other.is_literal(),
        }
    }
}

fn statements<'s, 'ast>(statement: &'s Statement<'ast>) -> &'s [Statement<'ast>] {
    match statement {
        Statement::BlockStatement(block) => &block.body,
        _ => std::slice::from_ref(statement),
    }
}
