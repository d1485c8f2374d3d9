use syn::visit::{self, Visit};
use syn::{Expr, Stmt};

use super::{FIELD, Lowering, last_word, offset, word};
use crate::program::{Expression, FOREIGN, NodeId, ScopeKind, UNKNOWN};
use crate::signature::Arguments;

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> NodeId {
        if !self.out.descend() {
            return UNKNOWN;
        }
        let node = self.unnested(expression);
        self.out.depth -= 1;
        node
    }

    fn unnested(&mut self, expression: &Expr) -> NodeId {
        match expression {
            Expr::Path(syn::ExprPath { qself: None, path, .. }) => self.path(path),
            Expr::Path(syn::ExprPath { qself: Some(qualified), path, .. }) if qualified.position == 0 => {
                let owner = self.value_of(&qualified.ty);
                path.segments.iter().fold(owner, |owner, segment| self.next_segment(owner, &segment.ident))
            }
            Expr::Field(field) => {
                let owner = self.expression(&field.base);
                self.field(owner, &field.member)
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Struct(literal) => {
                let definition = self.path(&literal.path);
                let value = self.out.node(Expression::InstanceOf(definition));
                for field in &literal.fields {
                    self.field(value, &field.member);
                    self.expression(&field.expr);
                }
                self.expressions(literal.rest.as_deref());
                value
            }
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. })
            | Expr::Await(syn::ExprAwait { base: expr, .. }) => self.expression(expr),
            Expr::Try(attempt) => {
                let whole = self.expression(&attempt.expr);
                self.out.part(whole, 0)
            }
            Expr::Index(index) => {
                let whole = self.expression(&index.expr);
                self.expression(&index.index);
                if matches!(*index.index, Expr::Range(_)) { whole } else { self.out.part(whole, 0) }
            }
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                let parts = self.expressions(elems);
                self.out.node(Expression::Holder(parts))
            }
            Expr::Macro(invocation) => self.invocation(&invocation.mac),
            Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.block(block)
            }
            Expr::Let(binding) => {
                let value = self.expression(&binding.expr);
                self.pattern(&binding.pat, value);
                FOREIGN
            }
            Expr::Lit(_) => FOREIGN,
            _ => {
                self.within(ScopeKind::Block, |this| this.compound(expression));
                UNKNOWN
            }
        }
    }

    fn compound(&mut self, expression: &Expr) {
        match expression {
            Expr::ForLoop(repeat) => {
                let whole = self.expression(&repeat.expr);
                let item = self.out.part(whole, 0);
                self.pattern(&repeat.pat, item);
                self.block(&repeat.body);
            }
            Expr::Match(choice) => {
                let value = self.expression(&choice.expr);
                for arm in &choice.arms {
                    let outer = self.out.guarded;
                    self.out.guarded |= self.is_conditional(&arm.attrs);
                    self.within(ScopeKind::Block, |this| {
                        this.pattern(&arm.pat, value);
                        this.expressions(arm.guard.iter().map(|(_, guard)| &**guard).chain([&*arm.body]));
                    });
                    self.out.guarded = outer;
                }
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    pub(super) fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) -> Vec<NodeId> {
        all.into_iter().map(|expression| self.expression(expression)).collect()
    }

    pub(super) fn field(&mut self, owner: NodeId, member: &syn::Member) -> NodeId {
        match member {
            syn::Member::Named(name) => self.out.member(owner, &format!("{FIELD}{}", word(name)), offset(name)),
            syn::Member::Unnamed(position) => self.out.part(owner, position.index as usize),
        }
    }

    fn call(&mut self, call: &syn::ExprCall) -> NodeId {
        let callee = self.expression(&call.func);
        let values = self.expressions(&call.args);
        let result = self.called(callee, values.len(), call.paren_token.span.open().byte_range().start);
        let name = if let Expr::Path(function) = &*call.func { last_word(&function.path) } else { String::new() };
        let owner = match self.out.program.nodes[callee].expression {
            Expression::Member { owner, .. } => self.out.node(Expression::InstanceOf(owner)),
            _ => UNKNOWN,
        };
        // The standard library's traits and variants, whose declarations are in no file here.
        let standard = match name.as_str() {
            "default" | "from" | "from_iter" => owner,
            "from_str" | "try_from" => self.out.node(Expression::Holder(vec![owner])),
            "Some" | "Ok" => self.out.node(Expression::Holder(values)),
            _ => return result,
        };
        self.out.node(Expression::Either(vec![result, standard]))
    }

    fn method_call(&mut self, call: &syn::ExprMethodCall) -> NodeId {
        let receiver = self.expression(&call.receiver);
        let name = word(&call.method);
        let callee = self.out.member(receiver, &name, offset(&call.method));
        let types = call.turbofish.as_ref().map(|types| self.type_arguments(types)).unwrap_or_default();
        let count = self.expressions(&call.args).len();
        let result = self.called(callee, count, offset(&call.method));
        let standard = match (name.as_str(), types.first()) {
            ("unwrap" | "expect" | "unwrap_or" | "unwrap_or_default" | "unwrap_or_else", _) => {
                self.out.part(receiver, 0)
            }
            ("unwrap_err" | "expect_err", _) => self.out.part(receiver, 1),
            ("clone" | "to_owned" | "as_ref" | "as_mut", _) => receiver,
            ("iter" | "iter_mut" | "into_iter" | "next" | "first" | "last" | "get" | "pop" | "ok" | "cloned", _) => {
                let item = self.out.part(receiver, 0);
                self.out.node(Expression::Holder(vec![item]))
            }
            ("parse", Some(_)) => self.out.node(Expression::Holder(types)),
            ("collect", Some(collection)) => *collection,
            _ => return result,
        };
        self.out.node(Expression::Either(vec![result, standard]))
    }

    fn called(&mut self, callee: NodeId, positional: usize, at: usize) -> NodeId {
        self.out.node_at(Expression::Call { callee, arguments: Arguments { positional, ..Arguments::default() } }, at)
    }

    pub(super) fn block(&mut self, block: &syn::Block) -> NodeId {
        self.statements(&block.stmts)
    }

    /// Items are visible in the whole block, and variables only after their `let`.
    pub(super) fn statements(&mut self, statements: &[Stmt]) -> NodeId {
        self.within(ScopeKind::Object, |this| {
            for statement in statements {
                if let Stmt::Item(item) = statement {
                    this.item(item);
                }
            }
            this.within(ScopeKind::Block, |this| statements.iter().fold(FOREIGN, |_, it| this.statement(it)))
        })
    }

    fn statement(&mut self, statement: &Stmt) -> NodeId {
        let attributes = match statement {
            Stmt::Local(syn::Local { attrs, .. })
            | Stmt::Macro(syn::StmtMacro { attrs, .. })
            | Stmt::Expr(
                Expr::Block(syn::ExprBlock { attrs, .. })
                | Expr::Call(syn::ExprCall { attrs, .. })
                | Expr::Macro(syn::ExprMacro { attrs, .. })
                | Expr::MethodCall(syn::ExprMethodCall { attrs, .. }),
                _,
            ) => attrs.as_slice(),
            _ => &[],
        };
        let outer = self.out.guarded;
        self.out.guarded |= self.is_conditional(attributes);
        let value = match statement {
            Stmt::Local(local) => {
                let value = local.init.as_ref().map_or(UNKNOWN, |init| {
                    init.diverge.iter().for_each(|(_, otherwise)| self.visit_expr(otherwise));
                    self.expression(&init.expr)
                });
                self.pattern(&local.pat, value);
                FOREIGN
            }
            Stmt::Expr(expression, _) => self.expression(expression),
            Stmt::Macro(statement) => self.invocation(&statement.mac),
            Stmt::Item(_) => FOREIGN,
        };
        self.out.guarded = outer;
        value
    }
}
