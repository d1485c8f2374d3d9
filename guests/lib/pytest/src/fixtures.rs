//! Fixtures and parametrisation: where a test's arguments come from.

use ruff_python_ast::{Expr, ExprCall, StmtFunctionDef};

use crate::definition::last_name;
use crate::scope::{Binding, Scope};
use crate::{Class, Function, Item, Module, Suite, Test};

#[derive(Clone, Copy)]
pub struct Fixture<'s> {
    /// The name by which a test asks for the fixture.
    pub name: &'s str,
    pub function: Function<'s>,
    pub autouse: bool,
}

impl<'s> Fixture<'s> {
    fn of(function: Function<'s>) -> Option<Self> {
        let arguments = decorator(function.node)?.as_call_expr().map(|call| &call.arguments);
        let keyword = |name| Some(&arguments?.find_keyword(name)?.value);
        let name = keyword("name").and_then(string).unwrap_or(function.name());
        let autouse = keyword("autouse").and_then(Expr::as_boolean_literal_expr).is_some_and(|flag| flag.value);
        Some(Self { name, function, autouse })
    }
}

pub(crate) fn decorator(function: &StmtFunctionDef) -> Option<&Expr> {
    let mut decorators = function.decorator_list.iter().map(|decorator| &decorator.expression);
    decorators.find(|decorator| matches!(last_name(decorator), "fixture" | "yield_fixture"))
}

impl Suite {
    /// Every fixture that the tests of a module, inside these classes, can ask for. If names repeat, the nearest
    /// fixture comes first.
    pub fn fixtures<'s>(&'s self, module: &'s Module, classes: &[Class<'s>]) -> Vec<Fixture<'s>> {
        let lineages = classes.iter().rev().flat_map(|class| self.lineage(*class));
        let mut fixtures: Vec<_> = lineages.flat_map(|class| defined(class.module, &class.body.scope)).collect();
        for module in std::iter::once(module).chain(self.conftests(module)) {
            fixtures.extend(defined(module, &module.scope));
            for (_, binding) in module.scope.iter() {
                if matches!(binding, Binding::Import(_, Some(_)))
                    && let Item::Function(function) = self.item(module, binding)
                {
                    fixtures.extend(Fixture::of(function));
                }
            }
            for source in self.star_sources(module).chain(self.plugins(module)) {
                fixtures.extend(defined(source, &source.scope));
            }
        }
        fixtures
    }

    fn plugins<'s>(&'s self, module: &'s Module) -> impl Iterator<Item = &'s Module> {
        let names = match module.scope.get("pytest_plugins") {
            Some(Binding::Value(value, _)) => elements(value),
            _ => &[],
        };
        names.iter().filter_map(|name| self.contents(self.locate(module, 0, string(name)?)?))
    }
}

impl<'s> Test<'s> {
    /// The arguments that `parametrize` marks supply.
    pub fn parametrised(&self) -> impl Iterator<Item = &'s str> {
        let direct = self.marks("parametrize").filter(|mark| mark.arguments.find_keyword("indirect").is_none());
        let names = direct.filter_map(|mark| mark.arguments.find_argument_value("argnames", 0));
        names.flat_map(elements).filter_map(string).flat_map(|names| names.split(',')).map(str::trim)
    }

    /// The fixtures that `usefixtures` marks ask for.
    pub fn used_fixtures(&self) -> impl Iterator<Item = &'s str> {
        self.marks("usefixtures").flat_map(|mark| &mark.arguments.args).filter_map(string)
    }

    fn marks(&self, name: &'static str) -> impl Iterator<Item = &'s ExprCall> {
        let of_module = match self.module.scope.get("pytestmark") {
            Some(Binding::Value(value, _)) => elements(value),
            _ => &[],
        };
        let marks = self.function.decorators().chain(self.classes.iter().flat_map(Class::decorators)).chain(of_module);
        marks.filter(move |mark| last_name(mark) == name).filter_map(Expr::as_call_expr)
    }
}

fn defined<'s>(module: &'s Module, scope: &'s Scope) -> impl Iterator<Item = Fixture<'s>> {
    scope.fixtures.iter().filter_map(move |index| match scope.at(*index)? {
        Binding::Function(node) => Fixture::of(Function { module, node }),
        _ => None,
    })
}

fn string(expression: &Expr) -> Option<&str> {
    Some(expression.as_string_literal_expr()?.value.to_str())
}

/// The items of a list or tuple; anything else stands for itself.
fn elements(expression: &Expr) -> &[Expr] {
    match expression {
        Expr::List(list) => &list.elts,
        Expr::Tuple(tuple) => &tuple.elts,
        other => std::slice::from_ref(other),
    }
}
