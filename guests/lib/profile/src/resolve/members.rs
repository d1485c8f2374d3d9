//! Finding the members of modules, classes and objects.

use std::collections::BTreeSet;

use super::{Resolver, Value, Values, live};
use crate::Language;
use crate::javascript::DEFAULT;
use crate::program::{ALL_MEMBERS, Expression, FileId, NodeId, ScopeId, ScopeKind, SourceRole};

pub struct Member {
    pub definer: ScopeId,
    /// The file that defines the member. A test can add members to the solution's objects.
    pub file: FileId,
    pub values: Values,
}

/// A scope and all that it inherits from, nearest first.
pub struct Lineage {
    pub scopes: Vec<ScopeId>,
    /// Whether the scope also inherits from something that can't be seen.
    pub open: bool,
}

impl Resolver<'_> {
    /// Notes what `Object.assign`, `export *` and the like add to each scope.
    pub(super) fn find_mixins(&self) {
        // A mixin's target may itself be reached through a mixin, so values that were resolved before all were known
        // are dropped.
        for store in self.program.stores.get(ALL_MEMBERS).into_iter().flatten() {
            for owner in self.values(store.owner).into_iter().filter_map(Value::scope) {
                self.mixins.borrow_mut().entry(owner).or_default().push(store.value);
            }
        }
        self.known.borrow_mut().fill(None);
    }

    pub fn lineage(&self, scope: ScopeId) -> Lineage {
        let mut lineage = Lineage { scopes: Vec::new(), open: false };
        let mut pending = vec![scope];
        let mut seen = BTreeSet::new();
        while let Some(scope) = pending.pop() {
            if seen.insert(scope) {
                lineage.scopes.push(scope);
                for parent in self.parents(scope).into_iter().rev().flat_map(|parent| self.values(parent)) {
                    lineage.open |= parent.scope().is_none();
                    pending.extend(parent.scope());
                }
            }
        }
        lineage
    }

    /// The names of the classes from outside the workspace that a scope inherits from, such as `str`.
    pub fn foreign_bases(&self, scope: ScopeId) -> Vec<&str> {
        let mut pending: Vec<NodeId> = self.lineage(scope).scopes.into_iter().flat_map(|it| self.parents(it)).collect();
        let mut seen = BTreeSet::new();
        let mut names = Vec::new();
        while let Some(node) = pending.pop() {
            if !seen.insert(node) || self.values(node).iter().all(|value| value.scope().is_some()) {
                continue;
            }
            match &self.program.nodes[node].expression {
                Expression::Name { scope, name } => {
                    names.push(name.as_str());
                    pending.extend(self.lexical(*scope, name, node).into_iter().flatten());
                }
                Expression::Member { name, .. } => names.push(name.as_str()),
                Expression::Call { callee, .. } => pending.push(*callee),
                Expression::Either(choices) => pending.extend(choices),
                _ => {}
            }
        }
        names
    }

    fn parents(&self, scope: ScopeId) -> Vec<NodeId> {
        let details = &self.program.scopes[scope];
        let mut parents = details.inherits.clone();
        if details.kind == ScopeKind::Module {
            parents.extend(&details.results);
        }
        parents.extend(self.mixins.borrow().get(&scope).into_iter().flatten());
        parents
    }

    pub(super) fn member_values(&self, owner: Value, name: &str) -> Values {
        let Some(scope) = owner.scope() else {
            return [if owner == Value::Foreign { owner } else { Value::Unknown }].into();
        };
        match self.members(owner, name) {
            none if none.is_empty() && name == DEFAULT && !self.program.file_of(scope).language.is_compiled() => {
                [owner].into()
            }
            none if none.is_empty() && self.program.scopes[scope].kind == ScopeKind::Function => {
                [Value::Foreign].into()
            }
            none if none.is_empty() => [Value::Unknown].into(),
            members => members.into_iter().flat_map(|member| member.values).collect(),
        }
    }

    /// The definitions that `owner.name` may reach. A definition in the solution wins over a test's assignment.
    pub fn members(&self, owner: Value, name: &str) -> Vec<Member> {
        let Some(scope) = owner.scope() else { return Vec::new() };
        let by_test = |member: &Member| {
            self.program.in_solution(member.definer) && self.program.files[member.file].role != SourceRole::Solution
        };
        if let Some(own) = self.own_member(scope, name).filter(|own| !by_test(own)) {
            return vec![own];
        }
        let mut assigned_by_test = None;
        for definer in self.lineage(scope).scopes {
            match self.own_member(definer, name) {
                Some(member) if by_test(&member) => assigned_by_test = assigned_by_test.or(Some(member)),
                Some(member) => return vec![member],
                None => {}
            }
        }
        // A value that is declared as a base class is often an instance of a subclass.
        let has_subclasses = matches!(owner, Value::Instance(_)) && !self.program.file_of(scope).language.is_compiled();
        let mut definers = if has_subclasses { self.definers(name, SourceRole::Solution) } else { vec![] };
        definers.retain(|definer| self.lineage(*definer).scopes.contains(&scope));
        let in_subclasses: Vec<Member> = definers.into_iter().filter_map(|it| self.own_member(it, name)).collect();
        if in_subclasses.is_empty() { Vec::from_iter(assigned_by_test) } else { in_subclasses }
    }

    /// The classes and objects that have a member of this name, in the files of one role.
    pub fn definers(&self, name: &str, role: SourceRole) -> Vec<ScopeId> {
        let stores = self.program.stores.get(name).into_iter().flatten();
        let stores = stores.filter(|store| self.program.files[store.file].role == role);
        let mut definers: BTreeSet<ScopeId> =
            stores.flat_map(|it| self.values(it.owner)).filter_map(Value::scope).collect();
        definers.extend(self.program.definers.get(name).into_iter().flatten());
        definers.into_iter().filter(|definer| self.program.file_of(*definer).role == role).collect()
    }

    pub fn own_member(&self, definer: ScopeId, name: &str) -> Option<Member> {
        let scope = &self.program.scopes[definer];
        let file = self.program.file_of(definer);
        let python_module = scope.kind == ScopeKind::Module && file.language == Language::Python;
        let names_are_members = match scope.kind {
            ScopeKind::Module => file.language != Language::JavaScript,
            ScopeKind::Class | ScopeKind::Object => true,
            ScopeKind::Function | ScopeKind::Block => false,
        };
        let bound = scope.names.get(name).filter(|_| names_are_members).map_or_else(Vec::new, |all| live(all));
        let mut found: Vec<(FileId, NodeId)> = bound.into_iter().map(|value| (scope.file, value)).collect();
        let stores = self.program.stores.get(name).into_iter().flatten();
        let is_this_scope = |owners: Values| owners.iter().any(|owner| owner.scope() == Some(definer));
        let stores =
            stores.filter(|store| is_this_scope(self.values(store.owner)) || is_this_scope(self.callees(store.owner)));
        found.extend(stores.map(|store| (store.file, store.value)));
        let in_solution = |file: FileId| self.program.files[file].role == SourceRole::Solution;
        if found.iter().any(|(file, _)| in_solution(*file)) {
            found.retain(|(file, _)| in_solution(*file));
        }

        let values = self.union(found.iter().map(|(_, value)| *value));
        if python_module
            && (values.is_empty() || found.iter().all(|(file, _)| *file != scope.file))
            && let Some(file) = self.python.submodule(scope.file, name)
        {
            return Some(Member { definer, file, values: [Value::Definition(self.program.files[file].scope)].into() });
        }
        let read = |value: Value| match value {
            Value::Definition(getter) if self.program.scopes[getter].is_property => self.result(value),
            _ => [value].into(),
        };
        Some(Member {
            definer,
            file: found.first()?.0,
            values: self.unwrapped(values).into_iter().flat_map(read).collect(),
        })
    }
}
