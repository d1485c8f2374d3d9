use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};

use super::{Lowering, last_name, offset};
use crate::program::{Expression, FOREIGN, NodeId, ScopeKind, UNKNOWN};

impl<'a> Visitor<'a> for Lowering<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        if self.out.descend() {
            let outer = (self.out.conditional, self.out.guarded);
            self.statement(statement);
            (self.out.conditional, self.out.guarded) = outer;
            self.out.depth -= 1;
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.expression(expression);
    }

    fn visit_except_handler(&mut self, ExceptHandler::ExceptHandler(handler): &'a ExceptHandler) {
        let class = handler.type_.as_ref().map_or(UNKNOWN, |class| self.expression(class));
        if let Some(name) = &handler.name {
            let error = self.out.node(Expression::InstanceOf(class));
            self.out.bind(name, error);
        }
        self.visit_body(&handler.body);
    }
}

impl Lowering<'_> {
    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::FunctionDef(function) => self.function(function),
            Stmt::ClassDef(class) => self.class(class),
            Stmt::Import(import) => import.names.iter().for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::Assign(assign) => {
                let value = self.expression(&assign.value);
                assign.targets.iter().for_each(|target| self.assign(target, value));
            }
            Stmt::AnnAssign(assign) => {
                let mut values = vec![self.annotation(&assign.annotation)];
                values.extend(assign.value.as_ref().map(|value| self.expression(value)));
                let value = self.out.node(Expression::Either(values));
                self.assign(&assign.target, value);
            }
            Stmt::TypeAlias(alias) => self.assign(&alias.name, UNKNOWN),
            Stmt::Return(ast::StmtReturn { value: Some(value), .. }) => {
                let value = self.expression(value);
                self.out.current().results.push(value);
            }
            Stmt::Assert(assertion) => {
                self.expression(&assertion.test);
                // The message is evaluated only once the test has failed.
                self.out.guarded = true;
                assertion.msg.iter().for_each(|message| self.visit_expr(message));
            }
            Stmt::With(with) => {
                with.items.iter().for_each(|item| self.enter(item));
                self.visit_body(&with.body);
            }
            Stmt::Try(attempt) => {
                let catches = |ExceptHandler::ExceptHandler(handler): &ExceptHandler| {
                    handler.type_.as_deref().is_some_and(means_absence)
                };
                self.out.guarded |= attempt.handlers.iter().any(catches);
                self.out.conditional = true;
                visitor::walk_stmt(self, statement);
            }
            Stmt::If(branch) => {
                self.out.guarded |= asks_about_the_environment(&branch.test);
                self.out.conditional = true;
                visitor::walk_stmt(self, statement);
            }
            _ => {
                self.out.conditional = true;
                visitor::walk_stmt(self, statement);
            }
        }
    }

    pub(super) fn assign(&mut self, target: &Expr, value: NodeId) {
        match target {
            Expr::Name(name) => self.out.bind(&name.id, value),
            Expr::Attribute(attribute) => {
                let owner = self.expression(&attribute.value);
                self.out.assigned_member(owner, &attribute.attr, offset(&attribute.attr));
                self.out.store(owner, &attribute.attr, value);
            }
            _ => self.visit_expr(target),
        }
    }

    fn import(&mut self, alias: &ast::Alias) {
        let module = self.out.node_at(Expression::Import(alias.name.to_string()), offset(alias));
        match (&alias.asname, alias.name.split_once('.')) {
            (Some(name), _) => self.out.bind(name, module),
            (None, None) => self.out.bind(&alias.name, module),
            (None, Some((package, _))) => {
                let module = self.out.node_at(Expression::Import(package.to_owned()), offset(alias));
                self.out.bind(package, module);
            }
        }
    }

    fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let path = ".".repeat(import.level as usize) + import.module.as_ref().map_or("", |module| module.as_str());
        let module = self.out.node_at(Expression::Import(path), offset(import));
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                self.out.current().inherits.push(module);
                continue;
            }
            // An import under a condition may be meant for another platform, where the name exists.
            let value = match self.out.conditional {
                true => self.out.member(module, &alias.name, offset(alias)),
                false => self.out.imported(module, &alias.name, offset(alias)),
            };
            self.out.bind(alias.asname.as_ref().unwrap_or(&alias.name), value);
        }
    }

    fn enter(&mut self, item: &ast::WithItem) {
        let expects_error = matches!(last_name(&item.context_expr), "raises" | "assertRaises" | "assertRaisesRegex");
        let expected = item.context_expr.as_call_expr().and_then(|call| call.arguments.args.first());
        let value = match expected.filter(|_| expects_error) {
            Some(expected) => {
                self.out.guarded |= means_absence(expected) || last_name(expected) == "TypeError";
                let class = self.expression(expected);
                self.caught(class)
            }
            None => {
                let manager = self.expression(&item.context_expr);
                self.out.node(Expression::Entered(manager))
            }
        };
        if let Some(target) = &item.optional_vars {
            self.assign(target, value);
        }
    }

    /// The object that pytest and unittest give a test for an expected exception.
    fn caught(&mut self, class: NodeId) -> NodeId {
        let error = self.out.node(Expression::InstanceOf(class));
        let caught_scope = self.out.new_scope(ScopeKind::Object, "");
        let caught = self.out.node(Expression::Definition(caught_scope));
        self.within(caught_scope, |this| {
            this.out.current().inherits.push(FOREIGN);
            this.out.bind("value", error);
            this.out.bind("exception", error);
        });
        caught
    }
}

/// Whether a condition is about the interpreter, the platform or the presence of a name.
fn asks_about_the_environment(condition: &Expr) -> bool {
    let mut pending = vec![condition];
    while let Some(part) = pending.pop() {
        match part {
            Expr::BoolOp(either) => pending.extend(&either.values),
            Expr::UnaryOp(ast::ExprUnaryOp { operand: inner, .. })
            | Expr::Compare(ast::ExprCompare { left: inner, .. })
            | Expr::Subscript(ast::ExprSubscript { value: inner, .. }) => pending.push(inner),
            _ if matches!(
                last_name(part),
                "PY2" | "PY3" | "TYPE_CHECKING" | "hasattr" | "platform" | "version_info"
            ) =>
            {
                return true;
            }
            _ => {}
        }
    }
    false
}

/// Whether an exception class, or one of a tuple, is what a missing name raises.
fn means_absence(class: &Expr) -> bool {
    let one = |class: &Expr| matches!(last_name(class), "ImportError" | "ModuleNotFoundError" | "AttributeError");
    class.as_tuple_expr().map_or_else(|| one(class), |tuple| tuple.elts.iter().any(one))
}
