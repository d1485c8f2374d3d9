//! Source files of any language as one graph: scopes that bind names, and expressions that refer to each other.

use std::collections::{BTreeMap, BTreeSet};

use crate::Language;
use crate::signature::{Arguments, Signature};

pub type FileId = usize;
pub type ScopeId = usize;
pub type NodeId = usize;

/// An expression that could be anything.
pub const UNKNOWN: NodeId = 0;
/// An expression that is certainly not the solution's, such as a literal.
pub const FOREIGN: NodeId = 1;
/// The name of a [`Store`] that gives its owner every member of its value.
pub const ALL_MEMBERS: &str = "*";
/// The deepest nesting of statements and expressions that is read.
pub const MAX_NESTING: usize = 400;
pub const TOO_DEEP: &str = "is nested too deeply";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceRole {
    Solution,
    Test,
    /// An import statement that the instruction shows.
    Instruction,
}

pub struct File {
    pub path: String,
    pub language: Language,
    pub role: SourceRole,
    pub scope: ScopeId,
    /// Why the file could not be read in full.
    pub problem: Option<String>,
    /// Whether the file uses JavaScript's `export`.
    pub es_module: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Module,
    Class,
    Function,
    Object,
}

pub struct Binding {
    pub value: NodeId,
    /// The first node that can see the binding.
    pub from: NodeId,
    /// Whether the binding may not happen, so that earlier bindings stay possible.
    pub conditional: bool,
}

pub struct Scope {
    pub kind: ScopeKind,
    pub file: FileId,
    pub parent: Option<ScopeId>,
    pub name: String,
    pub names: BTreeMap<String, Vec<Binding>>,
    /// Where to look for members that the scope lacks: base classes, `import *`, or the target of `__getattr__`.
    pub inherits: Vec<NodeId>,
    /// What a function returns, or what `module.exports` is set to.
    pub results: Vec<NodeId>,
    pub signature: Option<Signature>,
    pub is_property: bool,
    /// A Python method whose first parameter is the instance.
    pub takes_self: bool,
    /// The name under which pytest hands out the function's result.
    pub fixture: Option<String>,
}

pub enum Expression {
    Unknown,
    Foreign,
    Name {
        scope: ScopeId,
        name: String,
    },
    Member {
        owner: NodeId,
        name: String,
        imported: bool,
    },
    Call {
        callee: NodeId,
        arguments: Arguments,
    },
    Import(String),
    Definition(ScopeId),
    InstanceOf(NodeId),
    /// What `with` binds.
    Entered(NodeId),
    /// A parameter that pytest may fill.
    Fixture {
        scope: ScopeId,
        name: String,
    },
    Either(Vec<NodeId>),
}

pub struct Node {
    pub expression: Expression,
    pub file: FileId,
    pub line: u32,
    /// Whether the code expects that this may fail, as under `except ImportError`.
    pub guarded: bool,
}

/// An assignment to a member.
pub struct Store {
    pub owner: NodeId,
    pub value: NodeId,
    pub file: FileId,
}

pub struct Program {
    pub files: Vec<File>,
    pub scopes: Vec<Scope>,
    pub nodes: Vec<Node>,
    pub stores: BTreeMap<String, Vec<Store>>,
    /// The classes and objects whose bodies bind each name.
    pub definers: BTreeMap<String, Vec<ScopeId>>,
    pub by_path: BTreeMap<String, FileId>,
    /// Each `package.json`, by its folder.
    pub manifests: BTreeMap<String, serde_json::Value>,
    /// The paths of the files in languages that aren't parsed.
    pub other_files: BTreeSet<String>,
    /// Words that the solution could take as a keyword or an option.
    pub vocabulary: BTreeSet<String>,
    /// Why parts of the tests can't be profiled.
    pub gaps: BTreeSet<String>,
}

impl Default for Program {
    fn default() -> Self {
        let constant = |expression| Node { expression, file: FileId::MAX, line: 0, guarded: false };
        Self {
            files: Vec::new(),
            scopes: Vec::new(),
            nodes: vec![constant(Expression::Unknown), constant(Expression::Foreign)],
            stores: BTreeMap::new(),
            definers: BTreeMap::new(),
            by_path: BTreeMap::new(),
            manifests: BTreeMap::new(),
            other_files: BTreeSet::new(),
            vocabulary: BTreeSet::new(),
            gaps: BTreeSet::new(),
        }
    }
}

impl Program {
    pub fn file_of(&self, scope: ScopeId) -> &File {
        &self.files[self.scopes[scope].file]
    }

    pub fn in_solution(&self, scope: ScopeId) -> bool {
        self.file_of(scope).role == SourceRole::Solution
    }

    /// The expressions in files of one role, each after its parts.
    pub fn nodes_of(&self, role: SourceRole) -> impl Iterator<Item = (NodeId, &Node)> {
        let has_role = move |node: &Node| self.files.get(node.file).is_some_and(|file| file.role == role);
        self.nodes.iter().enumerate().filter(move |(_, node)| has_role(node))
    }
}

/// Adds one file to a program.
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
        let file = program.files.len();
        let scope = program.scopes.len();
        program.files.push(File { path: path.to_owned(), language, role, scope, problem: None, es_module: false });
        if role != SourceRole::Instruction {
            program.by_path.insert(path.to_owned(), file);
        }
        let is_aside = ["bench", "demo", "doc/", "docs/", "example"].iter().any(|folder| path.starts_with(folder));
        let is_library = role == SourceRole::Solution && !is_aside;
        let line_starts = source.match_indices('\n').map(|(offset, _)| offset + 1).collect();
        let mut builder =
            Self { program, file, scope, conditional: false, guarded: false, depth: 0, is_library, line_starts };
        builder.new_scope(ScopeKind::Module, "");
        builder.current().parent = None;
        builder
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
        self.program.scopes.push(Scope {
            kind,
            file: self.file,
            parent: Some(self.scope),
            name: name.to_owned(),
            names: BTreeMap::new(),
            inherits: Vec::new(),
            results: Vec::new(),
            signature: None,
            is_property: false,
            takes_self: false,
            fixture: None,
        });
        self.program.scopes.len() - 1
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

    pub fn imported(&mut self, module: NodeId, name: &str, offset: usize) -> NodeId {
        self.node_at(Expression::Member { owner: module, name: name.to_owned(), imported: true }, offset)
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
