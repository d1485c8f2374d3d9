//! Calls of the suite's own functions, methods and classes.

use programgen_pytest::ast::{Expr, ExprAttribute, ExprCall};
use programgen_pytest::{Item, Ranged, TextRange};

use super::{FunctionRole, Walk};
use crate::Kind;
use crate::analyzer::{Callable, Object};
use crate::facts::Error;
use crate::value::{Form, Origin, Value};

/// A call whose arguments are evaluated. They lie on the analyzer's stack from `start` on, positional arguments first.
#[derive(Clone, Copy)]
pub(super) struct Call<'s> {
    pub node: &'s ExprCall,
    /// The callee's last name, such as `c` in `a.b.c()`.
    pub name: &'s str,
    pub receiver: Option<Value>,
    /// Whether the callee is imported from outside the suite.
    pub external: bool,
    pub start: usize,
}

impl<'s> Walk<'_, 's> {
    pub(super) fn call_of(&mut self, node: &'s ExprCall) -> Value {
        let (mut name, receiver, callee) = match &*node.func {
            Expr::Attribute(method) => {
                let receiver = self.value(&method.value);
                let callee = self.inherited(method).unwrap_or_else(|| self.member(receiver, method));
                (method.attr.as_str(), Some(receiver), callee)
            }
            other => (other.as_name_expr().map_or("", |name| name.id.as_str()), None, self.value(other)),
        };
        let is_external = |value| matches!(self.analyzer.object(value), Some(Object::External(_)));
        let external = is_external(callee) || receiver.is_some_and(is_external);
        if let Some(Object::External(imported)) = self.analyzer.object(callee) {
            name = imported;
        }
        let is_own = !external && matches!(callee.form, Form::Object(_));
        if !is_own && name.starts_with("assert") && self.unittest_assertion(name, node).is_some() {
            return Value::UNKNOWN;
        }

        let start = self.analyzer.arguments.len();
        for argument in node.arguments.args.iter().chain(node.arguments.keywords.iter().map(|keyword| &keyword.value)) {
            let value = self.value(argument);
            self.analyzer.arguments.push(value);
        }
        let call = Call { node, name, receiver, external, start };
        let known = if is_own { self.own_call(callee, call) } else { self.library_call(call) };
        let result = known.or_else(|| self.method_by_name(call)).unwrap_or_else(|| self.unknown_call(callee, call));
        self.analyzer.arguments.truncate(start);
        result
    }

    pub(super) fn arguments(&self, call: Call) -> &[Value] {
        self.analyzer.arguments.get(call.start..).unwrap_or_default()
    }

    pub(super) fn positional(&self, call: Call, index: usize) -> Option<Value> {
        self.arguments(call).get(index).copied().filter(|_| index < call.node.arguments.args.len())
    }

    pub(super) fn keyword(&self, call: Call, name: &str) -> Option<Value> {
        let arguments = &call.node.arguments;
        let index = arguments.keywords.iter().position(|keyword| keyword.arg.as_deref() == Some(name))?;
        self.arguments(call).get(arguments.args.len() + index).copied()
    }

    /// The receiver and all arguments, as one value.
    pub(super) fn inputs(&self, call: Call) -> Value {
        let first = call.receiver.filter(|_| !call.external).unwrap_or(Value::literal(Form::Unknown));
        self.arguments(call).iter().fold(first.shaped(Form::Unknown), |all, argument| all.with(*argument))
    }

    fn own_call(&mut self, callee: Value, call: Call<'s>) -> Option<Value> {
        match *self.analyzer.object(callee)? {
            Object::Callable(callable) => Some(self.invoke(callee, callable, call)),
            Object::Class(class) => {
                let instance = self.analyzer.intern(Object::Instance(class));
                let (initialiser, _) = self.analyzer.member(instance, "__init__");
                self.own_call(initialiser, call);
                Some(self.inputs(call).derived().at_least(Origin::Unknown).shaped(instance.form))
            }
            Object::Instance(_) => {
                let (method, _) = self.analyzer.member(callee, "__call__");
                let &Object::Callable(callable) = self.analyzer.object(method)? else { return None };
                Some(self.invoke(method, callable, call))
            }
            _ => None,
        }
    }

    fn invoke(&mut self, callee: Value, callable: Callable<'s>, call: Call<'s>) -> Value {
        let arguments = &call.node.arguments;
        let range = call.node.range();
        let mut key = Vec::with_capacity(8);
        key.push(Value::new(callee.form, Origin::Unknown));
        if let Some(parameters) = callable.code.parameters() {
            let by_position = arguments.args.iter().take_while(|argument| !argument.is_starred_expr()).count();
            let starred = by_position < arguments.args.len();
            let spread = arguments.keywords.iter().any(|keyword| keyword.arg.is_none());
            let positionals = parameters.posonlyargs.len() + parameters.args.len();
            let receivers = usize::from(callable.receiver.is_some());
            for (index, parameter) in parameters.iter_non_variadic_params().enumerate() {
                let passed = match index.checked_sub(receivers) {
                    None => callable.receiver,
                    Some(position) if index < positionals && position < by_position && !callable.partial => {
                        self.positional(call, position)
                    }
                    Some(_) => self.keyword(call, parameter.name()),
                };
                let may_be_passed = spread || callable.partial || starred && index < positionals;
                key.push(match (passed, parameter.default()) {
                    (Some(value), Some(Expr::NoneLiteral(_))) if value.form == Form::Unknown => {
                        value.shaped(Form::Present)
                    }
                    (Some(value), _) => value,
                    (None, Some(default)) if default.is_literal_expr() && !may_be_passed => self.value(default),
                    (None, _) => Value::UNKNOWN,
                });
            }
            // A wrapper may hand `check=True` on to `subprocess.run`.
            if parameters.kwarg.is_some() && !parameters.includes("check") {
                self.checked_exit(call);
            }
        }
        let before = self.effects.assertions.len();
        let summary = self.analyzer.summarise(callable, key, FunctionRole::Helper);
        let result = self.absorb(summary, range);
        if self.effects.assertions.len() == before {
            self.escape_arguments(call);
        }
        let seen = call.receiver.map_or(Origin::Literal, |receiver| receiver.origin);
        if seen == Origin::Program { result.at_least(seen) } else { result }
    }

    /// `super().method`
    fn inherited(&mut self, method: &'s ExprAttribute) -> Option<Value> {
        method.value.as_call_expr()?.func.as_name_expr().filter(|name| name.id == "super")?;
        let receiver = self.local("self")?;
        let current = self.function?;
        let &Object::Instance(class) = self.analyzer.object(receiver)? else { return None };
        let mut lineage = self.analyzer.suite.lineage(class).into_iter();
        lineage.find(|class| class.methods().any(|own| std::ptr::eq(own.node, current.node)))?;
        let found = lineage.flat_map(|class| class.methods()).find(|found| found.name() == method.attr.as_str())?;
        Some(self.analyzer.value_of(Some(Item::Function(found)), Some(receiver)).0)
    }

    /// Calls a method on a receiver of unknown class, if a class of the suite has a method of that name.
    fn method_by_name(&mut self, call: Call<'s>) -> Option<Value> {
        call.receiver.filter(|receiver| matches!(receiver.form, Form::Unknown | Form::Present))?;
        let class = self.analyzer.class_with_method(self.module, call.name)?;
        let instance = self.analyzer.intern(Object::Instance(class));
        let (method, _) = self.analyzer.member(instance, call.name);
        Some(self.own_call(method, call)?.at_least(Origin::Unknown).unsettled())
    }

    fn unknown_call(&mut self, callee: Value, call: Call<'s>) -> Value {
        self.escape_arguments(call);
        let inputs = self.inputs(call).derived().at_least(Origin::Unknown);
        let is_parameter = call.receiver.is_none() && callee.origin == Origin::Fixed && self.local(call.name).is_some();
        if is_parameter || sounds_like_assertion(call.name) {
            self.record(Kind::Opaque.into(), inputs, call.node.range(), Error::Assertion);
        }
        inputs.with(callee.derived())
    }

    pub(super) fn escape_arguments(&mut self, call: Call<'s>) {
        for index in call.start..self.analyzer.arguments.len() {
            if let Some(&argument) = self.analyzer.arguments.get(index) {
                self.escape(argument, call.node.range());
            }
        }
    }

    /// A function that is handed to unknown code is taken to be called.
    #[inline]
    pub(super) fn escape(&mut self, value: Value, range: TextRange) {
        if matches!(value.form, Form::Object(_)) {
            self.call_blindly(value, range);
        }
    }

    fn call_blindly(&mut self, value: Value, range: TextRange) -> Option<Value> {
        let &Object::Callable(callable) = self.analyzer.object(value)? else { return None };
        let key = [Value::new(value.form, Origin::Unknown)].into_iter().chain(callable.receiver).collect();
        let summary = self.analyzer.summarise(callable, key, FunctionRole::Helper);
        Some(self.absorb(summary, range))
    }

    /// A decorator of the suite may wrap the test in assertions.
    pub(super) fn decorator(&mut self, decorator: &'s Expr) {
        let function = decorator.as_call_expr().map_or(decorator, |call| &call.func);
        let mut layer = function.as_name_expr().map(|name| self.analyzer.global(self.module, &name.id).0);
        // A decorator has up to three layers: the factory, the decorator and the wrapper.
        for _ in 0..3 {
            layer = layer.and_then(|function| self.call_blindly(function, decorator.range()));
        }
    }
}

/// Names such as `assert_called_once`, `expect`, `check_format` and pytest's own `fnmatch_lines`.
fn sounds_like_assertion(name: &str) -> bool {
    let name = name.trim_start_matches('_');
    ["assert", "expect", "verify", "validate", "check", "must_", "should_", "test_"].iter().any(|verb| {
        name.strip_prefix(verb).is_some_and(|rest| verb.ends_with('_') || !rest.starts_with(char::is_lowercase))
    }) || name.ends_with("match_lines")
        || name.ends_with("match_line")
}
