//! The conditions and statements of Python that can be changed or dropped.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{ExceptHandler, Expr, Stmt, StmtIf};

use super::{LOGIC, Reader, block_span, span};
use crate::edit::Rewrite;
use crate::harmless;
use crate::sites::{Decides, Priority};

impl<'a> Reader<'_, 'a> {
    /// `priority` is for dropping it, where its place in a block decides that.
    pub(super) fn statement(&mut self, statement: &Stmt, priority: Option<Priority>) {
        if self.is_harmless(statement) {
            return;
        }
        self.sites.context.is_late |= self.steers_loop(statement);
        if let Some(own) = self.priority_of_dropping(statement) {
            let priority = if own == Priority::Late { own } else { priority.unwrap_or(own) };
            self.sites.statement(span(statement), Rewrite::Replace("pass"), priority);
        }
        match statement {
            Stmt::FunctionDef(definition) => self.function(definition),
            Stmt::ClassDef(class) => {
                self.sites.context.is_harmless |= class.name.as_str().starts_with("Test");
                self.visit_body(&class.body);
            }
            Stmt::If(choice) => self.choice(choice),
            Stmt::While(repeat) => {
                self.test(&repeat.test, &[], Decides::Loop);
                self.loop_body(&repeat.body, Some(self.text(&*repeat.test)));
                self.arm(&repeat.orelse);
            }
            Stmt::For(repeat) => {
                self.visit_expr(&repeat.iter);
                self.loop_body(&repeat.body, None);
                self.arm(&repeat.orelse);
            }
            Stmt::Try(attempt) => {
                self.visit_body(&attempt.body);
                attempt.handlers.iter().for_each(|ExceptHandler::ExceptHandler(handler)| self.arm(&handler.body));
                self.visit_body(&attempt.orelse);
                self.visit_body(&attempt.finalbody);
            }
            Stmt::Match(choice) => choice.cases.iter().for_each(|case| self.arm(&case.body)),
            Stmt::Return(result) => result.value.iter().for_each(|value| self.significant(value)),
            Stmt::AugAssign(update) => {
                self.arithmetic(&update.target, &update.value);
                self.visit_expr(&update.value);
            }
            Stmt::Raise(_) | Stmt::TypeAlias(_) => {}
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn priority_of_dropping(&mut self, statement: &Stmt) -> Option<Priority> {
        let is_last = |end: Option<usize>| end == Some(span(statement).end);
        let is_trivial = match statement {
            // Without its first assignment a name is undefined, which any test notices.
            Stmt::Assign(_) | Stmt::AnnAssign(_) => match assignment(statement)?.0 {
                target @ Expr::Name(_) => self.scope.bound.insert(self.text(target)),
                target => target.is_tuple_expr(),
            },
            Stmt::Expr(expression) => {
                expression.value.as_call_expr().is_some_and(|call| harmless::prints(self.text(&*call.func)))
            }
            Stmt::Return(_) if is_last(self.scope.end) => return None,
            Stmt::Continue(_) if is_last(Some(self.scope.loop_end)) => return None,
            Stmt::AugAssign(_) | Stmt::Delete(_) | Stmt::Raise(_) => false,
            Stmt::Return(_) | Stmt::Break(_) | Stmt::Continue(_) => false,
            _ => return None,
        };
        Some(if is_trivial { Priority::Late } else { Priority::Ordinary })
    }

    /// Whether a change to it may keep a `while` from ending.
    fn steers_loop(&self, statement: &Stmt) -> bool {
        let Some(test) = self.scope.loop_test else { return false };
        match statement {
            Stmt::Break(_) => test == "True",
            Stmt::AugAssign(update) => harmless::steers_loop(self.text(&*update.target), test),
            _ => assignment(statement).is_some_and(|(target, _)| harmless::steers_loop(self.text(target), test)),
        }
    }

    fn loop_body(&mut self, body: &[Stmt], test: Option<&'a str>) {
        let outer = (self.scope.loop_test, self.scope.loop_end);
        (self.scope.loop_test, self.scope.loop_end) = (test, block_span(body).end);
        self.visit_body(body);
        (self.scope.loop_test, self.scope.loop_end) = outer;
    }

    fn choice(&mut self, choice: &StmtIf) {
        let rest = choice.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
        let clauses: Vec<_> = std::iter::once((Some(&*choice.test), &choice.body[..])).chain(rest).collect();
        for (index, &(test, body)) in clauses.iter().enumerate() {
            let next = clauses.get(index + 1);
            let has_else = next.is_some_and(|(test, body)| test.is_none() && !self.is_harmless_block(body));
            let Some(test) = test.filter(|test| !harmless::is_condition(self.text(*test))) else {
                self.visit_body(body);
                continue;
            };
            self.descend(|reader| {
                reader.sites.context.is_late |= body.last().is_some_and(|last| reader.steers_loop(last));
                reader.test(test, body, if has_else { Decides::TwoBranches } else { Decides::OneBranch });
            });
            match body {
                // Dropping it would repeat the condition that is never true.
                [only] if next.is_none() => self.descend(|reader| reader.statement(only, Some(Priority::Late))),
                _ => self.visit_body(body),
            }
        }
    }

    pub(super) fn test(&mut self, test: &Expr, branch: &[Stmt], decides: Decides) {
        if !test.is_literal_expr() && !harmless::is_condition(self.text(test)) {
            self.sites.condition(span(test), block_span(branch), decides, LOGIC);
            self.visit_expr(test);
        }
    }

    /// A branch that no condition leads to. Dropping its last statement comes nearest to disabling it.
    fn arm(&mut self, body: &[Stmt]) {
        if let Some((last, rest)) = body.split_last() {
            self.visit_body(rest);
            self.descend(|reader| reader.statement(last, Some(Priority::Branch)));
        }
    }

    pub(super) fn is_harmless_block(&self, block: &[Stmt]) -> bool {
        block.iter().all(|statement| self.is_harmless(statement))
    }

    fn is_harmless(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Pass(_) | Stmt::Assert(_) | Stmt::Import(_) | Stmt::ImportFrom(_) => true,
            Stmt::Expr(expression) => {
                match expression.value.as_await_expr().map_or(&*expression.value, |e| &*e.value) {
                    Expr::Call(call) => harmless::is_call_statement(self.text(&*call.func), self.text(&call.arguments)),
                    other => other.is_literal_expr(),
                }
            }
            Stmt::If(choice) => {
                self.is_harmless_block(&choice.body)
                    && choice.elif_else_clauses.iter().all(|clause| self.is_harmless_block(&clause.body))
            }
            Stmt::For(repeat) => self.is_harmless_block(&repeat.body) && repeat.orelse.is_empty(),
            _ => assignment(statement).is_some_and(|(target, value)| self.is_setting(self.text(target), value)),
        }
    }
}

fn assignment(statement: &Stmt) -> Option<(&Expr, &Expr)> {
    match statement {
        Stmt::Assign(assignment) => Some((assignment.targets.first()?, &assignment.value)),
        Stmt::AnnAssign(assignment) => Some((&assignment.target, assignment.value.as_deref()?)),
        _ => None,
    }
}
