//! A script's syntax tree.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

pub type List = Vec<Chain>;

/// Pipelines that are joined by `&&` and `||`.
pub struct Chain {
    pub pipelines: Vec<Pipeline>,
    pub is_background: bool,
}

pub struct Pipeline {
    /// `Some(true)` after `&&`, and `Some(false)` after `||`.
    pub needs_success: Option<bool>,
    pub is_negated: bool,
    pub commands: Vec<Command>,
}

pub struct Command {
    pub line: u32,
    /// Where it is in the script. Empty inside backquotes and here-documents, which are read from a copy.
    pub span: Range<usize>,
    /// Where each word of a simple command is.
    pub word_spans: Vec<Range<usize>>,
    pub form: Form,
    pub redirections: Vec<Redirection>,
}

pub enum Form {
    Simple { assignments: Vec<(String, Word)>, words: Vec<Word> },
    If { branches: Vec<(List, List)>, otherwise: List },
    For { variable: String, words: Vec<Word>, body: List },
    While { condition: List, is_until: bool, body: List },
    Case { subject: Word, arms: Vec<List> },
    Group(List),
    Subshell(List),
    Function(String, Rc<Command>),
    Arithmetic(String),
}

pub enum Redirection {
    Write {
        target: Word,
        is_stdout: bool,
        appends: bool,
    },
    Read(Word),
    /// A here-document and its first line. It is filled in once the command's line has been read.
    Document(Rc<OnceCell<(u32, Word)>>),
}

pub type Word = Vec<Part>;

pub enum Part {
    Text(String),
    Variable {
        name: String,
        default: Word,
        is_quoted: bool,
    },
    Substitution(List),
    /// The source of an expansion that isn't worked out. It may assign the variables that it names.
    Opaque(String),
}
