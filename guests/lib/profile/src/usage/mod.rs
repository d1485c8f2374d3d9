//! The names that tests take from the solution, and how they call them.

mod built_in;
mod members;
mod modules;

use std::collections::{BTreeMap, BTreeSet};

use programgen_model::paths;

use crate::javascript::DEFAULT;
use crate::program::{Expression, FileId, Node, NodeId, ScopeId, ScopeKind, SourceRole};
use crate::resolve::{Resolver, Value, Values};
use crate::signature::{Arguments, Signature};
use crate::{ComponentKind, Language, Place};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// An import path, or a JavaScript file.
    pub module: String,
    /// The class or object that has the name as a member.
    pub owner: Option<String>,
    /// Empty for the module itself.
    pub name: String,
}

pub struct Symbol {
    pub kind: ComponentKind,
    /// The module that the symbol is taken from, or the file of its owner.
    pub file: FileId,
    /// Whether tests certainly take the symbol from the solution.
    pub certain: bool,
    pub first_use: Place,
    /// The function, class or object that the symbol stands for.
    pub target: Option<ScopeId>,
    /// The classes and objects on which tests reach the symbol.
    pub receivers: BTreeSet<ScopeId>,
    /// What an instruction must say for a reader to know the name.
    pub words: BTreeSet<String>,
    /// The standard class that has a member of this name, which the solution's class inherits or overrides.
    pub base: Option<String>,
    /// Whether tests import the symbol by name.
    pub imported: bool,
}

pub struct Usage<'a> {
    pub resolver: &'a Resolver<'a>,
    pub symbols: BTreeMap<Key, Symbol>,
    /// Each distinct call of a function or class, with where it is first made.
    pub calls: BTreeMap<ScopeId, BTreeMap<Arguments, Place>>,
    pub gaps: BTreeSet<String>,
    /// The definitions that tests have taken from a module so far.
    exported: BTreeSet<ScopeId>,
}

impl<'a> Usage<'a> {
    pub fn of(resolver: &'a Resolver<'a>) -> Self {
        let program = resolver.program;
        let mut usage = Self {
            resolver,
            symbols: BTreeMap::new(),
            calls: BTreeMap::new(),
            gaps: program.gaps.clone(),
            exported: BTreeSet::new(),
        };
        // Resolve the parts of an expression first, so that a long chain of calls doesn't recurse deeply.
        program.nodes_of(SourceRole::Test).for_each(|(id, _)| drop(resolver.values(id)));
        for (id, node) in program.nodes_of(SourceRole::Test) {
            match &node.expression {
                Expression::Import(specifier) => usage.import(node, specifier),
                Expression::Member { owner, name, imported } => usage.member(node, *owner, name, *imported),
                Expression::Call { callee, arguments } if !node.guarded => usage.call(node, *callee, arguments),
                Expression::Name { scope, name } if resolver.lexical(*scope, name, id).is_none() => {
                    if let Some((module, members)) = resolver.starred(node.file, name) {
                        let guarded = node.guarded || built_in::is_function(program.files[node.file].language, name);
                        let node = Node { expression: Expression::Unknown, guarded, ..*node };
                        members.iter().for_each(|member| usage.found(&node, module, name, member, false));
                    }
                }
                _ => {}
            }
        }
        if resolver.gave_up.get() {
            usage.gaps.insert("a chain of assignments or calls is too long to follow".into());
        }
        usage
    }

    /// How a function or class is called, if that can be seen.
    pub fn signature(&self, target: ScopeId) -> Option<&'a Signature> {
        let scopes = &self.resolver.program.scopes;
        if scopes[target].kind != ScopeKind::Class {
            return scopes[target].signature.as_ref();
        }
        self.resolver.lineage(target).scopes.into_iter().find_map(|class| {
            let mut written = ["__init__", "constructor", "__new__"].into_iter();
            let written = written.find_map(|name| self.resolver.own_member(class, name)?.values.first()?.scope());
            scopes[written.unwrap_or(class)].signature.as_ref()
        })
    }

    /// The keywords of a call that mean something to the solution, unlike the keys of plain data.
    pub fn keywords<'k>(&self, call: &'k Arguments) -> impl Iterator<Item = &'k String> {
        let known = call.keywords.iter().filter(|keyword| self.resolver.program.vocabulary.contains(*keyword));
        known.filter(|keyword| !matches!(keyword.as_str(), "__proto__" | "constructor" | "hasOwnProperty" | "toString"))
    }

    fn call(&mut self, node: &Node, callee: NodeId, arguments: &Arguments) {
        let program = self.resolver.program;
        let Some(target) = self.single(&self.resolver.callees(callee)).filter(|it| program.in_solution(*it)) else {
            return;
        };
        if let Some(module) = self.single(&self.resolver.values(callee)).filter(|module| *module != target)
            && program.in_solution(module)
            && !program.file_of(module).language.is_compiled()
        {
            self.export(node, program.scopes[module].file, DEFAULT, Some(target));
        }
        let mut arguments = arguments.clone();
        if let Expression::Member { owner, .. } = &program.nodes[callee].expression
            && self.single(&self.resolver.values(*owner)).is_some_and(|it| {
                program.scopes[it].kind == ScopeKind::Class && program.scopes[it].label != Some(ComponentKind::Variant)
            })
            && program.scopes[target].takes_self
        {
            arguments.positional = arguments.positional.saturating_sub(1);
        }
        let place = self.place(node);
        self.calls.entry(target).or_default().entry(arguments).or_insert(place);
    }

    fn add(&mut self, key: Key, kind: ComponentKind, file: FileId, node: &Node, certain: bool) -> &mut Symbol {
        let place = self.place(node);
        let certain = certain && !node.guarded;
        let symbol = self.symbols.entry(key).or_insert_with(|| Symbol {
            kind,
            file,
            certain,
            first_use: place.clone(),
            target: None,
            receivers: BTreeSet::new(),
            words: BTreeSet::new(),
            base: None,
            imported: false,
        });
        if certain && !symbol.certain {
            (symbol.certain, symbol.first_use) = (true, place);
        }
        symbol
    }

    fn kind(&self, target: Option<ScopeId>, function: ComponentKind, other: ComponentKind) -> ComponentKind {
        let Some(scope) = target.map(|target| &self.resolver.program.scopes[target]) else { return other };
        scope.label.unwrap_or(match scope.kind {
            ScopeKind::Class => ComponentKind::Class,
            ScopeKind::Function => function,
            _ => other,
        })
    }

    /// The one definition that something stands for, leaving aside what is foreign or unknown.
    fn single(&self, values: &Values) -> Option<ScopeId> {
        let program = self.resolver.program;
        let mut known: Vec<(Value, ScopeId)> = values.iter().filter_map(|it| Some((*it, it.scope()?))).collect();
        if known.len() > 1 {
            // Rust's `mod parse; pub use parse::parse;` gives one name to both.
            let is_rust = |scope: ScopeId| program.file_of(scope).language == Language::Rust;
            known.retain(|(_, scope)| !is_rust(*scope) || program.scopes[*scope].kind != ScopeKind::Module);
        }
        if let [(Value::Definition(scope), _)] = known[..] { Some(scope) } else { None }
    }

    fn require_readable(&mut self, node: &Node, file: FileId) {
        let file = &self.resolver.program.files[file];
        self.gaps
            .extend(file.problem.iter().filter(|_| !node.guarded).map(|problem| format!("{} {problem}", file.path)));
    }

    /// Whether a file is the tests' own `__init__.py` or folder, which the solution may happen to contain.
    fn is_test_package(&self, file: FileId) -> bool {
        self.resolver.python.folder(file).is_some_and(|folder| matches!(paths::file_name(folder), "test" | "tests"))
    }

    pub fn module_name(&self, file: FileId) -> String {
        match self.resolver.program.files[file].language {
            Language::Python => self.resolver.python.name(file),
            Language::JavaScript => self.resolver.program.files[file].path.clone(),
            Language::Go | Language::Rust => self.resolver.program.files[file].module.clone(),
        }
    }

    fn place(&self, node: &Node) -> Place {
        Place { file: self.resolver.program.files[node.file].path.clone(), line: node.line }
    }
}
