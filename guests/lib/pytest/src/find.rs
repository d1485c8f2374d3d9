//! Finds the definition of the test that a catalog ID names.

use crate::definition::last_name;
use crate::{Class, Function, Item, Module, Span, Suite, TestId, Unparsed};

/// A test's definition. All cases of a parametrised test share one.
#[derive(Clone)]
pub struct Test<'s> {
    /// The module that the ID names. An inherited or imported function lies in another.
    pub module: &'s Module,
    /// The classes that the ID names, outermost first.
    pub classes: Vec<Class<'s>>,
    pub function: Function<'s>,
    /// For `test_x = factory(…)`, that statement. `function` is then the factory.
    pub made_by: Option<Span<'s>>,
}

/// Why an ID has no definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unresolved {
    /// No Python file has the ID's module name.
    NoModule,
    /// The file at this path has no such test.
    NoDefinition(String),
    /// The file at this path may make the test as it runs, or inherit it from outside the suite.
    Generated(String),
    Unparsed(Unparsed),
}

impl std::fmt::Display for Unresolved {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NoModule => f.write_str("no Python file has its module's name"),
            Self::NoDefinition(path) => write!(f, "{path} doesn't define it"),
            Self::Generated(path) => write!(f, "{path} has no `def` for it, but may make it as it runs"),
            Self::Unparsed(unparsed) => unparsed.fmt(f),
        }
    }
}

impl Suite {
    /// The definition of a catalog ID (`classname.name`, with no branch).
    ///
    /// The module part depends on pytest's root folder, so it may lack leading folders such as `eval.`, or have some
    /// that the tree doesn't.
    pub fn find(&self, id: &str) -> Result<Test<'_>, Unresolved> {
        let parts: Vec<&str> = TestId::parse(id).definition.split('.').collect();
        for length in (1..=parts.len()).rev() {
            let (dotted, names) = parts.split_at(length);
            let Some(loaded) = self.stem_of(dotted).and_then(|stem| self.load(stem)) else { continue };
            let module = loaded.map_err(|unparsed| Unresolved::Unparsed(unparsed.clone()))?;
            match self.find_in(module, names) {
                // A function may have the same name as a file beside its module.
                Err(_) if names.is_empty() && self.names_a_module(&parts) => {}
                found => return found,
            }
        }
        Err(Unresolved::NoModule)
    }

    fn names_a_module(&self, parts: &[&str]) -> bool {
        parts.split_last().is_some_and(|(_, dotted)| self.stem_of(dotted).is_some())
    }

    /// The file whose path ends with a dotted name, or with whose path the name ends. ProgramBench's `eval/` wins a
    /// tie.
    fn stem_of(&self, dotted: &[&str]) -> Option<&str> {
        let candidates = self.by_name.get(*dotted.last()?)?;
        let agrees = |(_, stem): &(usize, &String)| {
            stem.rsplit(['/', '.']).zip(dotted.iter().rev()).all(|(folder, name)| folder == *name)
                && self.stems.get(*stem).is_some_and(Option::is_some)
        };
        let rank =
            |(_, stem): &(usize, &String)| (stem.split(['/', '.']).count() < dotted.len(), !stem.starts_with("eval/"));
        let best = || candidates.iter().enumerate().filter(agrees).min_by_key(rank).map(|(index, _)| index);
        let index = *self.named.borrow_mut().entry(dotted.join(".")).or_insert_with(best);
        candidates.get(index?).map(String::as_str)
    }

    fn find_in<'s>(&'s self, module: &'s Module, names: &[&str]) -> Result<Test<'s>, Unresolved> {
        let mut classes: Vec<Class> = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let item = match classes.last() {
                Some(class) => self.member(Item::Class(*class), name),
                None => self.global(module, name),
            };
            let is_last = index + 1 == names.len();
            match item {
                Some(Item::Class(class)) => classes.push(class),
                Some(Item::Function(function)) if is_last => {
                    return Ok(Test { module, classes, function, made_by: None });
                }
                Some(Item::Value(value, statement)) if is_last && value.is_call_expr() => {
                    let factory = value.as_call_expr().and_then(|call| call.func.as_name_expr());
                    return match factory.and_then(|factory| self.global(statement.module, &factory.id)) {
                        Some(Item::Function(function)) => {
                            Ok(Test { module, classes, function, made_by: Some(statement) })
                        }
                        _ => Err(Unresolved::Generated(module.path.clone())),
                    };
                }
                Some(Item::External(_)) => return Err(Unresolved::Generated(module.path.clone())),
                None if module.generates_names()
                    || classes.last().is_some_and(|class| self.has_foreign_base(*class)) =>
                {
                    return Err(Unresolved::Generated(module.path.clone()));
                }
                _ => break,
            }
        }
        Err(Unresolved::NoDefinition(module.path.clone()))
    }

    /// Whether a class has a base that the suite doesn't define and that may bring tests.
    pub(crate) fn has_foreign_base(&self, class: Class) -> bool {
        let lineage = self.lineage(class);
        lineage.iter().flat_map(Class::bases).map(last_name).any(|base| {
            !base.ends_with("TestCase") && base != "object" && lineage.iter().all(|known| known.name() != base)
        })
    }
}
