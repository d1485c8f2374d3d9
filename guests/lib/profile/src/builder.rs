//! Adds one file's scopes and expressions to a program.

use crate::program::{
    ALL_MEMBERS, Binding, Expression, File, FileId, MAX_NESTING, Node, NodeId, Program, Scope, ScopeId, ScopeKind,
    SourceRole, Store, TOO_DEEP,
};
use crate::{ComponentKind, Language};

pub struct Builder<'a> {
    pub program: &'a mut Program,
    pub file: FileId,
    pub scope: ScopeId,
    pub conditional: bool,
    pub guarded: bool,
    pub depth: usize,
    /// The file is part of the solution's package, unlike its examples.
    is_library: bool,
    line_starts: Vec<usize>,
}

impl<'a> Builder<'a> {
    pub fn new(program: &'a mut Program, path: &str, language: Language, role: SourceRole, source: &str) -> Self {
        let file = program.add_file(path, language, role);
        Self::resume(program, file, source)
    }

    /// Adds to a file that the program has already.
    pub fn resume(program: &'a mut Program, file: FileId, source: &str) -> Self {
        let File { ref path, role, scope, .. } = program.files[file];
        let is_aside = ["bench", "demo", "doc/", "docs/", "example"].iter().any(|folder| path.starts_with(folder));
        let is_library = role == SourceRole::Solution && !is_aside;
        let line_starts = source.match_indices('\n').map(|(offset, _)| offset + 1).collect();
        Self { program, file, scope, conditional: false, guarded: false, depth: 0, is_library, line_starts }
    }

    pub fn this_file(&mut self) -> &mut File {
        &mut self.program.files[self.file]
    }

    pub fn current(&mut self) -> &mut Scope {
        &mut self.program.scopes[self.scope]
    }

    pub fn line(&self, offset: usize) -> u32 {
        u32::try_from(self.line_starts.partition_point(|start| *start <= offset) + 1).unwrap_or(u32::MAX)
    }

    /// Enters one more level of nesting, if the limit allows. The caller must then lower `depth` again.
    pub fn descend(&mut self) -> bool {
        if self.depth == MAX_NESTING {
            self.this_file().problem = Some(TOO_DEEP.into());
            return false;
        }
        self.depth += 1;
        true
    }

    pub fn new_scope(&mut self, kind: ScopeKind, name: &str) -> ScopeId {
        self.program.scopes.push(Scope::new(kind, name, self.file, Some(self.scope)));
        self.program.scopes.len() - 1
    }

    /// A type of Go or Rust.
    pub fn new_type(&mut self, name: &str, label: ComponentKind) -> ScopeId {
        let scope = self.new_scope(ScopeKind::Class, name);
        self.program.scopes[scope].label = Some(label);
        scope
    }

    pub fn node_at(&mut self, expression: Expression, offset: usize) -> NodeId {
        let node = Node { expression, file: self.file, line: self.line(offset), guarded: self.guarded };
        self.program.nodes.push(node);
        self.program.nodes.len() - 1
    }

    /// An expression that no finding points at.
    pub fn node(&mut self, expression: Expression) -> NodeId {
        self.node_at(expression, 0)
    }

    pub fn name(&mut self, name: &str, offset: usize) -> NodeId {
        self.node_at(Expression::Name { scope: self.scope, name: name.to_owned() }, offset)
    }

    pub fn member(&mut self, owner: NodeId, name: &str, offset: usize) -> NodeId {
        self.node_at(Expression::Member { owner, name: name.to_owned(), imported: false }, offset)
    }

    /// A member that is assigned to, which works whether or not the owner has it.
    pub fn assigned_member(&mut self, owner: NodeId, name: &str, offset: usize) {
        let member = self.member(owner, name, offset);
        self.program.nodes[member].guarded = true;
    }

    pub fn imported(&mut self, module: NodeId, name: &str, offset: usize) -> NodeId {
        self.node_at(Expression::Member { owner: module, name: name.to_owned(), imported: true }, offset)
    }

    pub fn part(&mut self, whole: NodeId, index: usize) -> NodeId {
        self.node(Expression::Part { whole, index })
    }

    pub fn instance(&mut self, scope: ScopeId) -> NodeId {
        let definition = self.node(Expression::Definition(scope));
        self.node(Expression::InstanceOf(definition))
    }

    pub fn bind(&mut self, name: &str, value: NodeId) {
        self.bind_in(self.scope, name, value, self.conditional);
    }

    pub fn bind_in(&mut self, scope: ScopeId, name: &str, value: NodeId, conditional: bool) {
        self.name_if_anonymous(value, name);
        let binding = Binding { value, from: self.program.nodes.len(), conditional };
        let definer = &mut self.program.scopes[scope];
        if matches!(definer.kind, ScopeKind::Class | ScopeKind::Object) && !definer.names.contains_key(name) {
            self.program.definers.entry(name.to_owned()).or_default().push(scope);
        }
        definer.names.entry(name.to_owned()).or_default().push(binding);
    }

    pub fn store(&mut self, owner: NodeId, name: &str, value: NodeId) {
        self.name_if_anonymous(value, name);
        self.program.stores.entry(name.to_owned()).or_default().push(Store { owner, value, file: self.file });
    }

    pub fn learn_word(&mut self, word: &str) {
        if self.is_library && word.len() <= 64 && !self.program.vocabulary.contains(word) {
            self.program.vocabulary.insert(word.to_owned());
        }
    }

    /// An anonymous function, class or object takes the first name that it is given.
    fn name_if_anonymous(&mut self, value: NodeId, name: &str) {
        if let Expression::Definition(scope) = self.program.nodes[value].expression
            && self.program.scopes[scope].name.is_empty()
            && name != ALL_MEMBERS
        {
            self.program.scopes[scope].name = name.to_owned();
        }
    }
}
