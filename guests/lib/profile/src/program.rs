//! Source files of any language as one graph: scopes that bind names, and expressions that refer to each other.

use std::collections::{BTreeMap, BTreeSet};

pub use crate::builder::Builder;
use crate::signature::{Arguments, Signature};
use crate::{ComponentKind, Language};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    /// Whether installing the package makes this Python module, so that it may have any name.
    pub is_built: bool,
    /// The import path, in Go and Rust.
    pub module: String,
    /// The Go package or the root of the Rust crate that the file is compiled into.
    pub package: FileId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Module,
    Class,
    Function,
    Object,
    /// The variables of a block in Go or Rust, each visible only after its declaration.
    Block,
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
    /// Whether a method calls the method that it overrides.
    pub calls_super: bool,
    /// The name under which pytest hands out the function's result.
    pub fixture: Option<String>,
    /// What a profile calls it, if that doesn't follow from its kind.
    pub label: Option<ComponentKind>,
    /// The names of a Rust module that other crates can see.
    pub public: BTreeSet<String>,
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
    /// A tuple, or a container of values whose types are declared.
    Holder(Vec<NodeId>),
    Part {
        whole: NodeId,
        index: usize,
    },
}

pub struct Node {
    pub expression: Expression,
    pub file: FileId,
    pub line: u32,
    /// Whether a test can pass though this fails or never runs, as under `except ImportError`.
    pub guarded: bool,
}

/// An assignment to a member.
pub struct Store {
    pub owner: NodeId,
    pub value: NodeId,
    pub file: FileId,
}

/// A Python function that a test runner may run.
pub struct Test {
    pub name: String,
    pub file: FileId,
    pub nodes: std::ops::Range<NodeId>,
}

#[derive(Default)]
pub struct Program {
    pub files: Vec<File>,
    pub scopes: Vec<Scope>,
    pub nodes: Vec<Node>,
    pub tests: Vec<Test>,
    pub stores: BTreeMap<String, Vec<Store>>,
    /// The classes and objects whose bodies bind each name.
    pub definers: BTreeMap<String, Vec<ScopeId>>,
    pub by_path: BTreeMap<String, FileId>,
    /// Go's packages and Rust's crates, by the name that imports them.
    pub packages: BTreeMap<String, FileId>,
    pub go_modules: BTreeSet<String>,
    /// Whether one Go package of the solution imports another.
    pub imports_own_module: bool,
    /// The names of crates whose manifest comes with the tests.
    pub given_names: BTreeSet<String>,
    /// Each `package.json`, by its folder.
    pub manifests: BTreeMap<String, serde_json::Value>,
    /// The paths of the files in languages that aren't parsed.
    pub other_files: BTreeSet<String>,
    /// The solution's committed build output, which isn't parsed.
    pub bundles: BTreeSet<String>,
    /// Words that the solution could take as a keyword or an option.
    pub vocabulary: BTreeSet<String>,
    /// Why parts of the tests can't be profiled.
    pub gaps: BTreeSet<String>,
}

impl Scope {
    pub fn new(kind: ScopeKind, name: &str, file: FileId, parent: Option<ScopeId>) -> Self {
        Self {
            kind,
            file,
            parent,
            name: name.to_owned(),
            names: BTreeMap::new(),
            inherits: Vec::new(),
            results: Vec::new(),
            signature: None,
            is_property: false,
            takes_self: false,
            calls_super: false,
            fixture: None,
            label: None,
            public: BTreeSet::new(),
        }
    }
}

impl Program {
    pub fn empty() -> Self {
        let constant = |expression| Node { expression, file: FileId::MAX, line: 0, guarded: false };
        Self { nodes: vec![constant(Expression::Unknown), constant(Expression::Foreign)], ..Self::default() }
    }

    /// Adds a file that has an empty module.
    pub fn add_file(&mut self, path: &str, language: Language, role: SourceRole) -> FileId {
        let file = self.files.len();
        self.files.push(File {
            path: path.to_owned(),
            language,
            role,
            scope: self.scopes.len(),
            problem: None,
            es_module: false,
            is_built: false,
            module: String::new(),
            package: file,
        });
        self.scopes.push(Scope::new(ScopeKind::Module, "", file, None));
        if role != SourceRole::Instruction && !language.is_compiled() {
            self.by_path.insert(path.to_owned(), file);
        }
        file
    }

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
