//! Finding the members of modules, classes and objects.

use std::collections::BTreeSet;

use super::{Resolver, Value, Values, live};
use crate::Language;
use crate::javascript::DEFAULT;
use crate::program::{ALL_MEMBERS, FileId, NodeId, Role, ScopeId, ScopeKind};

pub struct Member {
    pub holder: ScopeId,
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
        let (mut pending, mut seen) = (vec![scope], BTreeSet::new());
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
        let Some(scope) = owner.scope() else { return [owner].into() };
        match self.members(owner, name) {
            none if none.is_empty() && name == DEFAULT => [owner].into(),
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
            self.program.in_solution(member.holder) && self.program.files[member.file].role != Role::Solution
        };
        if let Some(own) = self.own_member(scope, name).filter(|own| !by_test(own)) {
            return vec![own];
        }
        let mut assigned_by_test = None;
        for holder in self.lineage(scope).scopes {
            match self.own_member(holder, name) {
                Some(member) if by_test(&member) => assigned_by_test = assigned_by_test.or(Some(member)),
                Some(member) => return vec![member],
                None => {}
            }
        }
        // A value that is declared as a base class is often an instance of a subclass.
        let mut holders = if matches!(owner, Value::Instance(_)) { self.holders(name, Role::Solution) } else { vec![] };
        holders.retain(|holder| self.lineage(*holder).scopes.contains(&scope));
        let in_subclasses: Vec<Member> = holders.into_iter().filter_map(|it| self.own_member(it, name)).collect();
        if in_subclasses.is_empty() { Vec::from_iter(assigned_by_test) } else { in_subclasses }
    }

    /// The classes and objects that have a member of this name, in the files of one role.
    pub fn holders(&self, name: &str, role: Role) -> Vec<ScopeId> {
        let stores = self.program.stores.get(name).into_iter().flatten();
        let stores = stores.filter(|store| self.program.files[store.file].role == role);
        let mut holders: BTreeSet<ScopeId> =
            stores.flat_map(|it| self.values(it.owner)).filter_map(Value::scope).collect();
        holders.extend(self.program.holders.get(name).into_iter().flatten());
        holders.into_iter().filter(|holder| self.program.file_of(*holder).role == role).collect()
    }

    pub fn own_member(&self, holder: ScopeId, name: &str) -> Option<Member> {
        let (scope, file) = (&self.program.scopes[holder], self.program.file_of(holder));
        let python_module = scope.kind == ScopeKind::Module && file.language == Language::Python;
        let names_are_members = python_module || matches!(scope.kind, ScopeKind::Class | ScopeKind::Object);
        let bound = scope.names.get(name).filter(|_| names_are_members).map_or_else(Vec::new, |all| live(all));
        let mut found: Vec<(FileId, NodeId)> = bound.into_iter().map(|value| (scope.file, value)).collect();
        let stores = self.program.stores.get(name).into_iter().flatten();
        let holds = |owners: Values| owners.iter().any(|owner| owner.scope() == Some(holder));
        let stores = stores.filter(|store| holds(self.values(store.owner)) || holds(self.callees(store.owner)));
        found.extend(stores.map(|store| (store.file, store.value)));
        let in_solution = |file: FileId| self.program.files[file].role == Role::Solution;
        if found.iter().any(|(file, _)| in_solution(*file)) {
            found.retain(|(file, _)| in_solution(*file));
        }

        let values = self.union(found.iter().map(|(_, value)| *value));
        if python_module
            && (values.is_empty() || found.iter().all(|(file, _)| *file != scope.file))
            && let Some(file) = self.python.submodule(scope.file, name)
        {
            return Some(Member { holder, file, values: [Value::Definition(self.program.files[file].scope)].into() });
        }
        let read = |value: Value| match value {
            Value::Definition(getter) if self.program.scopes[getter].is_property => self.result(value),
            _ => [value].into(),
        };
        Some(Member {
            holder,
            file: found.first()?.0,
            values: self.unwrapped(values).into_iter().flat_map(read).collect(),
        })
    }
}
