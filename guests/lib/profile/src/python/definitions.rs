use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Expr, Stmt};

use super::{Lowering, last_name, string};
use crate::Language;
use crate::program::{Expression, NodeId, ScopeId, ScopeKind, SourceRole, Test, UNKNOWN};
use crate::signature::{Parameter, Passing, Signature};

pub fn signature(parameters: &ast::Parameters) -> Signature {
    let groups = [
        (&parameters.posonlyargs, Passing::Position),
        (&parameters.args, Passing::Either),
        (&parameters.kwonlyargs, Passing::Keyword),
    ];
    let listed = groups.into_iter().flat_map(|(group, passing)| {
        group.iter().map(move |each| Parameter {
            name: each.parameter.name.to_string(),
            passing,
            optional: each.default.is_some(),
        })
    });
    Signature {
        language: Language::Python,
        parameters: listed.collect(),
        rest: parameters.vararg.as_ref().map(|rest| rest.name.to_string()),
        keyword_rest: parameters.kwarg.as_ref().map(|rest| rest.name.to_string()),
    }
}

impl Lowering<'_> {
    pub(super) fn function(&mut self, function: &ast::StmtFunctionDef) {
        let first_node = self.out.program.nodes.len();
        function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        let decorator = |names: &[&str]| {
            let all = function.decorator_list.iter().map(|decorator| &decorator.expression);
            all.into_iter().find(|decorator| names.contains(&last_name(decorator)))
        };
        let class = (self.out.current().kind == ScopeKind::Class).then_some(self.out.scope);
        let on_class = decorator(&["classmethod"]).is_some() || function.name.as_str() == "__new__";
        let receiver = class.filter(|_| decorator(&["staticmethod"]).is_none()).map(|class| match on_class {
            true => self.out.node(Expression::Definition(class)),
            false => self.out.instance(class),
        });
        let fixture = decorator(&["fixture", "yield_fixture"]).map(|decorator| {
            let renamed = decorator.as_call_expr().and_then(|call| string(&call.arguments.find_keyword("name")?.value));
            renamed.unwrap_or(&function.name).to_owned()
        });
        let is_test = self.out.this_file().role == SourceRole::Test && function.name.starts_with("test");
        let takes_fixture = |name: &str| (is_test || fixture.is_some()) && !is_parametrized(function, name);
        let scope = self.parameters(&function.name, &function.parameters, receiver, takes_fixture);
        let declared = function.returns.as_ref().map(|annotation| self.annotation(annotation));

        self.within(scope, |this| {
            this.class = class.or(this.class);
            this.yields_result = fixture.is_some() || decorator(&["contextmanager", "asynccontextmanager"]).is_some();
            let details = this.out.current();
            details.is_property = decorator(&["property", "cached_property", "abstractproperty"]).is_some();
            details.takes_self = receiver.is_some() && !on_class;
            details.fixture = fixture;
            details.results.extend(declared);
            this.visit_body(&function.body);
        });
        let is_nested = self.out.current().kind == ScopeKind::Function;
        if is_test && !is_nested && self.out.program.scopes[scope].fixture.is_none() {
            let nodes = first_node..self.out.program.nodes.len();
            self.out.program.tests.push(Test { name: function.name.to_string(), file: self.out.file, nodes });
        }
        if decorator(&["setter", "deleter"]).is_none() {
            let definition = self.out.node(Expression::Definition(scope));
            self.out.bind(&function.name, definition);
        }
    }

    pub(super) fn lambda(&mut self, lambda: &ast::ExprLambda) -> NodeId {
        let none = ast::Parameters::default();
        let scope = self.parameters("", lambda.parameters.as_deref().unwrap_or(&none), None, |_| false);
        self.within(scope, |this| {
            let result = this.expression(&lambda.body);
            this.out.current().results.push(result);
        });
        self.out.node(Expression::Definition(scope))
    }

    /// A function's scope, with its parameters bound.
    fn parameters(
        &mut self,
        name: &str,
        parameters: &ast::Parameters,
        receiver: Option<NodeId>,
        takes_fixture: impl Fn(&str) -> bool,
    ) -> ScopeId {
        let scope = self.out.new_scope(ScopeKind::Function, name);
        let mut signature = signature(parameters);
        let receiver = receiver.filter(|_| !parameters.posonlyargs.is_empty() || !parameters.args.is_empty());
        if receiver.is_some() {
            signature.parameters.remove(0);
        }
        self.out.program.scopes[scope].signature = Some(signature);
        for (index, parameter) in parameters.iter().enumerate() {
            let name = parameter.name().as_str();
            parameter.default().inspect(|default| self.visit_expr(default));
            let declared = parameter.annotation().filter(|_| !parameter.is_variadic());
            let declared = declared.map(|annotation| self.annotation(annotation));
            let value = match receiver {
                Some(receiver) if index == 0 => receiver,
                _ if takes_fixture(name) => {
                    let fixture = self.out.node(Expression::Fixture { scope, name: name.to_owned() });
                    self.out.node(Expression::Either(declared.into_iter().chain([fixture]).collect()))
                }
                _ => declared.unwrap_or(UNKNOWN),
            };
            self.out.learn_word(name);
            self.out.bind_in(scope, name, value, false);
        }
        scope
    }

    pub(super) fn class(&mut self, class: &ast::StmtClassDef) {
        class.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        class.keywords().iter().for_each(|keyword| self.visit_expr(&keyword.value));
        let bases = class.bases().iter().map(|base| base.as_subscript_expr().map_or(base, |generic| &generic.value));
        let bases = bases.filter(|base| !matches!(last_name(base), "object" | "ABC" | "Generic" | "Protocol"));
        let bases = bases.map(|base| self.expression(base)).collect();
        let scope = self.out.new_scope(ScopeKind::Class, &class.name);
        self.within(scope, |this| {
            this.out.current().inherits = bases;
            this.out.current().signature = generated_constructor(class);
            this.visit_body(&class.body);
            let fields: Vec<String> = this.out.current().names.keys().cloned().collect();
            fields.iter().for_each(|field| this.out.learn_word(field.trim_start_matches('_')));
        });
        let definition = self.out.node(Expression::Definition(scope));
        self.out.bind(&class.name, definition);
    }
}

fn is_parametrized(function: &ast::StmtFunctionDef, name: &str) -> bool {
    let calls = function.decorator_list.iter().filter_map(|decorator| decorator.expression.as_call_expr());
    let mut lists =
        calls.filter(|call| last_name(&call.func) == "parametrize").filter_map(|c| c.arguments.args.first());
    let lists_it = |names: &Expr| string(names).is_some_and(|names| names.split(',').any(|each| each.trim() == name));
    lists.any(|list| match list {
        Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => elts.iter().any(lists_it),
        _ => lists_it(list),
    })
}

/// The constructor that dataclasses, attrs and `NamedTuple` make from a class's own annotated fields.
fn generated_constructor(class: &ast::StmtClassDef) -> Option<Signature> {
    let decorated = |names: &[&str]| class.decorator_list.iter().any(|it| names.contains(&last_name(&it.expression)));
    let attrs = decorated(&["s", "attrs", "define", "frozen", "mutable"]);
    if !attrs && !decorated(&["dataclass"]) && !class.bases().iter().any(|base| last_name(base) == "NamedTuple") {
        return None;
    }
    let field = |statement: &Stmt| {
        let field = statement.as_ann_assign_stmt()?;
        let name = field.target.as_name_expr()?.id.as_str();
        let kind = field.annotation.as_subscript_expr().map_or("", |generic| last_name(&generic.value));
        let option = |name: &str| field.value.as_ref()?.as_call_expr()?.arguments.find_keyword(name);
        (kind != "ClassVar" && option("init").is_none()).then(|| Parameter {
            name: if attrs { name.trim_start_matches('_') } else { name }.to_owned(),
            passing: if option("kw_only").is_some() { Passing::Keyword } else { Passing::Either },
            optional: field.value.is_some(),
        })
    };
    let mut parameters: Vec<Parameter> = class.body.iter().filter_map(field).collect();
    parameters.sort_by_key(|parameter| parameter.passing == Passing::Keyword);
    (!parameters.is_empty()).then(|| Signature { parameters, ..Signature::empty(Language::Python) })
}
