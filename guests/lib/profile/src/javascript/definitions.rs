use oxc_ast::ast::{self, ClassElement, Expression as Js, MethodDefinitionKind, ObjectPropertyKind, PropertyKind};
use oxc_ast_visit::Visit;

use super::Lowering;
use crate::Language;
use crate::program::{Expression, NodeId, ScopeId, ScopeKind, UNKNOWN};
use crate::signature::{Parameter, Passing, Signature};

pub fn signature(parameters: &ast::FormalParameters) -> Signature {
    let name =
        |pattern: &ast::BindingPattern| pattern.get_identifier_name().map_or("{...}".into(), |it| it.to_string());
    let parameter = |item: &ast::FormalParameter| Parameter {
        name: name(&item.pattern),
        passing: Passing::Position,
        optional: item.optional || item.initializer.is_some(),
    };
    Signature {
        parameters: parameters.items.iter().map(parameter).collect(),
        rest: parameters.rest.as_ref().map(|rest| name(&rest.rest.argument)),
        ..Signature::empty(Language::JavaScript)
    }
}

impl Lowering<'_> {
    /// Without a receiver, `this` is what `new` would make of the function.
    pub(super) fn function(&mut self, function: &ast::Function, receiver: Option<NodeId>) -> NodeId {
        let scope = self.out.new_scope(ScopeKind::Function, function.id.as_ref().map_or("", |id| id.name.as_str()));
        let receiver = receiver.unwrap_or_else(|| self.out.instance(scope));
        self.within(scope, receiver, |this| {
            this.header(&function.params, function.return_type.as_deref());
            function.body.iter().for_each(|body| this.visit_function_body(body));
        });
        self.out.node(Expression::Definition(scope))
    }

    pub(super) fn arrow(&mut self, arrow: &ast::ArrowFunctionExpression) -> NodeId {
        let scope = self.out.new_scope(ScopeKind::Function, "");
        self.within(scope, self.this, |this| {
            this.header(&arrow.params, arrow.return_type.as_deref());
            match arrow.body.as_expression() {
                Some(result) => {
                    let result = this.expression(result);
                    this.out.current().results.push(result);
                }
                None => this.visit_arrow_function_body(&arrow.body),
            }
        });
        self.out.node(Expression::Definition(scope))
    }

    fn header(&mut self, parameters: &ast::FormalParameters, result: Option<&ast::TSTypeAnnotation>) {
        self.out.current().signature = Some(signature(parameters));
        let declared = self.annotation(result);
        self.out.current().results.extend(declared);
        for parameter in &parameters.items {
            parameter.initializer.iter().for_each(|default| self.visit_expression(default));
            let value = self.annotation(parameter.type_annotation.as_deref()).unwrap_or(UNKNOWN);
            self.bind_pattern(&parameter.pattern, value);
            if let Some(field) = parameter.pattern.get_identifier_name()
                && (parameter.accessibility.is_some() || parameter.readonly)
            {
                self.out.store(self.this, &field, value);
            }
        }
        parameters.rest.iter().for_each(|rest| self.bind_pattern(&rest.rest.argument, UNKNOWN));
    }

    /// A value of the annotated type, where that is a plain name.
    pub(super) fn annotation(&mut self, annotation: Option<&ast::TSTypeAnnotation>) -> Option<NodeId> {
        let ast::TSType::TSTypeReference(reference) = &annotation?.type_annotation else { return None };
        let ast::TSTypeName::IdentifierReference(name) = &reference.type_name else { return None };
        let class = self.out.name(&name.name, name.span.start as usize);
        Some(self.out.node(Expression::InstanceOf(class)))
    }

    pub(super) fn class(&mut self, class: &ast::Class) -> NodeId {
        let base = class.heritage.as_ref().map(|base| self.expression(&base.expression));
        let scope = self.out.new_scope(ScopeKind::Class, class.id.as_ref().map_or("", |id| id.name.as_str()));
        let instance = self.out.instance(scope);
        self.within(scope, instance, |this| {
            this.out.current().inherits.extend(base);
            for element in &class.body.body {
                match element {
                    ClassElement::MethodDefinition(method) => {
                        let value = this.function(&method.value, Some(instance));
                        this.define(scope, &method.key, value, method.kind == MethodDefinitionKind::Get);
                    }
                    ClassElement::PropertyDefinition(field) => {
                        let value = field.value.as_ref().map(|value| this.expression(value));
                        let value = value.or_else(|| this.annotation(field.type_annotation.as_deref()));
                        this.define(scope, &field.key, value.unwrap_or(UNKNOWN), false);
                    }
                    ClassElement::AccessorProperty(field) => this.define(scope, &field.key, UNKNOWN, false),
                    other => this.visit_class_element(other),
                }
            }
        });
        self.out.node(Expression::Definition(scope))
    }

    pub(super) fn object(&mut self, object: &ast::ObjectExpression) -> NodeId {
        let scope = self.out.new_scope(ScopeKind::Object, "");
        let itself = self.out.node(Expression::Definition(scope));
        for property in &object.properties {
            match property {
                ObjectPropertyKind::ObjectProperty(property) => {
                    let value = match &property.value {
                        Js::FunctionExpression(method) => self.function(method, Some(itself)),
                        value => self.expression(value),
                    };
                    self.define(scope, &property.key, value, property.kind == PropertyKind::Get);
                }
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let source = self.expression(&spread.argument);
                    self.out.program.scopes[scope].inherits.push(source);
                }
            }
        }
        itself
    }

    fn define(&mut self, definer: ScopeId, key: &ast::PropertyKey, value: NodeId, getter: bool) {
        if let (true, Expression::Definition(function)) = (getter, &self.out.program.nodes[value].expression) {
            let function = *function;
            self.out.program.scopes[function].is_property = true;
        }
        match key.static_name() {
            Some(name) => self.out.bind_in(definer, &name, value, false),
            None => self.visit_property_key(key),
        }
    }
}
