//! The names that a module or a class body binds.

use ruff_python_ast::name::Name;
use ruff_python_ast::{ExceptHandler, Expr, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange, TextSize};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Scope {
    /// The bindings in source order, including those that a later statement replaced.
    entries: Vec<Entry>,
    latest: FxHashMap<Name, usize>,
    /// Where `from … import *` takes names from.
    pub stars: Vec<Import>,
    /// The entries that are decorated as fixtures.
    pub fixtures: Vec<usize>,
}

struct Entry {
    name: Name,
    binding: Binding,
    /// Where the binding statement ends. The name has this meaning from there on.
    from: TextSize,
    replaces: Option<usize>,
}

pub(crate) enum Binding {
    Function(StmtFunctionDef),
    Class(Box<ClassBody>),
    /// An assigned expression, and the whole statement.
    Value(Box<Expr>, TextRange),
    /// A module, or one of its names.
    Import(Import, Option<Name>),
}

pub(crate) struct ClassBody {
    /// The class without its statements, which have moved to `scope`.
    pub header: StmtClassDef,
    pub scope: Scope,
}

#[derive(Clone)]
pub(crate) struct Import {
    /// The number of leading dots.
    pub level: u32,
    pub module: Name,
}

impl Scope {
    pub fn of(body: impl IntoIterator<Item = Stmt>) -> Self {
        let mut scope = Self::default();
        scope.add_all(body);
        scope
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.at(*self.latest.get(name)?)
    }

    /// What a name means to a statement at `offset` of the same body, such as the base in `class A(A)`.
    pub fn get_before(&self, name: &str, offset: TextSize) -> Option<&Binding> {
        let latest = self.entries.get(*self.latest.get(name)?);
        let mut meanings = std::iter::successors(latest, |entry| self.entries.get(entry.replaces?));
        meanings.find(|entry| entry.from <= offset).map(|entry| &entry.binding)
    }

    /// The binding at an index, unless a later one replaced it.
    pub fn at(&self, index: usize) -> Option<&Binding> {
        let Entry { name, binding, .. } = self.entries.get(index)?;
        (self.latest.get(name) == Some(&index)).then_some(binding)
    }

    /// What is bound once the body has run, in source order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Binding)> {
        let current =
            self.entries.iter().enumerate().filter(|(index, entry)| self.latest.get(&entry.name) == Some(index));
        current.map(|(_, entry)| (entry.name.as_str(), &entry.binding))
    }

    fn bind(&mut self, name: Name, binding: Binding, from: TextSize) {
        let replaces = self.latest.insert(name.clone(), self.entries.len());
        self.entries.push(Entry { name, binding, from, replaces });
    }

    fn add_all(&mut self, body: impl IntoIterator<Item = Stmt>) {
        body.into_iter().for_each(|statement| self.add(statement));
    }

    fn add(&mut self, statement: Stmt) {
        let end = statement.end();
        match statement {
            Stmt::FunctionDef(function) => {
                if crate::fixtures::decorator(&function).is_some() {
                    self.fixtures.push(self.entries.len());
                }
                self.bind(function.name.id.clone(), Binding::Function(function), end);
            }
            Stmt::ClassDef(mut header) => {
                let scope = Self::of(std::mem::take(&mut header.body));
                self.bind(header.name.id.clone(), Binding::Class(Box::new(ClassBody { header, scope })), end);
            }
            Stmt::Assign(assign) => {
                if let Some((last, others)) = assign.targets.split_last() {
                    others.iter().for_each(|target| self.assign(target, assign.value.clone(), assign.range));
                    self.assign(last, assign.value, assign.range);
                }
            }
            Stmt::AnnAssign(assign) => {
                if let Some(value) = assign.value {
                    self.assign(&assign.target, value, assign.range);
                }
            }
            Stmt::Import(import) => {
                for alias in import.names {
                    let (name, module) = match alias.asname {
                        Some(name) => (name.id, alias.name.id),
                        None => {
                            let package = Name::new(alias.name.split('.').next().unwrap_or_default());
                            (package.clone(), package)
                        }
                    };
                    self.bind(name, Binding::Import(Import { level: 0, module }, None), end);
                }
            }
            Stmt::ImportFrom(import) => {
                let from =
                    Import { level: import.level, module: import.module.map(|name| name.id).unwrap_or_default() };
                for alias in import.names {
                    if alias.name.as_str() == "*" {
                        self.stars.push(from.clone());
                    } else {
                        let name = alias.asname.map_or_else(|| alias.name.id.clone(), |name| name.id);
                        self.bind(name, Binding::Import(from.clone(), Some(alias.name.id)), end);
                    }
                }
            }
            // Add the first branch last, so that it wins. The other branches are usually fallbacks.
            Stmt::If(branch) => {
                branch.elif_else_clauses.into_iter().rev().for_each(|clause| self.add_all(clause.body));
                self.add_all(branch.body);
            }
            Stmt::Try(attempt) => {
                for ExceptHandler::ExceptHandler(handler) in attempt.handlers {
                    self.add_all(handler.body);
                }
                self.add_all(attempt.body.into_iter().chain(attempt.orelse).chain(attempt.finalbody));
            }
            Stmt::With(with) => self.add_all(with.body),
            Stmt::For(each) => self.add_all(each.body),
            _ => {}
        }
    }

    fn assign(&mut self, target: &Expr, value: Box<Expr>, statement: TextRange) {
        let Expr::Name(target) = target else { return };
        // `test = mark(test)` is a decorator written by hand.
        let is_target = |argument: &Expr| argument.as_name_expr().is_some_and(|name| name.id == target.id);
        let wraps = value.as_call_expr().is_some_and(|call| call.arguments.args.iter().any(is_target));
        if !(wraps && matches!(self.get(&target.id), Some(Binding::Function(_) | Binding::Class(_)))) {
            self.bind(target.id.clone(), Binding::Value(value, statement), statement.end());
        }
    }
}
