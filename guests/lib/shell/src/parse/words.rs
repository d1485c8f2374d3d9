//! Words: quotes, variables and substitutions.

use super::{Fault, FaultKind, Parsed, Parser, ends_word, is_name_letter};
use crate::syntax::{Part, Word};

/// Arithmetic is searched this far for its end, so that many `((` don't take quadratic time.
const MAX_BRACKETED_BYTES: usize = 4096;

/// What surrounds a piece of a word.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    None,
    Double,
    Document,
    Braces,
}

impl<'a> Parser<'a> {
    pub(super) fn next_word(&mut self) -> Parsed<Option<Word>> {
        self.blanks();
        if self.is_at_process() {
            let opened = ("(", self.line);
            self.take(2);
            let list = self.nested(|parser| parser.list_until(")", opened))?;
            return Ok(Some(vec![Part::Substitution(list), Part::Opaque(String::new())]));
        }
        if self.rest.is_empty() || self.rest.starts_with(ends_word) {
            return Ok(None);
        }
        self.word(Quoting::None).map(Some)
    }

    pub(super) fn is_at_process(&self) -> bool {
        self.rest.starts_with("<(") || self.rest.starts_with(">(")
    }

    /// Reads up to the end of the word, quote or braces.
    pub(super) fn word(&mut self, quoting: Quoting) -> Parsed<Word> {
        let mut word = Word::new();
        let is_bare = matches!(quoting, Quoting::None | Quoting::Braces);
        let is_end = |letter| match quoting {
            Quoting::None => ends_word(letter),
            Quoting::Double => letter == '"',
            Quoting::Braces => letter == '}',
            Quoting::Document => false,
        };
        loop {
            let plain = self.take_while(|letter| !matches!(letter, '\\' | '\'' | '"' | '$' | '`') && !is_end(letter));
            push_text(&mut word, plain);
            if quoting == Quoting::None && self.rest.starts_with('(') && plain.ends_with(['=', '?', '*', '+', '@', '!'])
            {
                word.push(self.array()?);
                continue;
            } else if self.rest.starts_with(is_end) {
                return Ok(word);
            }
            let line = self.line;
            match self.next() {
                None => return Ok(word),
                Some('\\') => match self.next() {
                    Some('\n') | None => {}
                    Some(letter) => {
                        let escapes = is_bare || "$`\\".contains(letter) || is_end(letter);
                        push_text(&mut word, if escapes { "" } else { "\\" });
                        push_text(&mut word, letter.encode_utf8(&mut [0; 4]));
                    }
                },
                // Shells differ on a lone apostrophe in `"${name:-it's}"`.
                Some('\'') if quoting == Quoting::None || is_bare && self.line_has_apostrophe() => {
                    push_text(&mut word, self.take_while(|letter| letter != '\''));
                    self.close("'", "'", line)?;
                }
                Some('"') if is_bare => {
                    word.extend(self.nested(|parser| parser.word(Quoting::Double))?);
                    self.close("\"", "\"", line)?;
                }
                Some('`') => word.push(self.backquoted(line)?),
                Some('$') => word.push(self.nested(|parser| parser.expansion(is_bare))?),
                Some(letter) => push_text(&mut word, letter.encode_utf8(&mut [0; 4])),
            }
        }
    }

    fn line_has_apostrophe(&self) -> bool {
        self.rest.chars().find(|letter| matches!(letter, '\'' | '\n')) == Some('\'')
    }

    fn close(&mut self, opener: &'static str, closer: &str, line: u32) -> Parsed<()> {
        if self.eat(closer) { Ok(()) } else { Err(Fault { line, kind: FaultKind::Unclosed(opener) }) }
    }

    /// What follows a `$`.
    fn expansion(&mut self, is_bare: bool) -> Parsed<Part> {
        let line = self.line;
        let variable = |name: &str, default| Part::Variable { name: name.to_owned(), default, is_quoted: !is_bare };
        Ok(if let Some(source) = self.arithmetic() {
            Part::Opaque(source)
        } else if self.eat("(") {
            Part::Substitution(self.list_until(")", ("$(", line))?)
        } else if self.eat("{") {
            let start = self.rest;
            let name = self.name();
            let is_first_item = self.eat("[0]");
            let is_plain = !name.is_empty() && (self.rest.starts_with('}') || self.eat(":-"));
            let default = self.word(Quoting::Braces)?;
            self.close("${", "}", line)?;
            if is_plain && (!is_first_item || name == "BASH_SOURCE") {
                variable(name, default)
            } else {
                Part::Opaque(start.get(..start.len() - self.rest.len()).unwrap_or_default().to_owned())
            }
        } else if is_bare && self.eat("'") {
            self.escaped_until('\'');
            self.close("'", "'", line)?;
            Part::Opaque(String::new())
        } else {
            match self.name() {
                "" => Part::Text("$".into()),
                name => variable(name, Word::new()),
            }
        })
    }

    fn name(&mut self) -> &'a str {
        if self.rest.starts_with(['?', '@', '*', '#', '$', '!', '-']) {
            self.take(1)
        } else {
            self.take_while(is_name_letter)
        }
    }

    /// The text before `end`, without the backslashes that hide `end`, `$` or a backslash.
    fn escaped_until(&mut self, end: char) -> String {
        let mut text = String::new();
        loop {
            text += self.take_while(|letter| letter != end && letter != '\\');
            if !self.eat("\\") {
                return text;
            }
            text.extend((!self.rest.starts_with([end, '$', '\\'])).then_some('\\'));
            text.extend(self.next());
        }
    }

    fn backquoted(&mut self, line: u32) -> Parsed<Part> {
        let source = self.escaped_until('`');
        self.close("`", "`", line)?;
        let list = Parser::new(&source, line, self.depth).nested(Parser::list);
        Ok(list.map_or(Part::Opaque(source), Part::Substitution))
    }

    /// The items of an array, or the alternatives of an extended pattern.
    pub(super) fn array(&mut self) -> Parsed<Part> {
        let opened = ("(", self.line);
        self.eat("(");
        loop {
            self.blank_lines();
            if self.nested(Self::next_word)?.is_none() && !self.eat("|") {
                return self.expect(")", opened).map(|()| Part::Opaque(String::new()));
            }
        }
    }

    /// Reads `(( … ))`, if that comes next.
    pub(super) fn arithmetic(&mut self) -> Option<String> {
        let inside = self.rest.strip_prefix("((")?;
        let mut open = 1;
        let end = inside.bytes().take(MAX_BRACKETED_BYTES).position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        })?;
        inside.get(end..)?.starts_with("))").then(|| self.take(end + 4).to_owned())
    }
}

fn push_text(word: &mut Word, text: &str) {
    match word.last_mut() {
        Some(Part::Text(earlier)) => earlier.push_str(text),
        _ => word.extend((!text.is_empty()).then(|| Part::Text(text.to_owned()))),
    }
}
