//! Changes to a text that leave the rest of it alone.

use std::cmp::Reverse;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    range: Range<usize>,
    text: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, text: text.into() }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    /// Inserts `text` on lines of its own.
    pub fn line_at(source: &str, at: usize, text: &str) -> Self {
        let starts_line = source.get(..at).is_none_or(|before| before.is_empty() || before.ends_with('\n'));
        Self::insert(at, format!("{}{text}\n", if starts_line { "" } else { "\n" }))
    }
}

/// How a language changes a condition or a statement.
#[derive(Clone, Copy)]
pub enum Rewrite {
    Replace(&'static str),
    /// Keeps the code between two texts, so that a compiler still sees its variables and imports used.
    Wrap(&'static str, &'static str),
}

impl Rewrite {
    pub fn edits(self, span: &Range<usize>) -> Vec<Edit> {
        match self {
            Self::Replace(text) => vec![Edit::replace(span.clone(), text)],
            Self::Wrap(open, close) => vec![Edit::insert(span.start, open), Edit::insert(span.end, close)],
        }
    }
}

/// An edit inside text that another one replaces is left out. `None` if the edits were made for another text.
pub fn apply(source: &str, edits: &[Edit]) -> Option<String> {
    let uses_crlf = source.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let mut edits: Vec<_> = edits.iter().collect();
    edits.sort_by_key(|edit| (edit.range.start, !edit.range.is_empty(), Reverse(edit.range.end)));
    let mut changed = String::with_capacity(source.len());
    let mut done = 0;
    for edit in edits {
        if edit.range.start >= done {
            changed += source.get(done..edit.range.start)?;
            // As in `if(a) or b`, whose condition touches its keyword.
            if changed.ends_with(char::is_alphanumeric) && edit.text.starts_with(char::is_alphanumeric) {
                changed.push(' ');
            }
            changed += &edit.text.replace('\n', if uses_crlf { "\r\n" } else { "\n" });
            done = edit.range.end;
        }
    }
    Some(changed + source.get(done..)?)
}
