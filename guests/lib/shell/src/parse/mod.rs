//! Reads bash's grammar. `programgen-scripts` lists a script's commands; this keeps how they depend on each other.

mod compound;
mod simple;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

use crate::syntax::{Chain, List, Pipeline, Word};

const MAX_DEPTH: u32 = 48;
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

/// The place at which a script can't be read any further.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub line: u32,
    pub kind: FaultKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The script ends inside a construct that starts with this text.
    Unclosed(&'static str),
    /// A keyword that closes or continues nothing.
    Stray(&'static str),
    /// A here-document's delimiter is there, but with spaces around it, so the commands after it are taken for text.
    UnendedDocument(String),
    /// The script may be valid in some shell.
    Unsupported,
}

/// The commands before the first fault, which a shell runs before it meets the fault.
pub fn script(source: &str, first_line: u32) -> (List, Option<Fault>) {
    let mut parser = Parser { length: source.len(), ..Parser::new(source, first_line, 0) };
    let mut list = Vec::new();
    let read = parser.list_into(&mut list).and_then(|()| match parser.rest {
        "" => Ok(()),
        _ => Err(parser.unexpected()),
    });
    (list, read.err().or(parser.unended_document))
}

type Parsed<T> = Result<T, Fault>;

struct Parser<'a> {
    rest: &'a str,
    /// The length of the whole script, or 0 if this reads a copy of a part.
    length: usize,
    /// The offsets at which the last blanks and comment started and ended.
    last_blanks: (usize, usize),
    line: u32,
    depth: u32,
    /// The here-documents that start on the next line.
    waiting: Vec<WaitingDocument>,
    unended_document: Option<Fault>,
}

struct WaitingDocument {
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<(u32, Word)>>,
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str, line: u32, depth: u32) -> Self {
        Self { rest, length: 0, last_blanks: (0, 0), line, depth, waiting: Vec::new(), unended_document: None }
    }

    fn offset(&self) -> usize {
        self.length.saturating_sub(self.rest.len())
    }

    /// The offset after the last word or operator.
    fn end_of_token(&self) -> usize {
        let (start, end) = self.last_blanks;
        if end == self.offset() { start } else { self.offset() }
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        self.line = self.line.saturating_add(taken.bytes().filter(|byte| *byte == b'\n').count() as u32);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|letter| !keep(letter)).unwrap_or(self.rest.len()))
    }

    fn next(&mut self) -> Option<char> {
        self.rest.chars().next().inspect(|letter| _ = self.take(letter.len_utf8()))
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.starts_with(text) && !self.take(text.len()).is_empty()
    }

    fn is_at(&self, keyword: &str) -> bool {
        self.rest.strip_prefix(keyword).is_some_and(|after| after.is_empty() || after.starts_with(ends_word))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.is_at(keyword) && self.eat(keyword)
    }

    /// Skips spaces and a comment.
    fn blanks(&mut self) {
        let start = self.end_of_token();
        while !self.take_while(|letter| letter == ' ' || letter == '\t').is_empty() || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.take_while(|letter| letter != '\n');
        }
        self.last_blanks = (start, self.offset());
    }

    fn blank_lines(&mut self) {
        self.blanks();
        while self.eat("\n") {
            for document in std::mem::take(&mut self.waiting) {
                self.document(document);
            }
            self.blanks();
        }
    }

    fn unexpected(&self) -> Fault {
        let stray = CLOSERS.into_iter().find(|closer| self.is_at(closer));
        Fault { line: self.line, kind: stray.map_or(FaultKind::Unsupported, FaultKind::Stray) }
    }

    /// Reads the keyword or bracket that must come next in a construct.
    fn expect(&mut self, closer: &str, (opener, line): (&'static str, u32)) -> Parsed<()> {
        if self.rest.is_empty() {
            return Err(Fault { line, kind: FaultKind::Unclosed(opener) });
        }
        if closer == ")" && self.eat(")") || self.keyword(closer) { Ok(()) } else { Err(self.unexpected()) }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Fault { line: self.line, kind: FaultKind::Unsupported });
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    fn list(&mut self) -> Parsed<List> {
        let mut list = Vec::new();
        self.list_into(&mut list).map(|()| list)
    }

    fn list_into(&mut self, list: &mut List) -> Parsed<()> {
        loop {
            self.blank_lines();
            let is_closed = self.rest.starts_with([')', ';']) || CLOSERS.iter().any(|closer| self.is_at(closer));
            if self.rest.is_empty() || is_closed {
                return Ok(());
            }
            let pipelines = self.pipelines()?;
            let is_background = self.eat("&");
            if !self.rest.starts_with(";;") && !self.rest.starts_with(";&") {
                self.eat(";");
            }
            list.push(Chain { pipelines, is_background });
        }
    }

    fn pipelines(&mut self) -> Parsed<Vec<Pipeline>> {
        let mut pipelines = vec![self.pipeline(None)?];
        while let Some(operator) = ["&&", "||"].into_iter().find(|operator| self.eat(operator)) {
            self.require_more(operator)?;
            pipelines.push(self.pipeline(Some(operator == "&&"))?);
        }
        Ok(pipelines)
    }

    fn pipeline(&mut self, needs_success: Option<bool>) -> Parsed<Pipeline> {
        let mut is_negated = false;
        while let Some(prefix) = ["!", "time"].into_iter().find(|prefix| self.keyword(prefix)) {
            is_negated ^= prefix == "!";
            self.blanks();
        }
        let mut commands = vec![self.nested(Self::command)?];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.require_more("|")?;
            commands.push(self.nested(Self::command)?);
        }
        Ok(Pipeline { needs_success, is_negated, commands })
    }

    fn require_more(&mut self, operator: &'static str) -> Parsed<()> {
        let line = self.line;
        self.blank_lines();
        if self.rest.is_empty() { Err(Fault { line, kind: FaultKind::Unclosed(operator) }) } else { Ok(()) }
    }
}

fn ends_word(letter: char) -> bool {
    matches!(letter, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

pub fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}
