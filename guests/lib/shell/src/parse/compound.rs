//! Commands that contain other commands.

use std::rc::Rc;

use super::words::Quoting;
use super::{CLOSERS, Parsed, Parser, ends_word, is_name_letter};
use crate::syntax::{Command, Form, List, Part};

impl Parser<'_> {
    pub(super) fn command(&mut self) -> Parsed<Command> {
        let line = self.line;
        let start = self.offset();
        let form = if self.keyword("if") {
            self.branches(("if", line))?
        } else if let Some(opener) = ["while", "until"].into_iter().find(|opener| self.keyword(opener)) {
            Form::While { condition: self.list()?, is_until: opener == "until", body: self.body((opener, line))? }
        } else if self.keyword("for") || self.keyword("select") {
            self.for_loop(("for", line))?
        } else if self.keyword("case") {
            self.arms(("case", line))?
        } else if self.keyword("{") {
            Form::Group(self.list_until("}", ("{", line))?)
        } else if let Some(source) = self.arithmetic() {
            Form::Arithmetic(source)
        } else if self.eat("(") {
            Form::Subshell(self.list_until(")", ("(", line))?)
        } else if self.keyword("[[") {
            self.conditional()?
        } else if let Some(name) = self.function_name() {
            self.blank_lines();
            Form::Function(name, Rc::new(self.nested(Self::command)?))
        } else if CLOSERS.iter().any(|closer| self.is_at(closer)) {
            return Err(self.unexpected());
        } else {
            return self.simple();
        };
        let mut redirections = Vec::new();
        while self.redirection(&mut redirections)? {}
        Ok(Command { line, span: start..self.end_of_token(), word_spans: Vec::new(), form, redirections })
    }

    pub(super) fn list_until(&mut self, closer: &str, opened: (&'static str, u32)) -> Parsed<List> {
        let list = if closer == ")" { self.list()? } else { self.filled_list()? };
        self.expect(closer, opened).map(|()| list)
    }

    /// A branch or body, which a comment alone doesn't fill.
    fn filled_list(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if list.is_empty() && !self.rest.is_empty() { Err(self.unexpected()) } else { Ok(list) }
    }

    fn branches(&mut self, opened: (&'static str, u32)) -> Parsed<Form> {
        let mut branches = Vec::new();
        while branches.is_empty() || self.keyword("elif") {
            branches.push((self.list_until("then", opened)?, self.filled_list()?));
        }
        let otherwise = if self.keyword("else") { self.filled_list()? } else { Vec::new() };
        self.expect("fi", opened).map(|()| Form::If { branches, otherwise })
    }

    fn body(&mut self, opened: (&'static str, u32)) -> Parsed<List> {
        self.expect("do", opened)?;
        self.list_until("done", opened)
    }

    fn for_loop(&mut self, opened: (&'static str, u32)) -> Parsed<Form> {
        self.blanks();
        let counter = self.arithmetic();
        let variable = self.take_while(is_name_letter).to_owned();
        self.blank_lines();
        let mut words = Vec::new();
        if self.keyword("in") {
            while let Some(word) = self.next_word()? {
                words.push(word);
            }
        } else {
            words.push(vec![Part::Opaque(counter.unwrap_or_default())]);
        }
        self.eat(";");
        self.blank_lines();
        Ok(Form::For { variable, words, body: self.body(opened)? })
    }

    fn arms(&mut self, opened: (&'static str, u32)) -> Parsed<Form> {
        let subject = self.next_word()?.unwrap_or_default();
        self.blank_lines();
        self.expect("in", opened)?;
        let mut arms = Vec::new();
        loop {
            self.blank_lines();
            if self.keyword("esac") {
                return Ok(Form::Case { subject, arms });
            }
            self.eat("(");
            while self.next_word()?.is_some() || self.eat("|") {}
            self.expect(")", opened)?;
            arms.push(self.list()?);
            _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
    }

    /// Inside `[[ … ]]`, operators are words.
    fn conditional(&mut self) -> Parsed<Form> {
        let mut words = vec![vec![Part::Text("[[".into())]];
        loop {
            self.blank_lines();
            if self.keyword("]]") {
                return Ok(Form::Simple { assignments: Vec::new(), words });
            } else if self.rest.is_empty() {
                return Err(self.unexpected());
            }
            words.push(match self.take_while(|letter| ends_word(letter) && !letter.is_whitespace()) {
                "" => self.word(Quoting::None)?,
                operator => vec![Part::Text(operator.into())],
            });
        }
    }

    /// Reads `NAME()` or `function NAME`, if that comes next.
    fn function_name(&mut self) -> Option<String> {
        let mut ahead = Parser::new(self.rest, self.line, 0);
        let has_keyword = ahead.keyword("function");
        ahead.blanks();
        let name = ahead.take_while(|letter| is_name_letter(letter) || "-:.".contains(letter));
        ahead.blanks();
        let brackets = ahead.rest.strip_prefix('(').and_then(|rest| rest.trim_start_matches(' ').strip_prefix(')'));
        if name.is_empty() || !has_keyword && brackets.is_none() {
            return None;
        }
        self.take(self.rest.len() - brackets.unwrap_or(ahead.rest).len());
        Some(name.to_owned())
    }
}
