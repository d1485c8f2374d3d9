//! The tests that pytest would find in a module, when there is no catalog to name them.

use programgen_sdk::paths;

use crate::definition::last_name;
use crate::scope::Binding;
use crate::{Class, Item, Module, Suite, Test};

/// How deep classes are searched for classes.
const MAX_NESTING: usize = 4;
/// Classes can multiply what they inherit, so the search ends after this many members.
const MAX_MEMBERS: usize = 100_000;

#[derive(Default)]
pub struct Collected<'s> {
    pub tests: Vec<Test<'s>>,
    /// Whether the module may have other tests, which it makes as it runs or takes from outside the suite.
    pub may_have_more: bool,
    members: usize,
}

impl Suite {
    /// Follows pytest's default names: `test*` functions, `Test*` classes and unittest's cases.
    pub fn collect<'s>(&'s self, module: &'s Module) -> Collected<'s> {
        let makes_names = module.source.contains("globals()") || module.source.contains("setattr(");
        let mut found =
            Collected { may_have_more: makes_names || !module.scope.stars.is_empty(), ..Collected::default() };
        for (name, binding) in module.scope.iter() {
            if name.starts_with("test") || name.starts_with("Test") || matches!(binding, Binding::Class(_)) {
                self.add(module, &[], name, self.item(module, binding), &mut found);
            }
        }
        found
    }

    fn add<'s>(
        &'s self,
        module: &'s Module,
        outer: &[Class<'s>],
        name: &str,
        item: Item<'s>,
        found: &mut Collected<'s>,
    ) {
        found.members += 1;
        match item {
            _ if found.members > MAX_MEMBERS => found.may_have_more = true,
            Item::Function(function) if name.starts_with("test") && !function.is_decorated("fixture") => {
                found.tests.push(Test { module, classes: outer.to_vec(), function, made_by: None });
            }
            Item::Class(class) if outer.len() < MAX_NESTING => {
                let is_foreign = self.has_foreign_base(class);
                let mut names = Vec::new();
                if name.starts_with("Test") || is_foreign || self.is_test_case(class) {
                    names.extend(self.lineage(class).iter().flat_map(|it| it.body.scope.iter()).map(|(name, _)| name));
                }
                names.retain(|name| name.starts_with("test") || name.starts_with("Test"));
                names.sort_unstable();
                names.dedup();
                found.may_have_more |= is_foreign && name.contains("Test");
                let classes = [outer, &[class]].concat();
                for (name, member) in names.into_iter().filter_map(|name| Some((name, self.member(item, name)?))) {
                    self.add(module, &classes, name, member, found);
                }
            }
            Item::Value(value, _) => found.may_have_more |= name.starts_with("test") && value.is_call_expr(),
            Item::External(_) => found.may_have_more |= name != "TestCase",
            _ => {}
        }
    }

    pub fn is_test_case(&self, class: Class) -> bool {
        self.lineage(class).iter().flat_map(Class::bases).any(|base| last_name(base).ends_with("TestCase"))
    }

    /// The files beside a module that it imports whenever it runs.
    pub fn imported_beside(&self, module: &Module) -> Vec<&str> {
        let stems = module.scope.imports.iter().filter(|import| import.level <= 1).flat_map(|import| {
            let stem = paths::join(paths::parent(&module.path), &import.module.replace('.', "/"));
            [paths::join(&stem, "__init__"), stem]
        });
        stems.filter_map(|stem| Some(self.stems.get(&stem)?.as_ref()?.path.as_str())).collect()
    }
}
