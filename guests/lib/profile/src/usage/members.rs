//! The names that tests take from modules, classes and objects.

use super::{Key, Symbol, Usage, single};
use crate::javascript::DEFAULT;
use crate::program::{FileId, Node, NodeId, ScopeId, ScopeKind, SourceRole};
use crate::resolve::{Member, Value};
use crate::{ComponentKind, Language};

/// Every JavaScript object, function or error has these.
const BUILT_IN: &[&str] =
    &["__esModule", "apply", "bind", "call", "constructor", "hasOwnProperty", "length", "message", "stack", "toString"];
/// A class may have these from a built-in base, whether or not the solution overrides them.
const INHERITABLE: &[&str] = &[
    "add",
    "append",
    "args",
    "clear",
    "close",
    "copy",
    "count",
    "delete",
    "discard",
    "emit",
    "extend",
    "flush",
    "get",
    "has",
    "index",
    "insert",
    "items",
    "keys",
    "name",
    "on",
    "pop",
    "popitem",
    "read",
    "remove",
    "reverse",
    "set",
    "setdefault",
    "size",
    "sort",
    "update",
    "value",
    "values",
    "write",
];

impl Usage<'_> {
    pub(super) fn member(&mut self, node: &Node, owner: NodeId, name: &str, imported: bool) {
        let program = self.resolver.program;
        let owners = self.resolver.values(owner);
        let special = match program.files[node.file].language {
            Language::Python => name.starts_with("__") && name.ends_with("__"),
            Language::JavaScript => BUILT_IN.contains(&name),
        };
        let mut explained = false;
        let mut opaque = owners.contains(&Value::Unknown);
        for (owner, scope) in owners.iter().filter_map(|owner| Some((*owner, owner.scope()?))) {
            let is_module = program.scopes[scope].kind == ScopeKind::Module;
            let members = self.resolver.members(owner, name);
            explained |= !members.is_empty();
            if is_module || !special {
                members.iter().for_each(|member| self.found(node, scope, name, member, imported));
            }
            if members.is_empty() && program.in_solution(scope) {
                match is_module {
                    true if special || name == DEFAULT => {}
                    true => self.unseen(node, scope, name, imported),
                    false => opaque = true,
                }
            }
        }
        if opaque && !explained && !special && self.resolver.definers(name, SourceRole::Test).is_empty() {
            let is_class = |definer: &ScopeId| program.scopes[*definer].kind != ScopeKind::Module;
            let mut definers = self.resolver.definers(name, SourceRole::Solution).into_iter().filter(is_class);
            if let Some(member) = definers.find_map(|definer| self.resolver.own_member(definer, name))
                && !INHERITABLE.contains(&name)
            {
                self.add_member(node, member.definer, name, &member, false);
            }
        }
    }

    pub(super) fn found(&mut self, node: &Node, receiver: ScopeId, name: &str, member: &Member, imported: bool) {
        let program = self.resolver.program;
        self.require_readable(member.file);
        if program.files[member.file].role != SourceRole::Solution {
            return;
        }
        if program.scopes[receiver].kind != ScopeKind::Module {
            let inheritable = INHERITABLE.contains(&name) && self.resolver.lineage(receiver).open;
            return self.add_member(node, receiver, name, member, !inheritable);
        }
        let file = program.scopes[receiver].file;
        let target = single(&member.values);
        if let Some(submodule) = self.resolver.python.submodule(file, name)
            && target == Some(program.files[submodule].scope)
        {
            return self.module(node, submodule, "");
        }
        // A name that a test helper passes on was already counted in that helper, unless it came by `import *`.
        let file = if program.in_solution(receiver) { file } else { member.file };
        self.export(node, file, name, target).imported |= imported;
    }

    /// Notes a name that the module doesn't define. The module may make it at run time, or the test may be wrong.
    fn unseen(&mut self, node: &Node, module: ScopeId, name: &str, imported: bool) {
        let file = self.resolver.program.scopes[module].file;
        if !node.guarded && !self.is_test_package(file) {
            let certain = imported || !self.resolver.definers(name, SourceRole::Solution).is_empty();
            let key = Key { module: self.module_name(file), owner: None, name: name.to_owned() };
            self.add(key, ComponentKind::Dynamic, file, node, certain).words.insert(name.to_owned());
        }
    }

    pub(super) fn export(&mut self, node: &Node, file: FileId, name: &str, target: Option<ScopeId>) -> &mut Symbol {
        let kind = self.kind(target, ComponentKind::Function, ComponentKind::Constant);
        let key = Key { module: self.module_name(file), owner: None, name: name.to_owned() };
        let symbol = self.add(key, kind, file, node, true);
        symbol.target = target;
        symbol.words.extend((name != DEFAULT).then(|| name.to_owned()));
        symbol
    }

    fn add_member(&mut self, node: &Node, receiver: ScopeId, name: &str, member: &Member, certain: bool) {
        let definer = &self.resolver.program.scopes[member.definer];
        let target = single(&member.values);
        let kind = self.kind(target, ComponentKind::Method, ComponentKind::Attribute);
        let owner = Some(if definer.name.is_empty() { DEFAULT } else { &definer.name }.to_owned());
        let key = Key { module: self.module_name(definer.file), owner, name: name.to_owned() };
        let symbol = self.add(key, kind, definer.file, node, certain);
        symbol.target = target;
        symbol.receivers.extend([receiver, member.definer]);
        symbol.words.insert(name.to_owned());
    }
}
