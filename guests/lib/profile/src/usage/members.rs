//! The names that tests take from modules, classes and objects.

use super::{Key, Symbol, Usage, built_in};
use crate::javascript::DEFAULT;
use crate::program::{FileId, Node, NodeId, ScopeId, ScopeKind, SourceRole};
use crate::resolve::{Member, Value};
use crate::rust::FIELD;
use crate::{ComponentKind, Language};

impl Usage<'_> {
    pub(super) fn member(&mut self, node: &Node, owner: NodeId, name: &str, imported: bool) {
        let program = self.resolver.program;
        let owners = self.resolver.values(owner);
        let language = program.files[node.file].language;
        let special = built_in::is_special(language, name);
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
                    true if !language.is_compiled() && (special || name == DEFAULT) => {}
                    true if language.is_compiled() && owners.len() > 1 => {}
                    true => self.unseen(node, scope, name, imported || language.is_compiled()),
                    false => opaque = true,
                }
            }
        }
        // A Rust trait can add methods to any type.
        if (opaque || language == Language::Rust) && !explained && !special && !built_in::is_common(language, name) {
            self.untraced(node, name, opaque);
        }
    }

    /// Notes a member whose owner isn't known to have it, if some class of the solution does.
    fn untraced(&mut self, node: &Node, name: &str, is_opaque: bool) {
        let program = self.resolver.program;
        if !self.resolver.definers(name, SourceRole::Test).is_empty() {
            return;
        }
        let is_trait = |definer: ScopeId| program.scopes[definer].label == Some(ComponentKind::Trait);
        let is_imported_trait = |definer: ScopeId| is_trait(definer) && self.exported.contains(&definer);
        let mut definers = self.resolver.definers(name, SourceRole::Solution);
        definers.retain(|it| program.file_of(*it).language == program.files[node.file].language);
        definers.retain(|it| is_trait(*it) || (is_opaque && program.scopes[*it].kind != ScopeKind::Module));
        definers.sort_by_key(|definer| !is_imported_trait(*definer));
        if let Some(member) = definers.into_iter().find_map(|definer| self.resolver.own_member(definer, name)) {
            let certain = is_imported_trait(member.definer);
            self.add_member(node, member.definer, name, &member, certain);
        }
    }

    pub(super) fn found(&mut self, node: &Node, receiver: ScopeId, name: &str, member: &Member, imported: bool) {
        let program = self.resolver.program;
        self.require_readable(node, member.file);
        if program.files[member.file].role != SourceRole::Solution {
            return;
        }
        let language = program.files[member.file].language;
        if program.scopes[receiver].kind != ScopeKind::Module {
            let resolver = self.resolver;
            let base =
                resolver.foreign_bases(receiver).into_iter().find(|base| built_in::base_has(language, base, name));
            let extends = self.single(&member.values).is_some_and(|method| program.scopes[method].calls_super);
            let inheritable = base.is_some()
                || (!language.is_compiled()
                    && (extends || built_in::is_common(language, name))
                    && resolver.lineage(receiver).open);
            self.add_member(node, receiver, name, member, !inheritable).base = base.map(str::to_owned);
            return;
        }
        let file = program.scopes[receiver].file;
        let target = self.single(&member.values);
        if let Some(submodule) = self.resolver.python.submodule(file, name)
            && target == Some(program.files[submodule].scope)
        {
            return self.module(node, submodule, "");
        }
        // A name that a test helper passes on was already counted in that helper, unless it came by `import *`.
        let file = if program.in_solution(receiver) { file } else { member.file };
        if language == Language::Rust && target.is_some_and(|it| program.scopes[it].kind == ScopeKind::Module) {
            let key = Key { module: format!("{}::{name}", self.module_name(file)), owner: None, name: String::new() };
            self.add(key, ComponentKind::Module, file, node, true).words.insert(name.to_owned());
        } else {
            self.export(node, file, name, target).imported |= imported && !language.is_compiled();
        }
    }

    /// Notes a name that the module doesn't define. The module may make it at run time, or the test may be wrong.
    fn unseen(&mut self, node: &Node, module: ScopeId, name: &str, imported: bool) {
        let file = self.resolver.program.scopes[module].file;
        if !node.guarded && !self.is_test_package(file) {
            let is_built = self.resolver.program.files[file].is_built;
            let certain = imported || is_built || !self.resolver.definers(name, SourceRole::Solution).is_empty();
            let key = Key { module: self.module_name(file), owner: None, name: name.to_owned() };
            self.add(key, ComponentKind::Dynamic, file, node, certain).words.insert(name.to_owned());
        }
    }

    pub(super) fn export(&mut self, node: &Node, file: FileId, name: &str, target: Option<ScopeId>) -> &mut Symbol {
        let kind = self.kind(target, ComponentKind::Function, ComponentKind::Constant);
        let key = Key { module: self.module_name(file), owner: None, name: name.to_owned() };
        let is_default = name == DEFAULT && !self.resolver.program.files[file].language.is_compiled();
        self.exported.extend(target);
        let symbol = self.add(key, kind, file, node, true);
        symbol.target = target;
        symbol.words.extend((!is_default).then(|| name.to_owned()));
        symbol
    }

    fn add_member(
        &mut self,
        node: &Node,
        receiver: ScopeId,
        name: &str,
        member: &Member,
        certain: bool,
    ) -> &mut Symbol {
        let definer = &self.resolver.program.scopes[member.definer];
        let target = self.single(&member.values);
        let plain = match self.resolver.program.files[definer.file].language {
            Language::Rust if !name.starts_with(FIELD) => ComponentKind::Constant,
            Language::Go | Language::Rust => ComponentKind::Field,
            Language::Python | Language::JavaScript => ComponentKind::Attribute,
        };
        let kind = self.kind(target, ComponentKind::Method, plain);
        let name = name.strip_prefix(FIELD).filter(|_| plain == ComponentKind::Field).unwrap_or(name);
        let owner = Some(if definer.name.is_empty() { DEFAULT } else { &definer.name }.to_owned());
        let key = Key { module: self.module_name(definer.file), owner, name: name.to_owned() };
        let symbol = self.add(key, kind, definer.file, node, certain);
        symbol.target = target.or(symbol.target);
        symbol.receivers.extend([receiver, member.definer]);
        symbol.words.insert(name.to_owned());
        symbol
    }
}
