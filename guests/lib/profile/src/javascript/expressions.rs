use oxc_ast::ast::{self, Argument, ChainElement, Expression as Js, MemberExpression};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::Lowering;
use crate::program::{ALL_MEMBERS, Expression, FOREIGN, NodeId, UNKNOWN};
use crate::signature::Arguments;

pub fn arguments(all: &[Argument]) -> Arguments {
    let positional = all.iter().filter(|argument| !argument.is_spread()).count();
    let objects = all.iter().filter_map(|argument| match argument.as_expression()?.get_inner_expression() {
        Js::ObjectExpression(object) => Some(&object.properties),
        _ => None,
    });
    let keywords = objects.flatten().filter_map(|property| Some(property.as_property()?.key.static_name()?.into()));
    Arguments { positional, keywords: keywords.collect(), unpacks: positional < all.len() }
}

impl Lowering<'_> {
    pub(super) fn expression(&mut self, expression: &Js) -> NodeId {
        if !self.out.descend() {
            return UNKNOWN;
        }
        let node = self.unnested(expression.get_inner_expression());
        self.out.depth -= 1;
        node
    }

    fn unnested(&mut self, expression: &Js) -> NodeId {
        if let Some(member) = expression.as_member_expression() {
            return self.member(member);
        }
        match expression {
            Js::Identifier(identifier) if identifier.name == "exports" => self.exports,
            Js::Identifier(identifier) => {
                if identifier.name == "arguments"
                    && let Some(signature) = &mut self.out.current().signature
                {
                    signature.rest.get_or_insert_with(|| "arguments".into());
                }
                self.out.name(&identifier.name, identifier.span.start as usize)
            }
            Js::ThisExpression(_) => self.this,
            Js::CallExpression(call) => self.call(&call.callee, &call.arguments, call.span),
            Js::NewExpression(new) => {
                let (callee, _) = self.invoke(&new.callee, &new.arguments, new.span);
                self.out.node(Expression::InstanceOf(callee))
            }
            Js::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call(&call.callee, &call.arguments, call.span),
                ChainElement::TSNonNullExpression(inner) => self.expression(&inner.expression),
                other => other.as_member_expression().map_or(UNKNOWN, |member| self.member(member)),
            },
            Js::ImportExpression(import) => match &import.source {
                Js::StringLiteral(specifier) => self.import(&specifier.value, import.span),
                _ => UNKNOWN,
            },
            Js::AwaitExpression(awaited) => self.expression(&awaited.argument),
            Js::AssignmentExpression(assignment) => self.assignment(assignment),
            Js::FunctionExpression(function) => self.function(function, None),
            Js::ArrowFunctionExpression(arrow) => self.arrow(arrow),
            Js::ClassExpression(class) => self.class(class),
            Js::ObjectExpression(object) => self.object(object),
            Js::LogicalExpression(choice) => self.either(&choice.left, &choice.right),
            Js::ConditionalExpression(choice) => {
                self.expression(&choice.test);
                self.either(&choice.consequent, &choice.alternate)
            }
            Js::StringLiteral(literal) => {
                self.out.learn_word(&literal.value);
                FOREIGN
            }
            _ => {
                walk::walk_expression(self, expression);
                if matches!(expression, Js::SequenceExpression(_) | Js::Super(_)) { UNKNOWN } else { FOREIGN }
            }
        }
    }

    fn either(&mut self, one: &Js, other: &Js) -> NodeId {
        let choices = vec![self.expression(one), self.expression(other)];
        self.out.node(Expression::Either(choices))
    }

    pub(super) fn member(&mut self, member: &MemberExpression) -> NodeId {
        if member.is_specific_member_access("module", "exports") {
            return self.exports;
        }
        let owner = self.expression(member.object());
        match (member.static_property_name(), member) {
            (Some("prototype"), _) => self.out.node(Expression::InstanceOf(owner)),
            (Some(name), _) => {
                self.out.learn_word(name);
                self.out.member(owner, name, member.span().end as usize - 1)
            }
            (None, MemberExpression::ComputedMemberExpression(computed)) => {
                self.expression(&computed.expression);
                UNKNOWN
            }
            (None, _) => UNKNOWN,
        }
    }

    /// Lowers a call, and returns its callee and its arguments.
    fn invoke(&mut self, callee: &Js, all: &[Argument], span: Span) -> (NodeId, Vec<NodeId>) {
        let node = self.expression(callee);
        let mut lower = |argument: &Argument| match argument.as_expression() {
            Some(value) => self.expression(value),
            None => {
                self.visit_argument(argument);
                UNKNOWN
            }
        };
        let values = all.iter().map(&mut lower).collect();
        self.out.node_at(Expression::Call { callee: node, arguments: arguments(all) }, span.start as usize);
        (node, values)
    }

    fn call(&mut self, callee: &Js, all: &[Argument], span: Span) -> NodeId {
        let (receiver, name) = match (callee.get_identifier_reference(), callee.as_member_expression()) {
            (Some(function), _) => ("", function.name.as_str()),
            (_, Some(member)) => (
                member.object().get_identifier_reference().map_or("?", |receiver| receiver.name.as_str()),
                member.static_property_name().unwrap_or_default(),
            ),
            _ => ("?", ""),
        };
        let outer = self.out.guarded;
        self.out.guarded |=
            matches!((receiver, name), ("describe" | "it" | "test", "skip" | "todo") | ("", "xdescribe" | "xit"));
        let (_, values) = self.invoke(callee, all, span);
        self.out.guarded = outer;
        let call = self.out.program.nodes.len() - 1;
        let text = |index: usize| match all.get(index) {
            Some(Argument::StringLiteral(literal)) => Some(literal.value.as_str()),
            _ => None,
        };
        match (receiver, name, values.as_slice(), text(0), text(1)) {
            ("", "require", _, Some(specifier), _) | ("jest", "requireActual", _, Some(specifier), _) => {
                self.import(specifier, span)
            }
            ("Object", "freeze" | "seal" | "create", [object, ..], ..) => *object,
            ("Object", "assign" | "setPrototypeOf" | "defineProperties", [target, sources @ ..], ..)
            | ("" | "util", "inherits", [target, sources @ ..], ..) => {
                sources.iter().for_each(|source| self.out.store(*target, ALL_MEMBERS, *source));
                *target
            }
            ("Object", "defineProperty", [target, ..], _, Some(name)) => {
                self.out.store(*target, name, UNKNOWN);
                *target
            }
            ("jest" | "vi", "spyOn", [target, ..], _, Some(name))
            | ("sinon" | "sandbox", "stub" | "spy", [target, ..], _, Some(name)) => {
                self.out.member(*target, name, span.start as usize);
                FOREIGN
            }
            _ => call,
        }
    }

    fn assignment(&mut self, assignment: &ast::AssignmentExpression) -> NodeId {
        let Some(member) = assignment.left.as_member_expression() else {
            let value = self.expression(&assignment.right);
            match &assignment.left {
                ast::AssignmentTarget::AssignmentTargetIdentifier(variable) => self.reassign(&variable.name, value),
                pattern => self.visit_assignment_target(pattern),
            }
            return value;
        };
        if member.is_specific_member_access("module", "exports") {
            let value = self.expression(&assignment.right);
            let module = self.out.this_file().scope;
            self.out.program.scopes[module].results.push(value);
            return value;
        }
        let owner = self.expression(member.object());
        let on_prototype = matches!(self.out.program.nodes[owner].expression, Expression::InstanceOf(_));
        let value = match assignment.right.get_inner_expression() {
            Js::FunctionExpression(method) if on_prototype => self.function(method, Some(owner)),
            value => self.expression(value),
        };
        match member.static_property_name() {
            Some("prototype") => self.out.store(owner, ALL_MEMBERS, value),
            Some(name) => {
                self.out.assigned_member(owner, name, member.span().start as usize);
                self.out.store(owner, name, value);
            }
            None => self.out.store(owner, ALL_MEMBERS, UNKNOWN),
        }
        value
    }

    /// Assigns to a variable in the scope that declared it, as `beforeEach` does.
    fn reassign(&mut self, name: &str, value: NodeId) {
        let scopes = &self.out.program.scopes;
        let mut outward = std::iter::successors(Some(self.out.scope), |scope| scopes[*scope].parent);
        let declaring = outward.find(|scope| scopes[*scope].names.contains_key(name)).unwrap_or(self.out.scope);
        self.out.bind_in(declaring, name, value, self.out.conditional || declaring != self.out.scope);
    }
}
