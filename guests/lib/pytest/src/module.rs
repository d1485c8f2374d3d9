use std::cell::{OnceCell, RefCell};

use programgen_sdk::{FileError, Tree};
use ruff_python_ast::name::Name;
use ruff_python_ast::{Expr, Stmt, StmtFunctionDef};
use ruff_python_parser::{ParseErrorType, parse_module};
use ruff_text_size::TextRange;
use rustc_hash::FxHashMap;

use crate::Span;
use crate::scope::{Binding, Scope};

/// The largest Python file that is parsed. Its syntax tree takes about fifteen times as much memory.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// A Python file that parsed.
pub struct Module {
    /// The path from the root of the suite's tree.
    pub path: String,
    /// The source, with `\n` for every line end.
    pub source: String,
    /// A statement that Python refuses where it stands, such as a `return` outside any function.
    pub misplaced: Option<Unparsed>,
    pub(crate) scope: Scope,
    /// Caches the stem (the path without `.py`) that each import refers to, keyed by its leading dots and its name.
    pub(crate) located: RefCell<FxHashMap<(u32, Name), Option<String>>>,
    line_ends: OnceCell<Vec<usize>>,
}

/// A piece of a module or of one of its classes. The branches and handlers around it are not kept.
#[derive(Clone, Copy)]
pub enum Code<'s> {
    Function(&'s StmtFunctionDef),
    Assignment(&'s str, &'s Expr),
    Expression(&'s Expr),
    Statement(&'s Stmt),
}

/// A Python file that didn't parse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unparsed {
    pub path: String,
    /// The line at which Python would reject the file. `None` if the file could not be read, which doesn't show that it
    /// is invalid.
    pub line: Option<u32>,
    pub message: String,
}

impl std::fmt::Display for Unparsed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(f, "{} doesn't parse at line {line}: {}", self.path, self.message),
            None => write!(f, "{} could not be read: {}", self.path, self.message),
        }
    }
}

impl Module {
    pub(crate) fn load(tree: &Tree, path: &str) -> Result<Self, Unparsed> {
        let unparsed = |line, message| Unparsed { path: path.to_owned(), line, message };
        let bytes = read(tree, path).map_err(|error| unparsed(None, error.to_string()))?;
        let source = decode(bytes).map_err(|(line, message)| unparsed(Some(line), message.to_owned()))?;
        Self::parse(path, source)
    }

    /// Parses source that has `\n` for every line end.
    pub fn parse(path: &str, source: String) -> Result<Self, Unparsed> {
        let parsed = parse_module(&source).map_err(|error| {
            let line = programgen_sdk::text::line_at(&source, error.location.start().to_usize());
            // The limit is this parser's own.
            let line = Some(line).filter(|_| !matches!(error.error, ParseErrorType::RecursionLimitExceeded));
            Unparsed { path: path.to_owned(), line, message: error.error.to_string() }
        })?;
        let misplaced = crate::misplaced::first(parsed.suite()).map(|(start, message)| {
            let line = Some(programgen_sdk::text::line_at(&source, start.to_usize()));
            Unparsed { path: path.to_owned(), line, message: message.to_owned() }
        });
        let scope = Scope::of(parsed.into_suite());
        Ok(Self {
            path: path.to_owned(),
            source,
            misplaced,
            scope,
            located: RefCell::default(),
            line_ends: OnceCell::new(),
        })
    }

    pub fn code(&self) -> Vec<Code<'_>> {
        let mut code = Vec::new();
        self.scope.code(&mut code);
        code
    }

    /// The modules that this one imports whenever it runs, by their dotted names.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        self.scope.imports.iter().map(|import| import.module.as_str())
    }

    /// The expression that the module assigns to a name.
    pub fn value(&self, name: &str) -> Option<&Expr> {
        match self.scope.get(name)? {
            Binding::Value(value, _) => Some(value),
            _ => None,
        }
    }

    pub fn span(&self, range: TextRange) -> Span<'_> {
        Span { module: self, range }
    }

    /// The line, counted from 1, that contains a byte offset.
    pub fn line_at(&self, offset: usize) -> u32 {
        let ends = self.line_ends.get_or_init(|| memchr::memchr_iter(b'\n', self.source.as_bytes()).collect());
        u32::try_from(ends.partition_point(|end| *end < offset) + 1).unwrap_or(u32::MAX)
    }

    /// Whether the module makes up names as it runs, so that a test may exist with no `def` of its name.
    pub(crate) fn generates_names(&self) -> bool {
        ["globals()", "locals()", "vars()", "setattr(", "exec("].iter().any(|call| self.source.contains(call))
    }
}

fn read(tree: &Tree, path: &str) -> Result<Vec<u8>, FileError> {
    match tree.stat(path)?.size {
        size if size > MAX_FILE_BYTES => {
            Err(FileError::Limit(format!("it has {size} bytes, and at most {MAX_FILE_BYTES} are parsed")))
        }
        size => tree.read_at(path, 0, size as usize),
    }
}

/// Decodes as Python does, or gives the line at which Python would refuse, and why.
fn decode(bytes: Vec<u8>) -> Result<String, (u32, &'static str)> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err((1, "it is UTF-16, which Python doesn't read; save it as UTF-8"));
    }
    let mut source = match String::from_utf8(bytes) {
        Ok(source) => source,
        // Decode as Latin-1, the usual legacy encoding. For any other, this still keeps the ASCII that the syntax is
        // made of.
        Err(error) if declares_legacy_encoding(error.as_bytes()) => {
            error.as_bytes().iter().copied().map(char::from).collect()
        }
        Err(error) => {
            let line = error.as_bytes().iter().take(error.utf8_error().valid_up_to()).filter(|byte| **byte == b'\n');
            return Err((line.count() as u32 + 1, "it is not UTF-8 and declares no other encoding; save it as UTF-8"));
        }
    };
    if source.starts_with('\u{feff}') {
        source.remove(0);
    }
    if source.as_bytes().contains(&b'\r') {
        source = source.replace("\r\n", "\n").replace('\r', "\n");
    }
    Ok(source)
}

fn declares_legacy_encoding(bytes: &[u8]) -> bool {
    bytes.split(|byte| *byte == b'\n').take(2).map(String::from_utf8_lossy).any(|line| {
        line.trim_start().starts_with('#')
            && (line.contains("coding:") || line.contains("coding="))
            && !line.to_ascii_lowercase().contains("utf")
    })
}
