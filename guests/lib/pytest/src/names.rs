//! What a name means: through imports, aliases and base classes.

use std::cell::Cell;

use programgen_sdk::paths;
use ruff_python_ast::Expr;
use ruff_python_ast::name::Name;

use crate::scope::{Binding, Import};
use crate::suite::folders_above;
use crate::{Class, Function, Module, Span, Suite};

/// The most imports, aliases and bases that are followed for one name. The limit ends cycles.
const MAX_STEPS: u32 = 200;

#[derive(Clone, Copy)]
pub enum Item<'s> {
    Function(Function<'s>),
    Class(Class<'s>),
    /// An assigned expression, and the statement that assigns it.
    Value(&'s Expr, Span<'s>),
    /// A module or package of the suite, as its path without `.py`.
    Module(&'s str),
    /// Something imported from outside the suite: its last name.
    External(&'s str),
}

impl Suite {
    /// What a name means at the top of a module.
    pub fn global<'s>(&'s self, module: &'s Module, name: &str) -> Option<Item<'s>> {
        Search::new(self).global(module, name)
    }

    /// A name in a module or class of the suite.
    pub fn member<'s>(&'s self, owner: Item<'s>, name: &str) -> Option<Item<'s>> {
        Search::new(self).member(owner, name)
    }

    /// What `from MODULE import NAME` gives, or `import MODULE` if there is no name. `level` counts leading dots.
    pub fn import<'s>(&'s self, from: &'s Module, level: u32, module: &'s str, name: Option<&'s str>) -> Item<'s> {
        Search::new(self).import(from, level, module, name)
    }

    /// A class and those of its bases that the suite defines, in the order in which Python searches them.
    pub fn lineage<'s>(&'s self, class: Class<'s>) -> Vec<Class<'s>> {
        Search::new(self).lineage(class)
    }

    /// The classes that a module defines, or imports from the suite directly or with their module.
    pub fn visible_classes<'s>(&'s self, module: &'s Module) -> Vec<Class<'s>> {
        let mut modules = vec![module];
        for (_, binding) in module.scope.iter() {
            if let Binding::Import(import, name) = binding {
                modules.extend(match self.import(module, import.level, &import.module, name.as_deref()) {
                    Item::Function(Function { module, .. }) | Item::Class(Class { module, .. }) => Some(module),
                    Item::Module(stem) => self.contents(stem),
                    Item::Value(_, span) => Some(span.module),
                    Item::External(_) => None,
                });
            }
        }
        modules.extend(self.star_sources(module));
        modules.sort_by_key(|other| (other.path != module.path, &other.path));
        modules.dedup_by_key(|module| &module.path);
        let classes = |module: &'s Module| {
            module.scope.iter().filter_map(move |(_, binding)| match binding {
                Binding::Class(body) => Some(Class { module, body }),
                _ => None,
            })
        };
        modules.into_iter().flat_map(classes).collect()
    }

    pub(crate) fn item<'s>(&'s self, module: &'s Module, binding: &'s Binding) -> Item<'s> {
        Search::new(self).item(module, binding)
    }

    /// The modules of the suite that a module imports `*` from.
    pub(crate) fn star_sources<'s>(&'s self, module: &'s Module) -> impl Iterator<Item = &'s Module> {
        let source = |Import { level, module: name }: &Import| self.contents(self.locate(module, *level, name)?);
        module.scope.stars.iter().filter_map(source)
    }

    /// The file behind a module or package.
    pub(crate) fn contents(&self, stem: &str) -> Option<&Module> {
        self.load(stem).or_else(|| self.load(&paths::join(stem, "__init__")))?.ok()
    }

    /// The stem that an import refers to. The folders above the importer are tried first, and then any folder that is
    /// not itself a package.
    pub(crate) fn locate(&self, from: &Module, level: u32, dotted: &str) -> Option<&str> {
        let mut located = from.located.borrow_mut();
        let stem = located.entry((level, Name::new(dotted)));
        let stem = stem.or_insert_with(|| self.search(from, level, dotted).map(str::to_owned)).as_ref()?;
        self.stems.get_key_value(stem).map(|(stem, _)| stem.as_str())
    }

    fn search(&self, from: &Module, level: u32, dotted: &str) -> Option<&str> {
        let relative = dotted.replace('.', "/");
        let known = |stem: &str| self.stems.get_key_value(stem.trim_end_matches('/')).map(|(stem, _)| stem.as_str());
        let mut folders = folders_above(&from.path);
        if let Some(up) = level.checked_sub(1) {
            return known(&paths::join(folders.nth(up as usize)?, &relative));
        }
        let candidates = self.by_name.get(paths::file_name(&relative))?;
        folders.find_map(|folder| known(&paths::join(folder, &relative))).or_else(|| {
            candidates.iter().map(String::as_str).find(|stem| {
                let folder = stem.strip_suffix(&relative).filter(|folder| folder.ends_with('/'));
                folder.is_some_and(|folder| !self.stems.contains_key(&paths::join(folder, "__init__")))
            })
        })
    }
}

struct Search<'s> {
    suite: &'s Suite,
    steps_left: Cell<u32>,
}

impl<'s> Search<'s> {
    fn new(suite: &'s Suite) -> Self {
        Self { suite, steps_left: Cell::new(MAX_STEPS) }
    }

    fn step(&self) -> Option<()> {
        self.steps_left.get().checked_sub(1).map(|left| self.steps_left.set(left))
    }

    fn global(&self, module: &'s Module, name: &str) -> Option<Item<'s>> {
        self.bound_or_starred(module, name, module.scope.get(name))
    }

    fn bound_or_starred(&self, module: &'s Module, name: &str, bound: Option<&'s Binding>) -> Option<Item<'s>> {
        self.step()?;
        match bound {
            Some(binding) => Some(self.item(module, binding)),
            None => self.suite.star_sources(module).find_map(|source| self.global(source, name)),
        }
    }

    fn item(&self, module: &'s Module, binding: &'s Binding) -> Item<'s> {
        match binding {
            Binding::Function(node) => Item::Function(Function { module, node }),
            Binding::Class(body) => Item::Class(Class { module, body }),
            Binding::Import(import, name) => self.import(module, import.level, &import.module, name.as_deref()),
            Binding::Value(value, statement) => {
                self.expression(module, value).unwrap_or(Item::Value(value, module.span(*statement)))
            }
        }
    }

    fn import(&self, from: &'s Module, level: u32, module: &'s str, name: Option<&'s str>) -> Item<'s> {
        let found = self.suite.locate(from, level, module).map(Item::Module);
        match name {
            None => found.unwrap_or(Item::External(module.rsplit('.').next().unwrap_or(module))),
            Some(name) => found.and_then(|found| self.member(found, name)).unwrap_or(Item::External(name)),
        }
    }

    /// An expression that is evaluated as the module is imported.
    fn expression(&self, module: &'s Module, expression: &'s Expr) -> Option<Item<'s>> {
        self.step()?;
        match expression {
            Expr::Name(name) => {
                self.bound_or_starred(module, &name.id, module.scope.get_before(&name.id, name.range.start()))
            }
            Expr::Attribute(attribute) => match self.expression(module, &attribute.value)? {
                Item::External(_) => Some(Item::External(&attribute.attr)),
                owner => self.member(owner, &attribute.attr),
            },
            _ => None,
        }
    }

    fn member(&self, owner: Item<'s>, name: &str) -> Option<Item<'s>> {
        match owner {
            Item::Module(stem) => match self.suite.stems.get_key_value(&paths::join(stem, name)) {
                Some((inner, _)) if self.suite.contents(stem).is_none_or(|package| !defines(package, name)) => {
                    Some(Item::Module(inner))
                }
                _ => self.global(self.suite.contents(stem)?, name),
            },
            Item::Class(class) => {
                let own = |class: Class<'s>| {
                    let binding = class.body.scope.get(name)?;
                    // In a class body, `test_b = test_a` names a sibling.
                    let sibling = match binding {
                        Binding::Value(value, _) => value.as_name_expr().and_then(|to| class.body.scope.get(&to.id)),
                        _ => None,
                    };
                    Some(self.item(class.module, sibling.unwrap_or(binding)))
                };
                own(class).or_else(|| self.lineage(class).into_iter().skip(1).find_map(own))
            }
            _ => None,
        }
    }

    fn lineage(&self, class: Class<'s>) -> Vec<Class<'s>> {
        let mut lineage = vec![class];
        for base in class.bases() {
            let base = base.as_subscript_expr().map_or(base, |generic| &generic.value);
            if let Some(Item::Class(base)) = self.expression(class.module, base) {
                // A base that several classes share comes after all of them.
                for ancestor in self.lineage(base).into_iter().filter(|other| other.identity() != class.identity()) {
                    lineage.retain(|earlier| earlier.identity() != ancestor.identity());
                    lineage.push(ancestor);
                }
            }
        }
        lineage
    }
}

/// Whether a package gives a name a meaning of its own, other than the submodule of that name.
fn defines(package: &Module, name: &str) -> bool {
    match package.scope.get(name) {
        Some(Binding::Import(import, _)) => import.module.rsplit('.').next() == Some(name),
        other => other.is_some(),
    }
}
