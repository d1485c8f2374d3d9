//! Simple commands, redirections and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::words::Quoting;
use super::{Fault, FaultKind, Parsed, Parser, WaitingDocument, is_name_letter};
use crate::syntax::{Command, Form, Part, Redirection};

/// An operator comes before those that it starts with.
const OPERATORS: [&str; 12] = ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];

impl Parser<'_> {
    pub(super) fn simple(&mut self) -> Parsed<Command> {
        let line = self.line;
        let start = self.offset();
        let mut word_spans = Vec::new();
        let mut assignments = Vec::new();
        let mut words = Vec::new();
        let mut redirections = Vec::new();
        loop {
            if self.redirection(&mut redirections)? {
                continue;
            }
            let word_start = self.offset();
            let name = self.rest.split(|letter| !is_name_letter(letter)).next().unwrap_or_default();
            let after = self.rest.get(name.len()..).filter(|_| words.is_empty() && !name.is_empty());
            if after.is_some_and(|after| after.starts_with('=')) {
                self.take(name.len() + 1);
                let value = if self.rest.starts_with('(') { vec![self.array()?] } else { self.word(Quoting::None)? };
                assignments.push((name.to_owned(), value));
            } else if after.is_some_and(|after| after.starts_with("+=") || after.starts_with('[')) {
                let mut value = self.word(Quoting::None)?;
                value.push(Part::Opaque(String::new()));
                assignments.push((name.to_owned(), value));
            } else if let Some(word) = self.next_word()? {
                words.push(word);
                word_spans.push(word_start..self.offset());
            } else if assignments.is_empty() && words.is_empty() && redirections.is_empty() {
                return Err(self.unexpected());
            } else {
                let form = Form::Simple { assignments, words };
                return Ok(Command { line, span: start..self.end_of_token(), word_spans, form, redirections });
            }
        }
    }

    /// Reads a redirection, if one comes next.
    pub(super) fn redirection(&mut self, into: &mut Vec<Redirection>) -> Parsed<bool> {
        self.blanks();
        let after_number = self.rest.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let operator = OPERATORS.into_iter().find(|operator| after_number.starts_with(operator));
        let Some(operator) = operator.filter(|_| !self.is_at_process()) else { return Ok(false) };
        let number = self.take(self.rest.len() - after_number.len());
        self.eat(operator);
        self.blanks();
        let before = self.rest;
        let target = self.next_word()?.ok_or(Fault { line: self.line, kind: FaultKind::Unsupported })?;
        into.push(match operator {
            "<<<" => Redirection::Document(Rc::new(OnceCell::from((self.line, target)))),
            "<<" | "<<-" => {
                let written = before.get(..before.len() - self.rest.len()).unwrap_or_default();
                let delimiter = written.replace(['\'', '"', '\\'], "");
                let is_quoted = delimiter != written;
                let body = Rc::new(OnceCell::new());
                let strips_tabs = operator == "<<-";
                self.waiting.push(WaitingDocument { delimiter, is_quoted, strips_tabs, body: Rc::clone(&body) });
                Redirection::Document(body)
            }
            "<" | "<&" => Redirection::Read(target),
            _ => {
                Redirection::Write { target, is_stdout: ["", "1"].contains(&number), appends: operator.ends_with(">>") }
            }
        });
        Ok(true)
    }

    pub(super) fn document(&mut self, WaitingDocument { delimiter, is_quoted, strips_tabs, body }: WaitingDocument) {
        let first_line = self.line;
        let mut text = String::new();
        let mut near_miss = None;
        while !self.rest.is_empty() {
            let number = self.line;
            let line = self.take_while(|letter| letter != '\n');
            self.eat("\n");
            let line = if strips_tabs { line.trim_start_matches('\t') } else { line };
            if line == delimiter {
                near_miss = None;
                break;
            } else if line.trim() == delimiter && !self.rest.trim_start().is_empty() {
                near_miss.get_or_insert(number);
            }
            text.extend([line, "\n"]);
        }
        if let Some(line) = near_miss {
            self.unended_document = Some(Fault { line, kind: FaultKind::UnendedDocument(delimiter) });
        }
        let word = if is_quoted {
            Ok(vec![Part::Text(text)])
        } else {
            Parser::new(&text, first_line, self.depth).nested(|parser| parser.word(Quoting::Document))
        };
        _ = body.set((first_line, word.unwrap_or_else(|_| vec![Part::Opaque(String::new())])));
    }
}
