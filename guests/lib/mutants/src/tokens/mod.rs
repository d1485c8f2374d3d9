//! Languages that are read as tokens, with no parser. Only what is unmistakable is changed.

mod dialect;
mod functions;
mod lexer;
mod quiet;
mod statements;
mod stubs;
mod values;

use std::collections::BTreeSet;
use std::ops::Range;

pub use self::dialect::Dialect;
use self::lexer::{Kind, Token};
use crate::edit::Edit;
use crate::harmless::listed;
use crate::sites::{Context, Sites};

/// How many tokens are looked at to find the end of a statement, a condition or a function's head.
const MAX_AHEAD: usize = 200;

struct File<'a> {
    source: &'a str,
    dialect: &'static Dialect,
    tokens: Vec<Token<'a>>,
}

struct Reader<'r, 'a> {
    sites: &'r mut Sites<'a>,
    file: &'r File<'a>,
    /// For each token, whether it is harmless.
    quiet: Vec<bool>,
    /// The variables that were declared with a value.
    initialised: BTreeSet<&'a str>,
    /// The tokens of the last condition.
    condition: Range<usize>,
    /// The conditions of the enclosing `while` loops, each with the token that ends the loop.
    loops: Vec<(&'a str, usize)>,
    /// Changes before this token are late.
    late_until: usize,
}

pub fn read(sites: &mut Sites, dialect: &'static Dialect) {
    let source = sites.source;
    let file = File { source, dialect, tokens: lexer::tokens(source, sites.start, dialect) };
    if let Some((open, close)) = dialect.disable
        && file.tokens.iter().any(|token| sites.lines.any_written(&token.span()))
    {
        sites.removals.push(Edit::line_at(source, sites.start, open));
        sites.removals.extend((!close.is_empty()).then(|| Edit::line_at(source, source.len(), close)));
    }
    let quiet = file.quiet_tokens();
    let mut functions = file.functions(&quiet).into_iter().peekable();
    let mut reader = Reader {
        sites,
        file: &file,
        quiet,
        initialised: BTreeSet::new(),
        condition: 0..0,
        loops: Vec::new(),
        late_until: 0,
    };
    let mut body = 0..0;
    for index in 0..file.tokens.len() {
        if let Some((tokens, function)) = functions.next_if(|(tokens, _)| tokens.start == index) {
            reader.sites.context = Context::default();
            reader.sites.enter(function);
            body = tokens;
        } else if index == body.end {
            reader.sites.context = Context::default();
        }
        reader.token(index, body.contains(&index) || !dialect.is_compiled());
    }
}

impl Reader<'_, '_> {
    fn token(&mut self, index: usize, is_code: bool) {
        self.note_declaration(index);
        self.loops.pop_if(|(_, end)| *end <= index);
        self.sites.context.is_late = index < self.late_until;
        if self.quiet[index] {
            return;
        }
        if is_code {
            self.condition(index);
            self.statement(index);
            self.operator(index);
        }
        self.constant(index, is_code);
    }

    fn late_until(&mut self, end: usize) {
        self.late_until = self.late_until.max(end);
        self.sites.context.is_late = true;
    }
}

impl<'a> File<'a> {
    /// The text of a token, or nothing beyond the file's end.
    fn at(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    fn before(&self, index: usize) -> &'a str {
        index.checked_sub(1).map_or("", |before| self.at(before))
    }

    fn is(&self, index: usize, kind: Kind) -> bool {
        self.tokens.get(index).is_some_and(|token| token.kind == kind)
    }

    fn starts_line(&self, index: usize) -> bool {
        self.tokens.get(index).is_none_or(|token| token.starts_line)
    }

    fn close(&self, index: usize) -> Option<usize> {
        self.tokens.get(index)?.close
    }

    /// The bytes of some tokens.
    fn span(&self, tokens: Range<usize>) -> Range<usize> {
        let tokens = self.tokens.get(tokens).unwrap_or_default();
        tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.start..last.end())
    }

    fn text(&self, tokens: Range<usize>) -> &'a str {
        self.source.get(self.span(tokens)).unwrap_or_default()
    }

    /// The tokens from `start` on, stepping over what is in brackets.
    fn level(&self, start: usize) -> impl Iterator<Item = usize> {
        let indices = std::iter::successors(Some(start), |index| Some(self.close(*index).unwrap_or(*index) + 1));
        indices.take_while(|index| *index < self.tokens.len()).take(MAX_AHEAD)
    }

    /// The token after a name such as `a.b::c`.
    fn path_end(&self, start: usize) -> usize {
        let joins = |index: &usize| matches!(self.at(*index), "." | "::" | "->") && self.is(index + 1, Kind::Name);
        start + 1 + 2 * (start + 1..).step_by(2).take(8).take_while(joins).count()
    }

    /// The token after the statement that goes on at `start`, with its `;` if it has one.
    fn statement_end(&self, start: usize) -> Option<usize> {
        let mut last = start;
        for index in self.level(start) {
            let is_complete = self.tokens[last].ends_value() || listed("} ++ -- break continue return", self.at(last));
            match self.at(index) {
                ";" => return Some(index + 1),
                ")" | "]" | "}" => return Some(index),
                "." | "|>" => {}
                _ if index > start && !self.dialect.semicolons && self.starts_line(index) && is_complete => {
                    return Some(index);
                }
                _ => {}
            }
            last = self.close(index).unwrap_or(index);
        }
        (last + 1 == self.tokens.len()).then_some(last + 1)
    }
}
