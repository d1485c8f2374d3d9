//! Whether code can fail without asserting: by raising on what the agent made.

use programgen_pytest::ast::visitor::{Visitor, walk_expr, walk_stmt};
use programgen_pytest::ast::{ExceptHandler, Expr, ExprCall, Stmt, StmtTry};
use programgen_pytest::{Code, Module, last_name};

pub const MAX_DEPTH: u32 = 100;

const HARMLESS: [&str; 33] = [
    "Path",
    "abspath",
    "all",
    "any",
    "append",
    "basename",
    "bool",
    "dirname",
    "endswith",
    "exists",
    "format",
    "info",
    "insert",
    "is_dir",
    "is_file",
    "isdir",
    "isfile",
    "isinstance",
    "join",
    "len",
    "lower",
    "print",
    "repr",
    "resolve",
    "rstrip",
    "skip",
    "sleep",
    "split",
    "splitlines",
    "startswith",
    "str",
    "strip",
    "system",
];
const OPENERS: [&str; 9] =
    ["getsize", "listdir", "open", "read", "read_bytes", "read_text", "readline", "readlines", "stat"];
/// Modules whose import says nothing of the agent's work.
const COMMON_MODULES: [&str; 24] = [
    "__future__",
    "collections",
    "csv",
    "datetime",
    "glob",
    "hashlib",
    "io",
    "itertools",
    "json",
    "logging",
    "math",
    "os",
    "pathlib",
    "pytest",
    "random",
    "re",
    "shutil",
    "string",
    "subprocess",
    "sys",
    "tempfile",
    "time",
    "typing",
    "unittest",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Risk {
    #[default]
    None,
    /// It raises only if a file or a program is missing.
    Missing,
    /// It may raise on a file's content, or on what the agent's code does.
    Any,
}

#[derive(Default)]
pub struct Scan<'s> {
    pub risk: Risk,
    /// Whether it has a `raise` or an `exit` that nothing catches.
    pub raises: bool,
    /// Whether it has an `assert`.
    pub asserts: bool,
    /// The values that it writes to files.
    pub written: Vec<&'s Expr>,
    may_write: bool,
    /// Functions whose code is scanned too, so that calling them adds nothing.
    own: Vec<&'s str>,
    is_caught: bool,
    depth: u32,
}

impl<'s> Scan<'s> {
    pub fn of(statements: &'s [Stmt]) -> Self {
        let mut scan = Self::default();
        scan.visit_body(statements);
        scan
    }

    /// A module with all its functions.
    pub fn whole(module: &'s Module) -> Self {
        Self::default().module(module, true)
    }

    /// What a module does as it is imported.
    pub fn loading(module: &'s Module) -> Self {
        Self::default().module(module, false)
    }

    /// Like `whole`, where writing a file is taken to succeed.
    pub fn writing(module: &'s Module) -> Self {
        Self { may_write: true, ..Self::default() }.module(module, true)
    }

    fn module(self, module: &'s Module, with_functions: bool) -> Self {
        let code = module.code();
        let functions = code.iter().filter(|_| with_functions).filter_map(|piece| match *piece {
            Code::Function(function) => Some(function),
            _ => None,
        });
        let mut scan = Self { own: functions.clone().map(|function| function.name.as_str()).collect(), ..self };
        scan.own.sort_unstable();
        functions.for_each(|function| scan.visit_body(&function.body));
        for piece in &code {
            match *piece {
                Code::Assignment(_, value) | Code::Expression(value) => scan.visit_expr(value),
                Code::Statement(statement) => scan.visit_stmt(statement),
                Code::Function(_) => {}
            }
        }
        scan
    }

    fn note(&mut self, risk: Risk) {
        if !self.is_caught {
            self.risk = self.risk.max(risk);
        }
    }

    fn call(&mut self, call: &'s ExprCall) {
        let name = last_name(&call.func);
        let owner = call.func.as_attribute_expr().map_or("", |method| last_name(&method.value));
        let has = |keyword| call.arguments.find_keyword(keyword).is_some();
        let is_zero =
            |status: &Expr| status.as_number_literal_expr().and_then(|it| it.value.as_int()?.as_u8()) == Some(0);
        let mode = call.arguments.find_argument_value("mode", 1).and_then(Expr::as_string_literal_expr);
        match name {
            "write" | "write_text" | "dump" if self.may_write => self.written.extend(call.arguments.args.first()),
            "makedirs" | "mkdir" | "close" if self.may_write => {}
            "open" if self.may_write && mode.is_some_and(|mode| mode.value.to_str() == "w") => {}
            "exit" | "_exit" | "quit" => self.raises |= !call.arguments.args.iter().all(is_zero),
            "run" | "call" if owner == "subprocess" && !has("check") && !has("timeout") => self.note(Risk::Missing),
            _ if OPENERS.contains(&name) && ["", "os", "path"].contains(&owner) => self.note(Risk::Missing),
            _ if OPENERS.contains(&name) && name != "open" && call.arguments.is_empty() => self.note(Risk::Missing),
            _ if HARMLESS.contains(&name) || self.own.binary_search(&name).is_ok() => {}
            _ if owner == "self" && name.starts_with("assert") => self.asserts = true,
            _ => self.note(Risk::Any),
        }
    }

    fn attempt(&mut self, attempt: &'s StmtTry) {
        let handlers = || attempt.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| handler);
        let catches_all =
            handlers().any(|it| it.type_.as_deref().is_none_or(|kind| last_name(kind).ends_with("Exception")));
        let was_caught = self.is_caught;
        self.is_caught |= catches_all;
        self.visit_body(&attempt.body);
        self.is_caught = was_caught;
        handlers().for_each(|handler| self.visit_body(&handler.body));
        self.visit_body(&attempt.orelse);
        self.visit_body(&attempt.finalbody);
    }
}

impl<'s> Visitor<'s> for Scan<'s> {
    fn visit_stmt(&mut self, statement: &'s Stmt) {
        match statement {
            Stmt::Try(attempt) => return self.attempt(attempt),
            Stmt::Assert(assert) => {
                self.asserts = true;
                return self.visit_expr(&assert.test);
            }
            Stmt::Raise(_) => self.raises |= !self.is_caught,
            Stmt::Import(import) if import.names.iter().any(|alias| !is_common(&alias.name)) => self.note(Risk::Any),
            Stmt::ImportFrom(import) if !import.module.as_deref().is_some_and(is_common) => self.note(Risk::Any),
            Stmt::Assign(assign) if assign.targets.iter().any(Expr::is_tuple_expr) => self.note(Risk::Any),
            _ => {}
        }
        walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'s Expr) {
        match expression {
            _ if self.depth == MAX_DEPTH => return self.note(Risk::Any),
            Expr::Call(call) => self.call(call),
            Expr::Subscript(_) | Expr::Await(_) => self.note(Risk::Any),
            _ => {}
        }
        self.depth += 1;
        walk_expr(self, expression);
        self.depth -= 1;
    }

    fn visit_annotation(&mut self, _: &'s Expr) {}
}

pub fn is_common(module: &str) -> bool {
    COMMON_MODULES.contains(&module.split('.').next().unwrap_or_default())
}
