use gosyn::ast::{self, Declaration, Expression as Go};

use super::Lowering;
use crate::program::{Expression, FOREIGN, NodeId, ScopeId, ScopeKind, SourceRole, UNKNOWN};
use crate::signature::{Parameter, Signature};
use crate::{ComponentKind, Language};

pub fn signature(parameters: &ast::FieldList) -> Signature {
    let mut signature = Signature::empty(Language::Go);
    for field in &parameters.list {
        let names = match field.name.as_slice() {
            [] => vec![type_name(&field.typ).map_or("_", |name| &name.name)],
            names => names.iter().map(|name| name.name.as_str()).collect(),
        };
        match field.typ {
            Go::Ellipsis(_) => signature.rest = Some(names.concat()),
            _ => signature.parameters.extend(names.into_iter().map(Parameter::required)),
        }
    }
    signature
}

/// `T`, for `T`, `*T`, `pkg.T` and `T[K]`.
fn type_name(mut typ: &Go) -> Option<&ast::Ident> {
    loop {
        typ = match typ {
            Go::Ident(name) | Go::Selector(ast::Selector { sel: name, .. }) => return Some(name),
            Go::TypePointer(pointer) => &pointer.typ,
            Go::Paren(inner) => &inner.expr,
            Go::Index(ast::Index { left, .. }) | Go::IndexList(ast::IndexList { left, .. }) => left,
            _ => return None,
        }
    }
}

impl Lowering<'_> {
    pub(super) fn declaration(&mut self, declaration: &Declaration) {
        let package = self.package;
        match declaration {
            Declaration::Function(function) => self.function(function),
            Declaration::Type(types) => types.specs.iter().for_each(|it| self.named_type(package, it)),
            Declaration::Const(constants) => self.constants(package, &constants.specs),
            Declaration::Variable(variables) => {
                variables.specs.iter().for_each(|it| self.variables(package, &it.name, it.typ.as_ref(), &it.values));
            }
        }
    }

    fn function(&mut self, function: &ast::FuncDecl) {
        let receiver = function.recv.as_ref().and_then(|receiver| receiver.list.first());
        let scope = self.in_block(|this| {
            function.recv.iter().for_each(|receiver| this.parameters(receiver));
            this.function_value(&function.typ, function.body.as_ref())
        });
        self.out.program.scopes[scope].takes_self = receiver.is_some();
        let definition = self.out.node(Expression::Definition(scope));
        match receiver.and_then(|receiver| type_name(&receiver.typ)) {
            Some(owner) => {
                let owner = self.out.name(&owner.name, owner.pos);
                self.out.store(owner, &function.name.name, definition);
            }
            None => self.out.bind_in(self.package, &function.name.name, definition, false),
        }
    }

    pub(super) fn function_value(&mut self, typ: &ast::FuncType, body: Option<&ast::BlockStmt>) -> ScopeId {
        let scope = self.out.new_scope(ScopeKind::Function, "");
        self.in_block(|this| {
            this.type_parameters(&typ.typ_params);
            let mut results = Vec::new();
            for field in &typ.result.list {
                results.extend(std::iter::repeat_n(this.value_of(&field.typ), field.name.len().max(1)));
            }
            if results.len() > 1 {
                results = vec![this.out.node(Expression::Holder(results))];
            }
            this.out.program.scopes[scope].results = results;
            this.out.program.scopes[scope].signature = Some(signature(&typ.params));
            if this.out.this_file().role == SourceRole::Test {
                this.parameters(&typ.params);
                this.parameters(&typ.result);
                body.inspect(|body| this.statements(&body.list));
            }
        });
        scope
    }

    fn parameters(&mut self, fields: &ast::FieldList) {
        // All the types come first, since a parameter may have the name of a type.
        let values: Vec<NodeId> = fields.list.iter().map(|field| self.value_of(&field.typ)).collect();
        for (field, value) in fields.list.iter().zip(values) {
            field.name.iter().for_each(|name| self.out.bind(&name.name, value));
        }
    }

    fn type_parameters(&mut self, fields: &ast::FieldList) {
        for field in &fields.list {
            field.name.iter().for_each(|name| self.out.bind(&name.name, UNKNOWN));
            self.expression(&field.typ);
        }
    }

    pub(super) fn named_type(&mut self, target: ScopeId, spec: &ast::TypeSpec) {
        let scope = self.out.new_type(&spec.name.name, ComponentKind::Type);
        let definition = self.out.node(Expression::Definition(scope));
        self.out.bind_in(target, &spec.name.name, definition, false);
        self.in_block(|this| {
            this.type_parameters(&spec.params);
            this.members(scope, &spec.typ);
        });
    }

    fn members(&mut self, scope: ScopeId, typ: &Go) {
        let fields = match typ {
            Go::TypeStruct(structure) => &structure.fields,
            Go::TypeInterface(interface) => &interface.methods.list,
            _ => {
                let underlying = self.value_of(typ);
                return self.out.program.scopes[scope].inherits.push(underlying);
            }
        };
        for field in fields {
            let value = self.value_of(&field.typ);
            let embedded = type_name(&field.typ).filter(|_| field.name.is_empty());
            self.out.program.scopes[scope].inherits.extend(embedded.map(|_| value));
            field.name.iter().chain(embedded).for_each(|name| self.out.bind_in(scope, &name.name, value, false));
        }
    }

    /// A constant with no value repeats the one before it, as after `iota`.
    pub(super) fn constants(&mut self, target: ScopeId, specs: &[ast::ConstSpec]) {
        let mut typ = None;
        for spec in specs {
            if !spec.values.is_empty() {
                typ = spec.typ.as_ref();
            }
            self.variables(target, &spec.name, typ, &spec.values);
        }
    }

    pub(super) fn variables(&mut self, target: ScopeId, names: &[ast::Ident], typ: Option<&Go>, values: &[Go]) {
        let declared = typ.map(|typ| self.value_of(typ));
        for (name, value) in names.iter().zip(self.assigned(names.len(), values)) {
            self.out.bind_in(target, &name.name, declared.unwrap_or(value), false);
        }
    }

    /// A value of a type.
    pub(super) fn value_of(&mut self, typ: &Go) -> NodeId {
        if !self.out.descend() {
            return UNKNOWN;
        }
        let node = match typ {
            Go::TypePointer(ast::PointerType { typ: inner, .. })
            | Go::Paren(ast::ParenExpression { expr: inner, .. })
            | Go::Operation(ast::Operation { x: inner, y: None, .. }) => self.value_of(inner),
            Go::TypeSlice(ast::SliceType { typ: element, .. })
            | Go::Ellipsis(ast::Ellipsis { elt: Some(element), .. }) => self.container(FOREIGN, element),
            Go::TypeArray(array) => {
                self.expression(&array.len);
                self.container(FOREIGN, &array.typ)
            }
            Go::TypeMap(map) => {
                let key = self.value_of(&map.key);
                self.container(key, &map.val)
            }
            Go::TypeChannel(channel) => {
                let element = self.value_of(&channel.typ);
                self.out.node(Expression::Holder(vec![element, element]))
            }
            Go::TypeFunction(function) => {
                let scope = self.function_value(function, None);
                self.out.node(Expression::Definition(scope))
            }
            Go::TypeStruct(_) | Go::TypeInterface(_) => {
                let scope = self.out.new_type("struct", ComponentKind::Type);
                self.members(scope, typ);
                self.out.instance(scope)
            }
            _ => {
                let definition = self.instantiated(typ);
                self.out.node(Expression::InstanceOf(definition))
            }
        };
        self.out.depth -= 1;
        node
    }

    fn container(&mut self, key: NodeId, element: &Go) -> NodeId {
        let element = self.value_of(element);
        self.out.node(Expression::Holder(vec![key, element]))
    }
}
