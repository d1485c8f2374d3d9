//! What an expression may evaluate to, worked out on demand and remembered.

mod members;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

pub use members::Member;

use crate::program::{Binding, Expression, FileId, NodeId, Program, ScopeId, ScopeKind};
use crate::{Language, go, javascript, python};

/// The longest chain of expressions that is followed.
const MAX_CHAIN: usize = 250;
/// An expression with more possible values than this counts as unknown.
const MAX_VALUES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Unknown,
    /// Built in, or from another package.
    Foreign,
    /// A module, class, function or object.
    Definition(ScopeId),
    Instance(ScopeId),
    /// What an [`Expression::Holder`] gives.
    Holder(NodeId),
}

impl Value {
    pub fn scope(self) -> Option<ScopeId> {
        match self {
            Self::Definition(scope) | Self::Instance(scope) => Some(scope),
            Self::Unknown | Self::Foreign | Self::Holder(_) => None,
        }
    }
}

pub type Values = BTreeSet<Value>;

pub struct Resolver<'a> {
    pub program: &'a Program,
    pub python: python::Modules<'a>,
    /// A chain was too long to follow, so some uses may have been missed.
    pub gave_up: Cell<bool>,
    known: RefCell<Vec<Option<Values>>>,
    mixins: RefCell<BTreeMap<ScopeId, Vec<NodeId>>>,
    depth: Cell<usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(program: &'a Program) -> Self {
        let resolver = Self {
            program,
            python: python::Modules::new(program),
            gave_up: Cell::new(false),
            known: RefCell::new(vec![None; program.nodes.len()]),
            mixins: RefCell::default(),
            depth: Cell::new(0),
        };
        resolver.find_mixins();
        resolver
    }

    pub fn values(&self, node: NodeId) -> Values {
        if let Some(values) = &self.known.borrow()[node] {
            return values.clone();
        }
        if self.depth.get() == MAX_CHAIN {
            self.gave_up.set(true);
            return [Value::Unknown].into();
        }
        // Start with no values, so that an expression that depends on itself ends the recursion.
        self.known.borrow_mut()[node] = Some(Values::new());
        self.depth.update(|depth| depth + 1);
        let values = Some(self.evaluate(node)).filter(|values| values.len() <= MAX_VALUES);
        let values = values.unwrap_or_else(|| [Value::Unknown].into());
        self.depth.update(|depth| depth - 1);
        self.known.borrow_mut()[node] = Some(values.clone());
        values
    }

    pub fn union(&self, nodes: impl IntoIterator<Item = NodeId>) -> Values {
        nodes.into_iter().flat_map(|node| self.values(node)).collect()
    }

    pub fn import(&self, from: FileId, specifier: &str) -> Option<FileId> {
        match self.program.files[from].language {
            Language::Python => self.python.find(from, specifier),
            Language::JavaScript => javascript::modules::find(self.program, from, specifier),
            Language::Go if specifier == go::OWN_PACKAGE => Some(self.program.files[from].package),
            Language::Go | Language::Rust => self.program.packages.get(specifier).copied(),
        }
    }

    fn evaluate(&self, id: NodeId) -> Values {
        let node = &self.program.nodes[id];
        let each =
            |node: &NodeId, map: &dyn Fn(Value) -> Values| self.values(*node).into_iter().flat_map(map).collect();
        match &node.expression {
            Expression::Unknown => [Value::Unknown].into(),
            Expression::Foreign => [Value::Foreign].into(),
            Expression::Definition(scope) => [Value::Definition(*scope)].into(),
            Expression::Either(choices) => self.union(choices.iter().copied()),
            Expression::Import(specifier) => {
                let module = self.import(node.file, specifier).map(|file| self.program.files[file].scope);
                [module.map_or(Value::Foreign, Value::Definition)].into()
            }
            Expression::Name { scope, name } => match self.lexical(*scope, name, id) {
                Some(values) => self.union(values),
                None => match self.starred(node.file, name) {
                    Some((_, members)) => members.into_iter().flat_map(|member| member.values).collect(),
                    None => [Value::Foreign].into(),
                },
            },
            Expression::Member { owner, name, .. } => each(owner, &|owner| self.member_values(owner, name)),
            Expression::Call { callee, .. } => {
                self.callees(*callee).into_iter().flat_map(|it| self.result(it)).collect()
            }
            Expression::Holder(_) => [Value::Holder(id)].into(),
            Expression::Part { whole, index } => each(whole, &|whole| self.part(whole, *index)),
            // `Self` and the like stand for a value of the type already.
            Expression::InstanceOf(class) if self.program.files[node.file].language.is_compiled() => {
                self.values(*class).into_iter().map(|class| class.scope().map_or(class, Value::Instance)).collect()
            }
            Expression::InstanceOf(class) => self.callees(*class).into_iter().map(instance).collect(),
            Expression::Entered(manager) => each(manager, &|manager| self.entered(manager)),
            Expression::Fixture { scope, name } => {
                self.fixture(*scope, name).unwrap_or_else(|| [Value::Unknown].into())
            }
        }
    }

    /// A part of a holder, or of a type that is declared as one.
    fn part(&self, whole: Value, index: usize) -> Values {
        let lineage = whole.scope().into_iter().flat_map(|scope| self.lineage(scope).scopes);
        let underlying = lineage.flat_map(|scope| self.union(self.program.scopes[scope].inherits.iter().copied()));
        let part = std::iter::once(whole).chain(underlying).find_map(|value| match value {
            Value::Holder(holder) => match &self.program.nodes[holder].expression {
                Expression::Holder(parts) => parts.get(index).copied(),
                _ => None,
            },
            _ => None,
        });
        part.map_or_else(|| [Value::Unknown].into(), |part| self.values(part))
    }

    /// What runs when an expression is called. A CommonJS module stands for what it exports.
    pub fn callees(&self, node: NodeId) -> Values {
        self.unwrapped(self.values(node))
    }

    fn unwrapped(&self, values: Values) -> Values {
        let mut callees = Values::new();
        let mut seen = Values::new();
        let mut pending = Vec::from_iter(values);
        while let Some(value) = pending.pop() {
            match value.scope().map(|scope| &self.program.scopes[scope]) {
                _ if !seen.insert(value) => {}
                Some(module) if module.kind == ScopeKind::Module && !module.results.is_empty() => {
                    pending.extend(self.union(module.results.iter().copied()));
                }
                _ => drop(callees.insert(value)),
            }
        }
        callees
    }

    fn result(&self, callee: Value) -> Values {
        match callee {
            Value::Definition(class) if self.program.scopes[class].kind == ScopeKind::Class => {
                [instance(callee)].into()
            }
            Value::Definition(function) => self.union(self.program.scopes[function].results.iter().copied()),
            Value::Instance(_) => self.method_result(callee, "__call__"),
            // `next(items)` and `copy(item)` can return anything.
            Value::Foreign | Value::Unknown | Value::Holder(_) => [Value::Unknown].into(),
        }
    }

    fn method_result(&self, receiver: Value, name: &str) -> Values {
        let methods = self.members(receiver, name).into_iter().flat_map(|member| member.values);
        let methods = methods.filter(|method| matches!(method, Value::Definition(_)));
        let results: Values = methods.flat_map(|method| self.result(method)).collect();
        if results.is_empty() { [Value::Unknown].into() } else { results }
    }

    fn entered(&self, manager: Value) -> Values {
        let Value::Instance(class) = manager else { return [manager].into() };
        let mut results = self.method_result(manager, "__enter__");
        results.extend(self.method_result(manager, "__aenter__"));
        let lineage = self.lineage(class);
        results.retain(|result| result.scope().is_some_and(|scope| !lineage.scopes.contains(&scope)));
        if results.is_empty() { [manager].into() } else { results }
    }

    /// The bindings that a name may have at a node, from the nearest scope that has any.
    pub fn lexical(&self, scope: ScopeId, name: &str, at: NodeId) -> Option<Vec<NodeId>> {
        let language = self.program.file_of(scope).language;
        let python = language == Language::Python;
        let mut outward = std::iter::successors(Some(scope), |scope| self.program.scopes[*scope].parent);
        outward.find_map(|candidate| {
            let definer = &self.program.scopes[candidate];
            let bindings = definer.names.get(name)?.as_slice();
            let earlier = bindings.get(..bindings.partition_point(|binding| binding.from <= at))?;
            match (definer.kind, candidate == scope) {
                (ScopeKind::Class, own) if !own || !python => None,
                (ScopeKind::Block, _) => (!earlier.is_empty()).then(|| live(earlier)),
                (_, true) if !earlier.is_empty() && !language.is_compiled() => Some(live(earlier)),
                (ScopeKind::Class | ScopeKind::Module, true) if python => None,
                _ => Some(live(bindings)),
            }
        })
    }

    /// A name that a file has from `import *`, `use a::*` or its Go package, and the module that it came from.
    pub fn starred(&self, file: FileId, name: &str) -> Option<(ScopeId, Vec<Member>)> {
        let modules = self.program.scopes[self.program.files[file].scope].inherits.iter().rev();
        let mut modules = modules.flat_map(|module| self.values(*module));
        let user = &self.program.files[file];
        let is_private = |member: &Member| {
            let definer = &self.program.scopes[member.definer];
            let is_other_crate =
                user.language == Language::Rust && user.package != self.program.files[definer.file].package;
            is_other_crate && definer.kind == ScopeKind::Module && !definer.public.contains(name)
        };
        modules.find_map(|module| {
            // `use Enum::*` brings in its variants alone.
            let is_type =
                user.language == Language::Rust && self.program.scopes[module.scope()?].kind == ScopeKind::Class;
            let mut members =
                if is_type && !name.starts_with(char::is_uppercase) { vec![] } else { self.members(module, name) };
            members.retain(|member| !is_private(member));
            Some((module.scope()?, members)).filter(|(_, members)| !members.is_empty())
        })
    }

    fn fixture(&self, user: ScopeId, name: &str) -> Option<Values> {
        let scopes = &self.program.scopes;
        let enclosing = std::iter::successors(scopes[user].parent, |scope| scopes[*scope].parent);
        let conftests = self.python.conftests(scopes[user].file).map(|file| self.program.files[file].scope);
        let visible = enclosing.chain(conftests).flat_map(|scope| self.lineage(scope).scopes);
        let bindings = visible.flat_map(|scope| scopes[scope].names.iter());
        let candidates = bindings.flat_map(|(bound, bindings)| {
            let defined =
                |binding: &&Binding| matches!(self.program.nodes[binding.value].expression, Expression::Definition(_));
            bindings.last().filter(|binding| bound == name || defined(binding)).map(|binding| binding.value)
        });
        let mut functions = candidates.flat_map(|node| self.values(node)).filter_map(Value::scope);
        let fixture = functions.find(|scope| *scope != user && scopes[*scope].fixture.as_deref() == Some(name))?;
        Some(self.result(Value::Definition(fixture)))
    }
}

fn instance(class: Value) -> Value {
    match class {
        Value::Definition(scope) => Value::Instance(scope),
        Value::Foreign => Value::Foreign,
        Value::Instance(_) | Value::Unknown | Value::Holder(_) => Value::Unknown,
    }
}

/// The last binding, and those before it that conditions may have left in place.
fn live(bindings: &[Binding]) -> Vec<NodeId> {
    let certain = bindings.iter().rposition(|binding| !binding.conditional).unwrap_or(0);
    bindings.iter().skip(certain).map(|binding| binding.value).collect()
}
