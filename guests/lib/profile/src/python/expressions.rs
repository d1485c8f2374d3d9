use ruff_python_ast::{self as ast, Expr, visitor};

use super::{Lowering, last_name, offset, string};
use crate::program::{Expression, FOREIGN, MAX_NESTING, NodeId, UNKNOWN};
use crate::signature::Arguments;

pub fn arguments(call: &ast::Arguments) -> Arguments {
    let positional = call.args.iter().filter(|argument| !argument.is_starred_expr()).count();
    let keywords = call.keywords.iter().filter_map(|keyword| Some(keyword.arg.as_ref()?.to_string()));
    let unpacks = positional < call.args.len() || call.keywords.iter().any(|keyword| keyword.arg.is_none());
    Arguments { positional, keywords: keywords.collect(), unpacks }
}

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
            Expr::Name(ast::ExprName { ctx, .. }) | Expr::Attribute(ast::ExprAttribute { ctx, .. })
                if ctx.is_store() =>
            {
                self.assign(expression, UNKNOWN);
                UNKNOWN
            }
            Expr::Name(name) => self.out.name(&name.id, offset(name)),
            Expr::Attribute(attribute) => {
                let owner = self.expression(&attribute.value);
                if last_name(&attribute.value) == "super" && self.out.current().name == attribute.attr.as_str() {
                    self.out.current().calls_super = true;
                }
                self.out.member(owner, &attribute.attr, offset(&attribute.attr))
            }
            Expr::Call(call) => self.call(call),
            Expr::Lambda(lambda) => self.lambda(lambda),
            Expr::Await(awaited) => self.expression(&awaited.value),
            Expr::Named(named) => {
                let value = self.expression(&named.value);
                self.assign(&named.target, value);
                value
            }
            Expr::If(choice) => {
                self.expression(&choice.test);
                self.either([&*choice.body, &*choice.orelse], Self::expression)
            }
            Expr::BoolOp(choice) => self.either(&choice.values, Self::expression),
            Expr::Yield(ast::ExprYield { value: Some(value), .. }) if self.yields_result => {
                let value = self.expression(value);
                self.out.current().results.push(value);
                UNKNOWN
            }
            Expr::StringLiteral(literal) => {
                self.out.learn_word(literal.value.to_str());
                FOREIGN
            }
            Expr::Subscript(_) | Expr::BinOp(_) | Expr::UnaryOp(_) | Expr::Compare(_) | Expr::Yield(_) => {
                visitor::walk_expr(self, expression);
                UNKNOWN
            }
            _ => {
                visitor::walk_expr(self, expression);
                FOREIGN
            }
        }
    }

    fn either<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>, read: fn(&mut Self, &Expr) -> NodeId) -> NodeId {
        let choices = all.into_iter().map(|choice| read(self, choice)).collect();
        self.out.node(Expression::Either(choices))
    }

    fn call(&mut self, call: &ast::ExprCall) -> NodeId {
        let callee = self.expression(&call.func);
        let values: Vec<NodeId> = call.arguments.args.iter().map(|argument| self.expression(argument)).collect();
        for keyword in &call.arguments.keywords {
            self.expression(&keyword.value);
        }
        let node = self.out.node_at(Expression::Call { callee, arguments: arguments(&call.arguments) }, offset(call));
        self.reflection(call, &values).unwrap_or(node)
    }

    /// Calls that reach a name through a string, and `super()`.
    fn reflection(&mut self, call: &ast::ExprCall, values: &[NodeId]) -> Option<NodeId> {
        let text = |index: usize| call.arguments.args.get(index).and_then(string);
        let at = offset(call);
        let receiver = call.func.as_attribute_expr().map_or("", |attribute| last_name(&attribute.value));
        let creates = ["create", "raising"].iter().any(|keyword| call.arguments.find_keyword(keyword).is_some());
        match (receiver, last_name(&call.func), text(0), text(1)) {
            ("", "super", ..) => {
                let bases = self.out.program.scopes[self.class?].inherits.clone();
                let bases = self.out.node(Expression::Either(bases));
                Some(self.out.node(Expression::InstanceOf(bases)))
            }
            ("", "getattr", _, Some(name)) if values.len() == 2 => Some(self.out.member(*values.first()?, name, at)),
            ("", "getattr", _, None) if self.out.current().name == "__getattr__" => {
                self.out.program.scopes[self.class?].inherits.push(*values.first()?);
                None
            }
            (_, "import_module" | "importorskip", Some(path), _) => {
                Some(self.out.node_at(Expression::Import(path.to_owned()), at))
            }
            ("" | "mock" | "mocker", "patch", Some(path), _) | ("monkeypatch", "setattr", Some(path), _)
                if !creates =>
            {
                let mut names = path.split('.').take(MAX_NESTING);
                let package = self.out.node_at(Expression::Import(names.next()?.to_owned()), at);
                names.fold(package, |owner, name| self.out.member(owner, name, at));
                Some(FOREIGN)
            }
            ("patch", "object", _, Some(name)) | ("monkeypatch", "setattr", _, Some(name)) if !creates => {
                self.out.member(*values.first()?, name, at);
                Some(FOREIGN)
            }
            _ => None,
        }
    }

    /// A value of the annotated type.
    pub(super) fn annotation(&mut self, annotation: &Expr) -> NodeId {
        if !self.out.descend() {
            return UNKNOWN;
        }
        let node = match annotation {
            Expr::BinOp(union) => self.either([&*union.left, &*union.right], Self::annotation),
            Expr::Tuple(members) => self.either(&members.elts, Self::annotation),
            Expr::Subscript(generic) => match last_name(&generic.value) {
                "Optional" | "Union" | "ClassVar" | "Final" => self.annotation(&generic.slice),
                "Type" | "type" => self.expression(&generic.slice),
                _ => self.annotation(&generic.value),
            },
            _ if matches!(last_name(annotation), "Any" | "object" | "Self") => UNKNOWN,
            _ => {
                let class = match string(annotation) {
                    Some(name) => self.out.name(name, offset(annotation)),
                    None => self.expression(annotation),
                };
                self.out.node(Expression::InstanceOf(class))
            }
        };
        self.out.depth -= 1;
        node
    }
}
