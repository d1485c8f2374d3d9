//! TOML as Python 3.12's `tomllib` reads it: version 1.0, in UTF-8, with no byte-order mark.

use std::collections::BTreeMap;

use serde::Serialize;
use toml::de::{DeTable, DeValue};
use toml_parser::lexer::TokenKind;

use crate::{MAX_CONFIG_BYTES, Problem};

/// A TOML value. Dates and times are kept as written.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Value {
    String(String),
    Integer(i64),
    Float(f64),
    Boolean(bool),
    Datetime(String),
    Array(Vec<Value>),
    Table(Table),
}

pub type Table = BTreeMap<String, Value>;

impl Value {
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// A table's member.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Table(table) => table.get(key),
            _ => None,
        }
    }

    pub(crate) fn describe(&self) -> String {
        match self {
            Self::String(text) if text.len() <= 40 => format!("the text {text:?}"),
            Self::String(_) => "text".into(),
            Self::Integer(number) => format!("the number {number}"),
            Self::Float(number) => format!("the number {number}"),
            Self::Boolean(flag) => format!("`{flag}`"),
            Self::Datetime(_) => "a date or time".into(),
            Self::Array(_) => "a list".into(),
            Self::Table(_) => "a table".into(),
        }
    }
}

/// The line of each field, by names such as `steps[0].agent.user`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lines(BTreeMap<String, u32>);

impl Lines {
    /// The line of a field, or else of the nearest table around it.
    pub fn of(&self, mut field: &str) -> Option<u32> {
        loop {
            if let Some(line) = self.0.get(field) {
                return Some(*line);
            }
            field = field.get(..field.rfind(['.', '['])?)?;
        }
    }

    pub fn has(&self, field: &str) -> bool {
        self.0.contains_key(field)
    }
}

pub fn member(table: &str, key: &str) -> String {
    if table.is_empty() { key.to_owned() } else { format!("{table}.{key}") }
}

/// As much of a file as could be read, and why Harbor would refuse it.
#[derive(Default)]
pub struct Document {
    pub root: Table,
    pub lines: Lines,
    pub problems: Vec<Problem>,
    line_starts: Vec<usize>,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Self {
        let mut document = Self::default();
        let Some(text) = document.decode(bytes) else { return document };
        document.line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
        match DeTable::parse(&text) {
            Ok(table) => {
                document.refuse_newer_syntax(&text);
                document.root = document.table("", table.get_ref(), &text);
            }
            Err(error) => {
                let line = error.span().map(|span| document.line_at(span.start));
                let unseen = programgen_model::text::unseen_cause(&text, line);
                document.refuse(line, format!("not valid TOML: {}{unseen}", error.message()));
            }
        }
        document
    }

    fn decode(&mut self, bytes: &[u8]) -> Option<String> {
        let body = match bytes {
            _ if bytes.len() > MAX_CONFIG_BYTES => {
                self.refuse(None, format!("the file has more than {MAX_CONFIG_BYTES} bytes, the most that is read"));
                return None;
            }
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                self.refuse(Some(1), "the file is saved as UTF-16, which Harbor can't read; save it as UTF-8");
                return None;
            }
            [0xef, 0xbb, 0xbf, body @ ..] => {
                self.refuse(
                    Some(1),
                    "the file starts with a byte-order mark, which Harbor's TOML parser refuses; \
                     save it as UTF-8 without one",
                );
                body
            }
            body => body,
        };
        if let Err(error) = str::from_utf8(body) {
            let breaks = body.iter().take(error.valid_up_to()).filter(|byte| **byte == b'\n').count();
            self.refuse(u32::try_from(breaks + 1).ok(), "this line is not valid UTF-8; save the file as UTF-8");
        }
        // Python turns every kind of line ending into `\n` before the parser sees it.
        Some(String::from_utf8_lossy(body).replace("\r\n", "\n").replace('\r', "\n"))
    }

    fn line_at(&self, offset: usize) -> u32 {
        u32::try_from(self.line_starts.partition_point(|start| *start <= offset) + 1).unwrap_or(u32::MAX)
    }

    fn refuse(&mut self, line: Option<u32>, message: impl Into<String>) {
        self.problems.push(Problem { field: String::new(), line, message: message.into() });
    }

    fn refuse_as_newer(&mut self, offset: usize, what: &str) {
        self.refuse(Some(self.line_at(offset)), format!("{what} needs TOML 1.1, and Harbor reads TOML 1.0"));
    }

    fn refuse_newer_syntax(&mut self, text: &str) {
        let mut open = Vec::new();
        let mut previous = TokenKind::Newline;
        for token in toml_parser::Source::new(text).lex() {
            let kind = token.kind();
            let span = token.span();
            let newer = match kind {
                TokenKind::Whitespace => continue,
                TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => {
                    open.push(kind);
                    None
                }
                TokenKind::RightCurlyBracket if previous == TokenKind::Comma => {
                    Some("a comma at the end of an inline table")
                }
                TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => {
                    open.pop();
                    None
                }
                TokenKind::Newline if open.last() == Some(&TokenKind::LeftCurlyBracket) => {
                    Some("a line break in an inline table")
                }
                TokenKind::BasicString | TokenKind::MlBasicString => {
                    let written = text.get(span.start()..span.end()).unwrap_or_default().replace("\\\\", "");
                    (written.contains("\\e") || written.contains("\\x")).then_some("a `\\e` or `\\x` escape")
                }
                _ => None,
            };
            if let Some(what) = newer {
                return self.refuse_as_newer(span.start(), what);
            }
            previous = kind;
        }
    }

    fn table(&mut self, field: &str, table: &DeTable<'_>, text: &str) -> Table {
        let mut members = Table::new();
        for (key, value) in table {
            members.insert(key.get_ref().to_string(), self.value(member(field, key.get_ref()), value, text));
        }
        members
    }

    // The TOML parser has already bounded the depth.
    fn value(&mut self, field: String, value: &toml::Spanned<DeValue<'_>>, text: &str) -> Value {
        let span = value.span();
        let converted = match value.get_ref() {
            DeValue::String(text) => Value::String(text.to_string()),
            DeValue::Integer(number) => {
                let beyond = if number.as_str().starts_with('-') { i64::MIN } else { i64::MAX };
                Value::Integer(i64::from_str_radix(number.as_str(), number.radix()).unwrap_or(beyond))
            }
            DeValue::Float(number) => Value::Float(number.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Boolean(flag) => Value::Boolean(*flag),
            DeValue::Datetime(_) => {
                let written = text.get(span.clone()).unwrap_or_default();
                if written.split_once(':').is_some_and(|(_, rest)| rest.as_bytes().get(2) != Some(&b':')) {
                    self.refuse_as_newer(span.start, "a time without seconds");
                }
                Value::Datetime(written.to_owned())
            }
            DeValue::Array(items) => Value::Array(
                items.iter().enumerate().map(|(at, item)| self.value(format!("{field}[{at}]"), item, text)).collect(),
            ),
            DeValue::Table(table) => Value::Table(self.table(&field, table, text)),
        };
        self.lines.0.insert(field, self.line_at(span.start));
        converted
    }
}
