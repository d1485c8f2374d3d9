//! Branches, loops and handlers: what may keep an assertion from running, or from failing the test.

use programgen_pytest::Ranged;
use programgen_pytest::ast::{
    CmpOp, ExceptHandler, Expr, Stmt, StmtFor, StmtIf, StmtMatch, StmtTry, StmtWhile, StmtWith,
};

use super::statements::Flow;
use super::{FunctionRole, Walk, golden};
use crate::Kind;
use crate::facts::{Error, Handling};
use crate::value::{Origin, Value};

impl<'s> Walk<'_, 's> {
    pub(super) fn branches(&mut self, branch: &'s StmtIf) -> Flow {
        let others = branch.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), clause.body.as_slice()));
        let clauses = std::iter::once((Some(&*branch.test), branch.body.as_slice())).chain(others);
        let start = self.effects.assertions.len();
        let mut last_test = None::<Value>;
        let mut origin = Origin::Literal;
        let mut walked = 0;
        let mut checking = 0;
        let mut asserting = 0;
        let mut exhaustive = false;
        let mut may_leave = false;
        let mut failures = Vec::new();
        for (test, body) in clauses {
            let value = test.map(|test| self.value(test));
            match value.map_or(Some(true), Value::truth) {
                Some(false) => continue,
                Some(true) if walked == 0 => return self.block(body),
                Some(true) => exhaustive = true,
                None => origin = origin.max(value.map_or(origin, |value| value.origin)),
            }
            let first = self.effects.assertions.len();
            let updating = self.updating;
            self.updating |= test.is_some_and(|test| golden::asks_for_update(self.source(test.range())));
            let flow = self.nested_block(body);
            self.updating = updating;

            // `if A: fail` asserts `not A`, and `if A: … else: fail` asserts `A`.
            let reason =
                value.filter(|_| !exhaustive).map(|value| (value, true)).or(last_test.map(|value| (value, false)));
            let found = self.effects.assertions.len() - first;
            let fails = self.since(first).iter().any(|found| found.claim.kind == Kind::Failure && !found.conditional);
            if let Some(reason) = reason.filter(|_| fails) {
                failures.extend(self.effects.assertions.drain(first..).next_back().map(|failure| (failure, reason)));
            }
            walked += 1;
            checking += usize::from(found > 0 || flow == Flow::Raises);
            asserting += usize::from(found > 0 && !fails);
            may_leave |= flow == Flow::Leaves && found == 0;
            last_test = value;
            if exhaustive {
                break;
            }
        }
        if !exhaustive || checking < walked {
            self.since(start).iter_mut().for_each(|found| found.conditional = true);
        } else if asserting > 1 && origin > Origin::Fixed {
            self.effects.asserts_either_way.get_or_insert(self.module.span(branch.test.range()));
        }
        for (failure, (value, negate)) in failures {
            self.nesting += 1;
            self.record(value.claim().negated_if(negate), value, branch.range, failure.error);
            self.nesting -= 1;
        }
        self.skippable |= may_leave;
        Flow::Continues
    }

    pub(super) fn cases(&mut self, choice: &'s StmtMatch) {
        self.value(&choice.subject);
        let start = self.effects.assertions.len();
        let mut all_check = choice.cases.iter().any(|case| case.guard.is_none() && case.pattern.is_irrefutable());
        for case in &choice.cases {
            let first = self.effects.assertions.len();
            self.nested_block(&case.body);
            all_check &= self.effects.assertions.len() > first || case.pattern.is_irrefutable();
        }
        self.since(start).iter_mut().for_each(|found| found.conditional |= !all_check);
    }

    pub(super) fn for_loop(&mut self, each: &'s StmtFor) {
        let items = self.value(&each.iter);
        let has_rounds = items.has_items() || self.is_guarded(&each.iter);
        self.bind(&each.target, items.item());
        self.rounds(&each.body, has_rounds);
        self.nested_block(&each.orelse);
    }

    pub(super) fn while_loop(&mut self, repeat: &'s StmtWhile) {
        let has_rounds = self.value(&repeat.test).truth() == Some(true);
        self.rounds(&repeat.body, has_rounds);
        self.nested_block(&repeat.orelse);
    }

    fn rounds(&mut self, body: &'s [Stmt], has_rounds: bool) {
        self.unsettle();
        let start = self.effects.assertions.len();
        let skippable = self.skippable;
        self.nested_block(body);
        self.skippable = skippable;
        self.since(start).iter_mut().for_each(|found| found.in_loop |= !has_rounds);
    }

    /// Whether an earlier assertion showed that an expression, or something that it is made from, is not empty.
    pub(super) fn is_guarded(&self, items: &Expr) -> bool {
        let items = self.source(items.range());
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        self.asserted.iter().filter_map(|test| shown_not_empty(test)).any(|subject| {
            items.split_once(self.source(subject.range())).is_some_and(|(before, after)| {
                !before.ends_with(|last| is_word(last) || last == '.') && !after.starts_with(is_word)
            })
        })
    }

    pub(super) fn attempt(&mut self, attempt: &'s StmtTry) {
        let start = self.effects.assertions.len();
        self.nested_block(&attempt.body);
        let end = self.effects.assertions.len();
        let mut handled = Vec::new();
        for ExceptHandler::ExceptHandler(handler) in &attempt.handlers {
            let first = self.effects.assertions.len();
            if let Some(name) = &handler.name {
                self.assign(name, Value::UNKNOWN);
            }
            let flow = self.nested_block(&handler.body);
            let caught = handler.type_.as_ref().map_or("BaseException", |types| self.source(types.range()));
            let handling = if flow == Flow::Raises || self.since(first).iter().any(|found| found.can_fail()) {
                Handling::Propagates
            } else if handler.body.iter().any(keeps_something) {
                Handling::Recorded
            } else {
                Handling::Swallowed
            };
            // A helper's time limit is no assertion about the program's behaviour.
            if self.role == FunctionRole::Helper && caught.contains("Timeout") {
                self.effects.assertions.truncate(first);
            }
            // `except E: assert True` only says that `E` is expected.
            let in_handler = self.effects.assertions.split_off(first);
            self.effects.assertions.extend(in_handler.into_iter().filter(|found| !found.claim.is(Kind::Trivial)));
            handled.push((caught, handling));
        }
        self.handle(start, end, &handled);
        self.nested_block(&attempt.orelse);
        self.nested_block(&attempt.finalbody);
    }

    pub(super) fn with(&mut self, with: &'s StmtWith) -> Flow {
        let mut suppressed = Vec::new();
        let mut managers = Vec::new();
        for item in &with.items {
            let value = self.value(&item.context_expr);
            if let Some(target) = &item.optional_vars {
                self.bind(target, value);
            }
            match &item.context_expr {
                Expr::Call(call) if self.source(call.func.range()).ends_with("suppress") => {
                    suppressed.push((self.source(call.arguments.range), Handling::Swallowed));
                }
                _ if self.analyzer.object(value).is_some() => managers.push((value, item.range)),
                _ => {}
            }
        }
        let start = self.effects.assertions.len();
        let flow = self.nested_block(&with.body);
        self.handle(start, self.effects.assertions.len(), &suppressed);
        for (manager, range) in managers {
            let (exit, _) = self.analyzer.member(manager, "__exit__");
            self.escape(exit, range);
        }
        // The context manager may catch what the block raises.
        if flow == Flow::Raises { Flow::Continues } else { flow }
    }

    /// Applies handlers, each with the source of the types that it catches, to the assertions from `start` to `end`.
    fn handle(&mut self, start: usize, end: usize, handlers: &[(&str, Handling)]) {
        for found in self.effects.assertions.get_mut(start..end).unwrap_or_default() {
            if let Some((_, handling)) = handlers.iter().find(|(types, _)| catches(types, found.error)) {
                found.handling = found.handling.max(*handling);
            }
        }
    }

    fn nested_block(&mut self, body: &'s [Stmt]) -> Flow {
        self.nesting += 1;
        let flow = self.block(body);
        self.nesting -= 1;
        flow
    }
}

fn catches(types: &str, error: Error) -> bool {
    types.split(|character: char| !character.is_alphanumeric()).any(|name| match name {
        "BaseException" => true,
        "Exception" => error != Error::Outcome,
        "AssertionError" => error == Error::Assertion,
        "CalledProcessError" | "SubprocessError" => error == Error::Process,
        _ => false,
    })
}

/// Whether a statement in an exception handler records the failure, or may raise again.
fn keeps_something(statement: &Stmt) -> bool {
    match statement {
        Stmt::Assign(_) | Stmt::AugAssign(_) | Stmt::If(_) | Stmt::Continue(_) => true,
        Stmt::Return(exit) => exit.value.is_some(),
        Stmt::Expr(expression) => expression.value.as_call_expr().is_some_and(|call| {
            call.func
                .as_attribute_expr()
                .is_some_and(|method| matches!(method.attr.as_str(), "append" | "add" | "sleep"))
        }),
        _ => false,
    }
}

/// The expression that can't be empty if a condition is true.
fn shown_not_empty(test: &Expr) -> Option<&Expr> {
    let Expr::Compare(compare) = test else { return Some(measured(test)) };
    let operator = compare.ops.first()?;
    let right = compare.comparators.first()?;
    match operator {
        CmpOp::In => Some(right),
        CmpOp::Gt | CmpOp::GtE | CmpOp::Eq | CmpOp::NotEq => Some(measured(&compare.left)),
        _ => None,
    }
}

/// `x` in `len(x)`.
fn measured(expression: &Expr) -> &Expr {
    let length = expression.as_call_expr().filter(|call| call.func.as_name_expr().is_some_and(|name| name.id == "len"));
    length.and_then(|call| call.arguments.args.first()).unwrap_or(expression)
}
