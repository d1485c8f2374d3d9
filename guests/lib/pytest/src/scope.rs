//! The names that a module or a class body binds.

use ruff_python_ast::name::Name;
use ruff_python_ast::{ExceptHandler, Expr, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::Code;

#[derive(Default)]
pub(crate) struct Scope {
    /// The bindings in source order, including those that a later statement replaced.
    entries: Vec<Entry>,
    latest: FxHashMap<Name, usize>,
    /// Where `from … import *` takes names from.
    pub stars: Vec<Import>,
    /// The entries that are decorated as fixtures.
    pub fixtures: Vec<usize>,
    /// The imports that are under no condition.
    pub imports: Vec<Import>,
    /// The statements that bind no name.
    pub statements: Vec<Stmt>,
    /// The conditions, context managers and other expressions of statements that were taken apart.
    pub expressions: Vec<Expr>,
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
        for statement in body {
            scope.note_imports(&statement);
            scope.add(statement);
        }
        scope
    }

    fn note_imports(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Import(import) => {
                self.imports
                    .extend(import.names.iter().map(|alias| Import { level: 0, module: alias.name.id.clone() }));
            }
            Stmt::ImportFrom(import) => {
                let modules = match &import.module {
                    Some(module) => vec![module],
                    None => import.names.iter().map(|alias| &alias.name).collect(),
                };
                self.imports
                    .extend(modules.into_iter().map(|it| Import { level: import.level, module: it.id.clone() }));
            }
            _ => {}
        }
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

    /// All of the body's code, including what later statements replaced, with that of its classes.
    pub fn code<'s>(&'s self, into: &mut Vec<Code<'s>>) {
        for Entry { name, binding, .. } in &self.entries {
            match binding {
                Binding::Function(node) => into.push(Code::Function(node)),
                Binding::Class(body) => body.scope.code(into),
                Binding::Value(value, _) => into.push(Code::Assignment(name, value)),
                Binding::Import(..) => {}
            }
        }
        into.extend(self.expressions.iter().map(Code::Expression));
        into.extend(self.statements.iter().map(Code::Statement));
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
                for clause in branch.elif_else_clauses.into_iter().rev() {
                    self.expressions.extend(clause.test);
                    self.add_all(clause.body);
                }
                self.expressions.push(*branch.test);
                self.add_all(branch.body);
            }
            Stmt::Try(attempt) => {
                for ExceptHandler::ExceptHandler(handler) in attempt.handlers {
                    self.add_all(handler.body);
                }
                self.add_all(attempt.body.into_iter().chain(attempt.orelse).chain(attempt.finalbody));
            }
            Stmt::With(with) => {
                self.expressions.extend(with.items.into_iter().map(|item| item.context_expr));
                self.add_all(with.body);
            }
            Stmt::For(each) => {
                self.expressions.push(*each.iter);
                self.add_all(each.body);
                self.statements.extend(each.orelse);
            }
            other => self.statements.push(other),
        }
    }

    fn assign(&mut self, target: &Expr, value: Box<Expr>, statement: TextRange) {
        let Expr::Name(target) = target else { return self.expressions.push(*value) };
        // `test = mark(test)` is a decorator written by hand.
        let is_target = |argument: &Expr| argument.as_name_expr().is_some_and(|name| name.id == target.id);
        let wraps = value.as_call_expr().is_some_and(|call| call.arguments.args.iter().any(is_target));
        if !(wraps && matches!(self.get(&target.id), Some(Binding::Function(_) | Binding::Class(_)))) {
            self.bind(target.id.clone(), Binding::Value(value, statement), statement.end());
        }
    }
}
