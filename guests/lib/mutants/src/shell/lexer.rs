//! Splits shell source into words and separators, with their places. Comments and here-documents are skipped.

use std::ops::Range;

const MAX_DEPTH: u32 = 32;

#[derive(Clone)]
pub struct Token<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
    /// False for a line's end, `;`, `;;`, `&`, `&&`, `|`, `||` and a parenthesis.
    pub is_word: bool,
}

struct Lexer<'a> {
    source: &'a str,
    at: usize,
    /// The delimiters of the here-documents that start on the next line.
    waiting: Vec<String>,
}

pub fn tokens(source: &str) -> Vec<Token<'_>> {
    Lexer { source, at: 0, waiting: Vec::new() }.list(0)
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn skip_until(&mut self, end: u8) {
        self.at += self.rest().iter().take_while(|byte| **byte != end).count();
    }

    fn since(&self, start: usize) -> &'a str {
        self.source.get(start..self.at.min(self.source.len())).unwrap_or_default()
    }

    /// Reads to the end of the source or, below the top, to the parenthesis that closes a substitution.
    fn list(&mut self, depth: u32) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        let mut open = 0_usize;
        let mut in_test = false;
        loop {
            let start = self.at;
            let mut is_word = false;
            match self.rest() {
                [] => return tokens,
                [b' ' | b'\t' | b'\r', ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [b'#', ..] => self.skip_until(b'\n'),
                [b'\n', ..] => {
                    self.at += 1;
                    tokens.push(Token { text: "\n", span: start..self.at, is_word });
                    self.here_documents();
                }
                rest => {
                    match rest {
                        [b'&', b'&', ..] | [b'|', b'|', ..] | [b';', b';', ..] => self.at += 2,
                        [b'(', b'(', ..] | [b'&', b'>', ..] => is_word = true,
                        [b';' | b'&' | b'|' | b'(' | b')', ..] => self.at += 1,
                        _ => is_word = true,
                    }
                    if is_word {
                        self.word(depth);
                    }
                    let text = self.since(start);
                    match text {
                        ")" if open == 0 && depth > 0 => return tokens,
                        ")" => open = open.saturating_sub(1),
                        "(" => open += 1,
                        "[[" | "]]" => in_test = text == "[[",
                        _ => {}
                    }
                    tokens.push(Token { text, span: start..start + text.len(), is_word: is_word || in_test });
                }
            }
        }
    }

    fn word(&mut self, depth: u32) {
        let start = self.at;
        loop {
            match self.rest() {
                [b'(', b'(', ..] if self.at == start => self.balanced(b'(', b')'),
                [b'(', ..] if self.since(start).ends_with(['=', '<', '>']) => self.balanced(b'(', b')'),
                [b'<', b'<', b'<', ..] => self.at += 3,
                [b'<', b'<', ..] => self.delimiter(),
                [b'>' | b'<', b'&', ..] | [b'&', b'>', ..] => self.at += 2,
                [] | [b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')', ..] => return,
                [b'\'', ..] => {
                    self.at += 1;
                    self.skip_until(b'\'');
                    self.at += 1;
                }
                [b'$', b'\'', ..] => self.escaped_until(2, b'\''),
                [b'"', ..] => {
                    self.at += 1;
                    while !matches!(self.rest(), [] | [b'"', ..]) {
                        self.expandable(depth);
                    }
                    self.at += 1;
                }
                _ => self.expandable(depth),
            }
        }
    }

    fn expandable(&mut self, depth: u32) {
        match self.rest() {
            [b'\\', ..] => self.at += 2,
            [b'`', ..] => self.escaped_until(1, b'`'),
            [b'$', b'{', ..] => self.balanced(b'{', b'}'),
            [b'$', b'(', b'(', ..] => self.balanced(b'(', b')'),
            [b'$', b'(', ..] if depth < MAX_DEPTH => {
                self.at += 2;
                self.list(depth + 1);
            }
            _ => self.at += 1,
        }
    }

    fn escaped_until(&mut self, opening: usize, end: u8) {
        self.at += opening;
        while let Some(byte) = self.rest().first().filter(|byte| **byte != end) {
            self.at += if *byte == b'\\' { 2 } else { 1 };
        }
        self.at += 1;
    }

    fn balanced(&mut self, open: u8, close: u8) {
        let mut unclosed = 0_usize;
        while let Some(&byte) = self.rest().first() {
            self.at += 1;
            unclosed = (unclosed + usize::from(byte == open)).saturating_sub(usize::from(byte == close));
            if byte == close && unclosed == 0 {
                return;
            }
        }
    }

    fn delimiter(&mut self) {
        self.at += 2;
        self.at += self.rest().iter().take_while(|byte| b"- \t".contains(byte)).count();
        let start = self.at;
        self.at += self.rest().iter().take_while(|byte| !b" \t\r\n;&|()<>".contains(byte)).count();
        self.waiting.push(self.since(start).replace(['\'', '"', '\\'], ""));
    }

    fn here_documents(&mut self) {
        for delimiter in std::mem::take(&mut self.waiting) {
            while !self.rest().is_empty() {
                let start = self.at;
                self.skip_until(b'\n');
                let line = self.since(start);
                self.at += 1;
                if line.trim_start_matches('\t').trim_end_matches('\r') == delimiter {
                    break;
                }
            }
        }
    }
}
