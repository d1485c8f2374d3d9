//! A file as a tree whose nodes know their bytes, so that an edit leaves the rest as it is written.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use crate::{Format, number, parse};

pub struct Document<'a> {
    pub format: Format,
    /// Without a BOM.
    pub text: &'a str,
    pub root: Node<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Null,
    Boolean,
    Integer,
    Float,
    /// Infinite, or not a number.
    Unbounded,
    String,
    List,
    Map,
    /// Its one child is a copy of what it stands for, and is never edited.
    Alias,
}

#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub kind: Kind,
    pub key: Option<Rc<str>>,
    /// A value without its quotes and escapes.
    pub text: Cow<'a, str>,
    /// The value's bytes.
    pub span: Range<usize>,
    /// The value's bytes together with its key's. Only separators stand between the entries of siblings.
    pub entry: Range<usize>,
    pub children: Vec<Self>,
}

/// Bytes to replace, and the text for them.
pub type Edit = (Range<usize>, String);

impl<'a> Node<'a> {
    pub fn value(kind: Kind, text: impl Into<Cow<'a, str>>, span: Range<usize>) -> Self {
        Self { kind, key: None, text: text.into(), entry: span.clone(), span, children: Vec::new() }
    }

    /// A value whose kind only its text shows.
    pub fn bare(text: impl Into<Cow<'a, str>>, span: Range<usize>) -> Self {
        let text = text.into();
        let is_boolean = ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word));
        let kind = number::kind(&text).unwrap_or(if is_boolean { Kind::Boolean } else { Kind::String });
        Self::value(kind, text, span)
    }

    pub fn parent(kind: Kind, children: Vec<Self>, span: Range<usize>) -> Self {
        Self { children, ..Self::value(kind, "", span) }
    }

    /// A parent that has no brackets, and so reaches from its first child to its last.
    pub fn around(kind: Kind, children: Vec<Self>) -> Self {
        let span =
            children.first().zip(children.last()).map_or(0..0, |(first, last)| first.entry.start..last.entry.end);
        Self::parent(kind, children, span)
    }

    pub fn with_key(self, key: &str, key_start: usize) -> Self {
        Self { key: Some(key.into()), entry: key_start.min(self.entry.start)..self.entry.end, ..self }
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Integer | Kind::Float)
    }

    pub fn has_content(&self) -> bool {
        if self.is_number() {
            !number::is_zero(&self.text)
        } else {
            self.kind != Kind::Null && !self.text.trim().is_empty()
        }
    }

    /// Itself and all below it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            if node.kind != Kind::Alias {
                waiting.extend(node.children.iter().rev());
            }
            Some(node)
        })
    }

    /// The values at or below it, in the file's order.
    pub fn values(&self) -> Vec<&Self> {
        let mut values: Vec<_> =
            self.descendants().filter(|node| !matches!(node.kind, Kind::List | Kind::Map | Kind::Alias)).collect();
        // The parts of a TOML table may be scattered.
        values.sort_by_key(|value| value.span.start);
        values
    }
}

impl<'a> Document<'a> {
    pub fn parse(format: Format, text: &'a str) -> Option<Self> {
        Some(Self { format, text, root: parse::root(format, text)? })
    }

    pub fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    pub fn edited(&self, edits: impl IntoIterator<Item = Edit>) -> Option<String> {
        self.edited_part(0..self.text.len(), edits)
    }

    /// `None` if there is no edit, or if they are not in order, apart and within the part.
    pub fn edited_part(&self, part: Range<usize>, edits: impl IntoIterator<Item = Edit>) -> Option<String> {
        let mut edits = edits.into_iter().peekable();
        edits.peek()?;
        let mut edited = String::new();
        let mut done = part.start;
        for (span, replacement) in edits {
            edited += self.text.get(done..span.start)?;
            edited += &replacement;
            done = span.end.max(span.start);
        }
        Some(edited + self.text.get(done..part.end)?)
    }
}
