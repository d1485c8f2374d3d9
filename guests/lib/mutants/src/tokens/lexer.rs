//! Splits source into tokens and pairs its brackets. It knows no grammar, so it never fails.

use std::ops::Range;

use super::Dialect;
use crate::harmless::listed;

const SIGNS: &str = "<<= >>= === !== <=> ... ..= == != <= >= && || += -= *= /= %= |= &= ^= := -> <- => :: ++ -- << >> \
    ** .. =~ !~ ~= <> |> .= //";
const KEYWORDS: &str = "if else elif elsif elseif unless while until for foreach do then switch match case when return \
    yield throw raise new delete in is as and or not let var val const mut move auto await defer go goto break \
    continue def fn func fun function sub my our local class struct enum try catch begin operator import use";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    Keyword,
    Number,
    Text,
    Sign,
}

pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub starts_line: bool,
    /// The index of the bracket that closes this one.
    pub close: Option<usize>,
    /// The index of the innermost bracket around it.
    pub within: Option<usize>,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn ends_value(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Number | Kind::Text) || matches!(self.text, ")" | "]")
    }
}

pub fn tokens<'a>(source: &'a str, start: usize, dialect: &Dialect) -> Vec<Token<'a>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut here_document = None;
    let mut starts_line = true;
    let mut at = start;
    while let Some(rest) = source.get(at..).filter(|rest| !rest.is_empty()) {
        let (kind, length) = if let Some(delimiter) = here_document.take_if(|_| rest.starts_with('\n')) {
            (None, here_document_length(rest, delimiter))
        } else if let Some((delimiter, length)) = here_document_start(rest).filter(|_| dialect.patterns) {
            here_document = Some(delimiter);
            (Some(Kind::Text), length)
        } else {
            next(rest, tokens.last(), dialect)
        };
        let text = &rest[..rest.ceil_char_boundary(length.max(1))];
        if let Some(kind) = kind {
            let index = tokens.len();
            let closes =
                |bracket: &mut usize| matches!((tokens[*bracket].text, text), ("(", ")") | ("[", "]") | ("{", "}"));
            if let Some(bracket) = open.pop_if(closes) {
                tokens[bracket].close = Some(index);
            }
            tokens.push(Token { kind, text, start: at, starts_line, close: None, within: open.last().copied() });
            open.extend(matches!(text, "(" | "[" | "{").then_some(index));
        }
        starts_line = kind.is_none() && (starts_line || text.contains('\n'));
        at += text.len();
    }
    tokens
}

fn in_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$')
}

fn length_while(text: &str, holds: impl Fn(char) -> bool) -> usize {
    text.find(|letter| !holds(letter)).unwrap_or(text.len())
}

/// The kind and length of what `rest` starts with. Space and comments have no kind.
fn next(rest: &str, previous: Option<&Token>, dialect: &Dialect) -> (Option<Kind>, usize) {
    if let Some((open, close)) = dialect.blocks.iter().find(|(open, _)| rest.starts_with(open)) {
        let length = rest[open.len()..].find(close).map_or(rest.len(), |inner| open.len() + inner + close.len());
        return ((open.contains(['"', '\'', '`']) || matches!(*open, "[[" | "{|")).then_some(Kind::Text), length);
    }
    if dialect.line_comments.iter().any(|mark| rest.starts_with(mark)) {
        // A directive goes on after a backslash.
        let ends = |at: &usize| dialect.single_quotes || !rest[..*at].trim_end_matches('\r').ends_with('\\');
        return (None, rest.match_indices('\n').map(|(at, _)| at).find(ends).unwrap_or(rest.len()));
    }
    let mut letters = rest.chars();
    let first = letters.next().unwrap_or(' ');
    let is_character = matches!((letters.next(), letters.next()), (Some('\\'), _) | (_, Some('\'')));
    let follows_match = previous.is_some_and(|token| matches!(token.text, "=~" | "!~"));
    let follows_value =
        previous.is_some_and(|token| (token.ends_value() && token.text != "split") || token.text == "}");
    match first {
        _ if first.is_whitespace() => (None, 1),
        '"' => (Some(Kind::Text), quoted_length(rest, b'"', false)),
        '\'' if dialect.single_quotes || is_character => {
            (Some(Kind::Text), quoted_length(rest, b'\'', !dialect.single_quotes))
        }
        '/' if dialect.patterns && !follows_value => (Some(Kind::Text), quoted_length(rest, b'/', true)),
        // A substitution may have any delimiter.
        's' | 'm' | 't' | 'y' if dialect.patterns && follows_match => (
            Some(Kind::Text),
            rest[..length_while(rest, |letter| letter != '\n')].trim_end_matches(['\r', ';', '{']).len(),
        ),
        '$' if dialect.patterns && rest[1..].starts_with(['#', '"', '\'']) => (Some(Kind::Name), 2),
        '(' | ')' | '[' | ']' | '{' | '}' | ',' | ';' => (Some(Kind::Sign), 1),
        '0'..='9' => {
            let whole = length_while(rest, in_name);
            let fraction =
                rest[whole..].strip_prefix('.').filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
            let length = whole + fraction.map_or(0, |fraction| 1 + length_while(fraction, in_name));
            let exponent = rest[length..].strip_prefix(['-', '+']).filter(|_| rest[..length].ends_with(['e', 'E']));
            (Some(Kind::Number), length + exponent.map_or(0, |exponent| 1 + length_while(exponent, in_name)))
        }
        _ if in_name(first) => {
            let word = &rest[..length_while(rest, in_name)];
            let is_member = previous.is_some_and(|token| matches!(token.text, "." | "::" | "->"));
            (Some(if !is_member && listed(KEYWORDS, word) { Kind::Keyword } else { Kind::Name }), word.len())
        }
        _ => (Some(Kind::Sign), SIGNS.split(' ').find(|sign| rest.starts_with(sign)).map_or(1, str::len)),
    }
}

fn quoted_length(rest: &str, quote: u8, ends_with_line: bool) -> usize {
    let mut at = 1;
    while let Some(&byte) = rest.as_bytes().get(at) {
        if byte == quote || (ends_with_line && byte == b'\n') {
            return at + usize::from(byte == quote);
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    rest.len()
}

/// The delimiter and length of `<<END`, `<<~'END'` or `<<<END`.
fn here_document_start(rest: &str) -> Option<(&str, usize)> {
    let marked = rest.strip_prefix("<<")?;
    let quoted = marked.strip_prefix(['<', '~', '-']).unwrap_or(marked);
    let name = quoted.strip_prefix(['"', '\'']).unwrap_or(quoted);
    let delimiter = &name[..length_while(name, in_name)];
    let length = rest.len() - name.len() + delimiter.len() + (quoted.len() - name.len());
    delimiter.starts_with(|letter: char| letter.is_ascii_uppercase()).then_some((delimiter, length))
}

fn here_document_length(rest: &str, delimiter: &str) -> usize {
    let mut at = 0;
    for line in rest.split_inclusive('\n') {
        if let Some(after) = line.trim_start().strip_prefix(delimiter).filter(|after| !after.starts_with(in_name)) {
            return at + line.len() - after.len();
        }
        at += line.len();
    }
    rest.len()
}
