//! Splits shell source into simple commands. It knows quoting, substitution, redirection and here-documents, but no
//! grammar, so it never fails.

use std::iter::Peekable;
use std::str::Chars;

/// Deeper substitutions are read as if they were not nested.
const MAX_DEPTH: u32 = 32;

/// Words without their quotes. Variables stay as written, and a substitution is `$()`.
#[derive(Debug, Default)]
pub struct RawCommand {
    pub line: u32,
    pub words: Vec<String>,
    /// Its here-documents, each with its first line.
    pub input: Vec<(u32, String)>,
}

pub struct Lexer<'a> {
    letters: Peekable<Chars<'a>>,
    line: u32,
    pub commands: Vec<RawCommand>,
    /// The first line on which a shell would take a carriage return for part of a word.
    pub carriage_return: Option<u32>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum WordRole {
    #[default]
    Argument,
    Redirection,
    Delimiter,
}

/// The command being read at one level of nesting.
#[derive(Default)]
struct NestingLevel {
    command: RawCommand,
    word: Option<String>,
    role: WordRole,
    delimiters: Vec<String>,
    /// Here-documents that start on the next line: the index of the command, and the delimiter.
    waiting: Vec<(usize, String)>,
    parentheses: u32,
}

impl NestingLevel {
    fn word(&mut self, line: u32) -> &mut String {
        if self.command.line == 0 {
            self.command.line = line;
        }
        self.word.get_or_insert_default()
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        match std::mem::take(&mut self.role) {
            WordRole::Argument => self.command.words.push(word),
            WordRole::Delimiter => self.delimiters.push(word),
            WordRole::Redirection => {}
        }
    }
}

impl<'a> Lexer<'a> {
    pub fn run(text: &'a str, first_line: u32) -> Self {
        let mut lexer =
            Self { letters: text.chars().peekable(), line: first_line, commands: Vec::new(), carriage_return: None };
        lexer.list(None, 0);
        lexer
    }

    fn next(&mut self) -> Option<char> {
        let letter = self.letters.next()?;
        self.line = self.line.saturating_add(u32::from(letter == '\n'));
        Some(letter)
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.letters.peek() == Some(&wanted) && self.next().is_some()
    }

    fn list(&mut self, closer: Option<char>, depth: u32) {
        let mut level = NestingLevel::default();
        while let Some(letter) = self.next() {
            match letter {
                _ if Some(letter) == closer && level.parentheses == 0 => break,
                ' ' | '\t' => level.end_word(),
                '\r' => {
                    self.carriage_return.get_or_insert(self.line);
                    level.end_word();
                }
                '\n' => {
                    self.end_command(&mut level);
                    for (command, delimiter) in std::mem::take(&mut level.waiting) {
                        self.here_document(command, &delimiter);
                    }
                }
                '#' if level.word.is_none() => while self.letters.next_if(|letter| *letter != '\n').is_some() {},
                '&' if self.letters.peek() == Some(&'>') => level.end_word(),
                '(' if level.word.as_ref().is_some_and(|word| word.ends_with('=')) => {
                    self.balanced('(', ')', &mut String::new())
                }
                '(' if self.letters.peek() == Some(&'(') => self.balanced('(', ')', &mut String::new()),
                ';' | '&' | '|' | '(' | ')' => {
                    level.parentheses =
                        level.parentheses.saturating_add_signed(i32::from(letter == '(') - i32::from(letter == ')'));
                    self.end_command(&mut level);
                }
                '<' | '>' => self.redirection(letter, &mut level),
                '\\' => {
                    if self.eat('\r') {
                        self.carriage_return.get_or_insert(self.line);
                    }
                    if let Some(escaped) = self.next().filter(|escaped| *escaped != '\n') {
                        level.word(self.line).push(escaped);
                    }
                }
                '\'' => self.single_quoted(false, level.word(self.line)),
                '$' if self.eat('\'') => self.single_quoted(true, level.word(self.line)),
                '"' => self.double_quoted(depth, level.word(self.line)),
                _ => self.expandable(letter, depth, level.word(self.line)),
            }
        }
        self.end_command(&mut level);
    }

    fn end_command(&mut self, level: &mut NestingLevel) {
        level.end_word();
        level.role = WordRole::Argument;
        let command = std::mem::take(&mut level.command);
        level.waiting.extend(level.delimiters.drain(..).map(|delimiter| (self.commands.len(), delimiter)));
        if command.line != 0 {
            self.commands.push(command);
        }
    }

    fn redirection(&mut self, first: char, level: &mut NestingLevel) {
        // The `2` of `2>`.
        level.word.take_if(|word| word.len() == 1 && word.bytes().all(|byte| byte.is_ascii_digit()));
        level.end_word();
        level.role = if first == '<' && self.eat('<') && !self.eat('<') {
            self.eat('-');
            WordRole::Delimiter
        } else {
            _ = self.eat('>') || self.eat('&') || self.eat('|');
            WordRole::Redirection
        };
    }

    fn here_document(&mut self, command: usize, delimiter: &str) {
        let first_line = self.line;
        let mut body = String::new();
        while self.letters.peek().is_some() {
            let line: String = std::iter::from_fn(|| self.next().filter(|letter| *letter != '\n')).collect();
            if line.trim_start_matches('\t').trim_end_matches('\r') == delimiter {
                break;
            }
            body.extend([line.as_str(), "\n"]);
        }
        if let Some(command) = self.commands.get_mut(command) {
            command.input.push((first_line, body));
        }
    }

    fn single_quoted(&mut self, escapes: bool, word: &mut String) {
        while let Some(letter) = self.next().filter(|letter| *letter != '\'') {
            word.extend(if escapes && letter == '\\' { self.next() } else { Some(letter) });
        }
    }

    fn double_quoted(&mut self, depth: u32, word: &mut String) {
        while let Some(letter) = self.next().filter(|letter| *letter != '"') {
            match letter {
                '\\' if self.eat('\n') => {}
                '\\' => word.push(self.letters.next_if(|next| "$`\"\\".contains(*next)).unwrap_or('\\')),
                _ => self.expandable(letter, depth, word),
            }
        }
    }

    fn expandable(&mut self, letter: char, depth: u32, word: &mut String) {
        match letter {
            '$' if self.eat('{') => {
                word.push_str("${");
                self.balanced('{', '}', word);
            }
            '$' if depth < MAX_DEPTH && self.eat('(') => {
                word.push_str("$()");
                if self.letters.peek() == Some(&'(') {
                    self.balanced('(', ')', &mut String::new());
                } else {
                    self.list(Some(')'), depth + 1);
                }
            }
            '`' if depth < MAX_DEPTH => {
                word.push_str("$()");
                self.list(Some('`'), depth + 1);
            }
            _ => word.push(letter),
        }
    }

    /// Copies up to and including the bracket that closes one that was just read.
    fn balanced(&mut self, open: char, close: char, into: &mut String) {
        let mut unclosed = 1_usize;
        while unclosed > 0
            && let Some(letter) = self.next()
        {
            unclosed = unclosed + usize::from(letter == open) - usize::from(letter == close);
            into.push(letter);
        }
    }
}
