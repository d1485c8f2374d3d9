use gosyn::ast::{self, Element, Expression as Go};
use gosyn::token::Operator;

use super::{ELEMENT, Lowering};
use crate::program::{Expression, FOREIGN, NodeId, UNKNOWN};
use crate::signature::Arguments;

pub fn arguments(call: &ast::Call) -> Arguments {
    let unpacks = call.dots.is_some();
    Arguments { positional: call.args.len().saturating_sub(usize::from(unpacks)), unpacks, ..Arguments::default() }
}

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expression: &Go) -> NodeId {
        if !self.out.descend() {
            return UNKNOWN;
        }
        let node = self.unnested(expression);
        self.out.depth -= 1;
        node
    }

    fn unnested(&mut self, expression: &Go) -> NodeId {
        match expression {
            Go::Ident(name) => self.out.name(&name.name, name.pos),
            Go::Selector(selector) => {
                let owner = self.expression(&selector.x);
                self.out.member(owner, &selector.sel.name, selector.sel.pos)
            }
            Go::Call(call) => self.call(call),
            Go::Index(index) => {
                let whole = self.expression(&index.left);
                self.expression(&index.index);
                self.out.part(whole, ELEMENT)
            }
            Go::IndexList(_) => self.instantiated(expression),
            Go::Slice(slice) => {
                self.expressions(slice.index.iter().flatten().map(Box::as_ref));
                self.expression(&slice.left)
            }
            Go::FuncLit(function) => {
                let scope = self.function_value(&function.typ, Some(&function.body));
                self.out.node(Expression::Definition(scope))
            }
            Go::Paren(ast::ParenExpression { expr: inner, .. })
            | Go::Star(ast::StarExpression { right: inner, .. })
            | Go::Range(ast::RangeExpr { right: inner, .. }) => self.expression(inner),
            Go::TypeAssert(assertion) => {
                self.expression(&assertion.left);
                assertion.right.as_ref().map_or(UNKNOWN, |typ| self.value_of(typ))
            }
            Go::CompositeLit(literal) => {
                let value = self.value_of(&literal.typ);
                self.literal(value, Some(&literal.typ), &literal.val);
                value
            }
            Go::List(all) => {
                self.expressions(all);
                UNKNOWN
            }
            Go::Operation(operation) => self.operation(operation),
            Go::BasicLit(_) | Go::Ellipsis(_) => FOREIGN,
            _ => self.value_of(expression),
        }
    }

    pub(super) fn expressions<'e>(&mut self, all: impl IntoIterator<Item = &'e Go>) -> Vec<NodeId> {
        all.into_iter().map(|expression| self.expression(expression)).collect()
    }

    /// A long sum of strings leans to the left, so that side is read in a loop.
    fn operation(&mut self, mut operation: &ast::Operation) -> NodeId {
        loop {
            self.expressions(operation.y.as_deref());
            match &*operation.x {
                Go::Operation(inner) if operation.y.is_some() => operation = inner,
                operand => {
                    let value = self.expression(operand);
                    return if operation.op == Operator::Arrow { self.out.part(value, ELEMENT) } else { value };
                }
            }
        }
    }

    /// A function or a type, without its type arguments.
    pub(super) fn instantiated(&mut self, expression: &Go) -> NodeId {
        let (generic, arguments) = match expression {
            Go::Index(index) => (&*index.left, std::slice::from_ref(&*index.index)),
            Go::IndexList(index) => (&*index.left, index.indices.as_slice()),
            _ => (expression, &[][..]),
        };
        self.expressions(arguments);
        self.expression(generic)
    }

    pub(super) fn call(&mut self, call: &ast::Call) -> NodeId {
        let built_in = if let Go::Ident(name) = &*call.func { name.name.as_str() } else { "" };
        if let ("new" | "make", [typ, sizes @ ..]) = (built_in, call.args.as_slice()) {
            self.expressions(sizes);
            return self.value_of(typ);
        }
        let callee = self.instantiated(&call.func);
        match (built_in, self.expressions(&call.args).first()) {
            ("append", Some(slice)) => *slice,
            _ => self.out.node_at(Expression::Call { callee, arguments: arguments(call) }, call.pos.0),
        }
    }

    /// The elements of a composite literal. `typ` is its type, where that is written nearby.
    fn literal(&mut self, value: NodeId, typ: Option<&Go>, literal: &ast::LiteralValue) {
        if !self.out.descend() {
            return;
        }
        let element_type = match typ {
            Some(Go::TypeMap(map)) => Some(&*map.val),
            Some(Go::TypeSlice(slice)) => Some(&*slice.typ),
            Some(Go::TypeArray(array)) => Some(&*array.typ),
            _ => None,
        };
        for ast::KeyedElement { key, val } in &literal.values {
            match key {
                Some(Element::Expr(Go::Ident(field))) if element_type.is_none() => {
                    self.out.member(value, &field.name, field.pos);
                }
                Some(key) => self.element(value, 0, None, key),
                None => {}
            }
            self.element(value, ELEMENT, element_type, val);
        }
        self.out.depth -= 1;
    }

    fn element(&mut self, whole: NodeId, index: usize, typ: Option<&Go>, element: &Element) {
        match element {
            Element::Expr(expression) => drop(self.expression(expression)),
            Element::LitValue(literal) => {
                let value = self.out.part(whole, index);
                self.literal(value, typ, literal);
            }
        }
    }

    /// What each of `count` names gets from the right side of an assignment.
    pub(super) fn assigned(&mut self, count: usize, right: &[Go]) -> Vec<NodeId> {
        let mut values = self.expressions(right);
        if let ([Go::Call(_)], &[results]) = (right, values.as_slice())
            && count > 1
        {
            values = (0..count).map(|index| self.out.part(results, index)).collect();
        }
        values.resize(count, UNKNOWN);
        values
    }
}
