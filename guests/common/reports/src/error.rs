use std::fmt;

use programgen_model::text;

/// Why a report can't be read, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub message: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in bytes.
    pub column: u32,
}

impl ParseError {
    pub(crate) fn at_offset(source: &str, offset: usize, message: impl fmt::Display) -> Self {
        let before = source.as_bytes().get(..offset).unwrap_or(source.as_bytes());
        let column = before.iter().rev().take_while(|byte| **byte != b'\n').count();
        Self { message: message.to_string(), line: text::line_at(source, offset), column: from_one(column) }
    }

    /// `index` counts lines from 0.
    pub(crate) fn at_line(index: usize, message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), line: from_one(index), column: 1 }
    }

    pub(crate) fn at_end(source: &str, message: impl fmt::Display) -> Self {
        Self::at_offset(source, source.trim_end().len(), message)
    }
}

fn from_one(index: usize) -> u32 {
    u32::try_from(index + 1).unwrap_or(u32::MAX)
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (line {}, column {})", self.message, self.line, self.column)
    }
}

impl std::error::Error for ParseError {}
