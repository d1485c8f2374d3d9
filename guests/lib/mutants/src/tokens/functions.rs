//! Finds the functions that have a body in braces. Those inside another are part of it.

use std::ops::Range;

use super::dialect::Functions;
use super::lexer::Kind;
use super::{File, MAX_AHEAD};
use crate::edit::Edit;
use crate::harmless::{self, listed};
use crate::sites::Function;

/// The tokens of a function's parts.
pub struct Head {
    pub start: usize,
    pub name: usize,
    /// From after the parameters to the body's brace.
    pub tail: Range<usize>,
}

impl File<'_> {
    /// Each function, after the tokens of its body.
    pub(super) fn functions(&self, quiet: &[bool]) -> Vec<(Range<usize>, Function)> {
        let mut functions = Vec::new();
        let mut start = 0;
        let mut index = 0;
        while index < self.tokens.len() {
            if let Some(head) = self.head(start, index)
                && let Some(close) = self.close(head.tail.end)
            {
                let open = head.tail.end;
                let stub = self.stub(&head).filter(|_| close > open + 1);
                let function = Function {
                    span: self.span(head.start..close + 1),
                    stub: stub.map(|stub| Edit::insert(self.tokens[open].end(), format!(" {stub}"))),
                    counting: Vec::new(),
                    is_harmless: harmless::is_function(self.at(head.name)) || !quiet[open + 1..close].contains(&false),
                };
                functions.push((open..close, function));
                index = close;
            }
            if listed("; { }", self.at(index))
                || (self.at(index) == ":" && listed("public private protected", self.before(index)))
            {
                start = index + 1;
            }
            index += 1;
        }
        functions
    }

    /// The function whose keyword or name is at `index`, in a declaration that began at `start`.
    fn head(&self, start: usize, index: usize) -> Option<Head> {
        match (self.dialect.functions, self.at(index)) {
            (Functions::Go, "func") => self.go_head(index),
            (Functions::Rust, "fn") if self.is(index + 1, Kind::Name) => self.keyword_head(index),
            (Functions::Keyword(keyword, _), word) if word == keyword => self.keyword_head(index),
            (Functions::C | Functions::Cpp | Functions::Java | Functions::CSharp, _) => self.typed_head(start, index),
            _ => None,
        }
    }

    fn keyword_head(&self, keyword: usize) -> Option<Head> {
        let open =
            self.level(keyword).find(|index| listed("{ ; }", self.at(*index))).filter(|open| self.at(*open) == "{")?;
        let parameters = self.level(keyword).take_while(|index| *index < open).find(|index| self.at(*index) == "(");
        let tail = parameters.and_then(|open| self.close(open)).map_or(open, |close| close + 1)..open;
        // An R function needs no braces, so later ones may be another's.
        (self.dialect.semicolons || tail.is_empty()).then_some(Head { start: keyword, name: keyword + 1, tail })
    }

    fn go_head(&self, keyword: usize) -> Option<Head> {
        let receiver =
            self.close(keyword + 1).filter(|close| self.is(close + 1, Kind::Name) && self.at(close + 2) == "(");
        let name = receiver.unwrap_or(keyword) + 1;
        let after = self.close(self.level(name).take(3).find(|index| self.at(*index) == "(")?)? + 1;
        let is_body = |index: &usize| self.at(*index) == "{" && !listed("interface struct", self.before(*index));
        let open = self.level(after).take_while(|index| !self.starts_line(*index)).find(is_body)?;
        Some(Head { start: keyword, name, tail: after..open })
    }

    fn typed_head(&self, start: usize, name: usize) -> Option<Head> {
        let parameters = match self.at(name) {
            "operator" => (name + 2..name + 5).find(|index| self.at(*index) == "(")?,
            _ if self.is(name, Kind::Name) && self.at(name + 1) == "(" => name + 1,
            _ => return None,
        };
        let is_other =
            listed("@ new record class struct . = , (", self.before(name)) || self.at(name).starts_with("__a");
        if is_other || name - start > MAX_AHEAD {
            return None;
        }
        let after = self.close(parameters)? + 1;
        // In `Point(int a) : x{a} {`, the first brace is no body.
        let has_initialisers = self.at(after) == ":";
        let is_end = |index: &usize| match self.at(*index) {
            "{" => !has_initialisers || !self.is(index - 1, Kind::Name),
            "(" => !has_initialisers && !listed("noexcept throw decltype", self.before(*index)),
            other => listed("; } ) = =>", other),
        };
        let open = self.level(after).find(is_end).filter(|open| self.at(*open) == "{")?;
        Some(Head { start, name, tail: after..open })
    }
}
