use programgen_pytest::ast::{BoolOp, Expr, Stmt, StmtFunctionDef, StmtRaise, UnaryOp};
use programgen_pytest::{Function, Ranged, TextRange};

use super::Walk;
use crate::Kind;
use crate::analyzer::{Callable, Code, Object};
use crate::facts::Error;
use crate::value::{Origin, Value};

/// How a block ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Continues,
    /// By `return`, `continue` or `break`.
    Leaves,
    Raises,
}

impl<'s> Walk<'_, 's> {
    pub(super) fn block(&mut self, statements: &'s [Stmt]) -> Flow {
        for statement in statements {
            match self.descend(|| statement.range(), |walk| walk.statement(statement)) {
                Some(Flow::Continues) => {}
                flow => return flow.unwrap_or(Flow::Continues),
            }
        }
        Flow::Continues
    }

    fn statement(&mut self, statement: &'s Stmt) -> Flow {
        match statement {
            Stmt::Expr(expression) => drop(self.value(&expression.value)),
            Stmt::Assert(assert) => self.condition(&assert.test, false, assert.range),
            Stmt::Assign(assign) => {
                let value = self.values(&assign.value);
                assign.targets.iter().for_each(|target| self.bind(target, value));
            }
            Stmt::AnnAssign(assign) => {
                if let Some(value) = assign.value.as_ref().map(|value| self.value(value)) {
                    self.bind(&assign.target, value);
                }
            }
            Stmt::AugAssign(assign) => {
                let value = self.value(&assign.target).with(self.value(&assign.value));
                self.bind(&assign.target, value.at_least(Origin::Unknown));
            }
            Stmt::Return(exit) => {
                if let Some(value) = exit.value.as_ref().map(|value| self.values(value)) {
                    self.returns(value);
                }
                return Flow::Leaves;
            }
            Stmt::Break(_) | Stmt::Continue(_) => return Flow::Leaves,
            Stmt::Raise(raise) => {
                self.raise(raise);
                return Flow::Raises;
            }
            Stmt::If(branch) => return self.branches(branch),
            Stmt::Match(choice) => self.cases(choice),
            Stmt::For(each) => self.for_loop(each),
            Stmt::While(repeat) => self.while_loop(repeat),
            Stmt::Try(attempt) => self.attempt(attempt),
            Stmt::With(with) => return self.with(with),
            Stmt::FunctionDef(node) => {
                let function = self.nested(node);
                self.assign(&node.name, function);
                // A decorator may register the function, to be called from elsewhere.
                if self.role != super::FunctionRole::Helper && !node.decorator_list.is_empty() {
                    self.escape(function, node.name.range);
                }
            }
            Stmt::ClassDef(class) => {
                self.assign(&class.name, Value::UNKNOWN);
                for method in class.body.iter().filter_map(Stmt::as_function_def_stmt) {
                    let function = self.nested(method);
                    self.escape(function, method.name.range);
                }
            }
            Stmt::Import(import) => {
                for alias in import.names.iter().filter(|alias| alias.asname.is_some() || !alias.name.contains('.')) {
                    self.import(alias.asname.as_ref().unwrap_or(&alias.name), 0, &alias.name, None);
                }
            }
            Stmt::ImportFrom(import) => {
                for alias in &import.names {
                    let module = import.module.as_deref().unwrap_or_default();
                    self.import(alias.asname.as_ref().unwrap_or(&alias.name), import.level, module, Some(&alias.name));
                }
            }
            Stmt::Global(global) => {
                // Any call may change a global, so nothing that is assigned to it stays a constant.
                self.nesting += 1;
                global.names.iter().for_each(|name| self.assign(name, Value::UNKNOWN));
            }
            _ => {}
        }
        Flow::Continues
    }

    /// Asserts a condition. `A and B` is two assertions.
    pub(super) fn condition(&mut self, test: &'s Expr, negate: bool, range: TextRange) {
        match test {
            Expr::BoolOp(both) if (both.op == BoolOp::And) != negate => {
                for part in both.values.iter().filter(|part| !part.is_literal_expr()) {
                    self.descend(|| range, |walk| walk.condition(part, negate, range));
                }
                if both.values.iter().all(Expr::is_literal_expr) {
                    let value = self.value(test);
                    self.assert(value, negate, range);
                }
            }
            Expr::UnaryOp(not) if not.op == UnaryOp::Not => {
                self.descend(|| range, |walk| walk.condition(&not.operand, !negate, range));
            }
            // `assert (x, "message")`
            Expr::Tuple(tuple) if !negate && !tuple.is_empty() && !tuple.iter().any(Expr::is_starred_expr) => {
                self.record(Kind::Trivial.into(), Value::UNKNOWN, range, Error::Assertion);
            }
            _ => {
                let value = self.value(test);
                self.assert(value, negate, range);
                if !negate {
                    self.asserted.push(test);
                }
            }
        }
    }

    pub(super) fn bind(&mut self, target: &'s Expr, value: Value) {
        let targets = match target {
            Expr::Name(name) => return self.assign(&name.id, value),
            Expr::Tuple(tuple) => &tuple.elts,
            Expr::List(list) => &list.elts,
            Expr::Starred(rest) => return self.bind(&rest.value, value.derived()),
            Expr::Subscript(item) => {
                self.mutate(&item.value, value);
                return self.escape(value, target.range());
            }
            _ => return self.escape(value, target.range()),
        };
        let parts = match self.analyzer.object(value) {
            Some(Object::Tuple(parts)) if parts.len() == targets.len() => Some(parts.clone()),
            _ => None,
        };
        for (index, target) in targets.iter().enumerate() {
            self.bind(target, parts.as_ref().and_then(|parts| parts.get(index).copied()).unwrap_or(value.item()));
        }
    }

    /// Notes that a value was put into a collection.
    pub(super) fn mutate(&mut self, collection: &'s Expr, value: Value) {
        if let Expr::Name(name) = collection
            && let Some(earlier) = self.local(&name.id)
        {
            self.assign(&name.id, earlier.with(value.derived()).shaped(earlier.form));
        }
    }

    /// Like `value`, but keeps the parts of a tuple apart.
    fn values(&mut self, expression: &'s Expr) -> Value {
        match expression {
            Expr::Tuple(tuple) if !tuple.iter().all(Expr::is_literal_expr) => {
                let parts: Vec<_> = tuple.iter().map(|part| self.value(part)).collect();
                let whole = parts.iter().fold(Value::literal(crate::value::Form::Unknown), |all, part| all.with(*part));
                whole.at_least(Origin::Fixed).shaped(self.analyzer.intern(Object::Tuple(parts.into())).form)
            }
            _ => self.value(expression),
        }
    }

    fn raise(&mut self, raise: &'s StmtRaise) {
        let Some(exception) = &raise.exc else { return };
        let name = self.source(exception.as_call_expr().map_or(&**exception, |call| &call.func).range());
        if !name.contains("Skip") && !name.contains("skip") {
            let fails = name.ends_with("AssertionError") || name.ends_with("failureException");
            let error = if fails { Error::Assertion } else { Error::Other };
            self.record(Kind::Failure.into(), Value::UNKNOWN, raise.range, error);
        }
    }

    fn nested(&mut self, node: &'s StmtFunctionDef) -> Value {
        self.closure(Code::Def(Function { module: self.module, node }))
    }

    pub(super) fn closure(&mut self, code: Code<'s>) -> Value {
        self.unsettle();
        self.analyzer.scopes.iter_mut().skip(self.scope).take(1).for_each(|scope| scope.captured = true);
        let callable = Callable { code, enclosing: Some(self.scope), receiver: None, partial: false };
        self.analyzer.intern(Object::Callable(callable))
    }

    fn import(&mut self, local: &'s str, level: u32, module: &'s str, name: Option<&'s str>) {
        let item = self.analyzer.suite.import(self.module, level, module, name);
        let (value, summary) = self.analyzer.value_of(Some(item), None);
        self.effects.uses.extend(summary);
        self.assign(local, value);
    }
}
