//! Searches what a script or a build printed.

use crate::text;

const MAX_QUOTED_CHARS: usize = 200;

/// Text that is searched without regard to letter case.
pub struct Log {
    text: String,
    lower: String,
}

/// A line in which something was found.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    log: &'a Log,
    start: usize,
    /// The offset of the match in the log.
    pub at: usize,
    end: usize,
}

impl Log {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { lower: text.to_ascii_lowercase(), text }
    }

    pub fn lower(&self) -> &str {
        &self.lower
    }

    /// The lines that contain any of `signs`, which must be in lower case. They are in order for each sign, but not
    /// overall.
    pub fn lines_with<'a>(&'a self, signs: &'a [&str]) -> impl Iterator<Item = Line<'a>> {
        signs.iter().flat_map(move |sign| {
            let next = move |from: usize| Some(self.line_at(from + self.lower.get(from..)?.find(sign)?));
            std::iter::successors(next(0), move |line| next(line.end))
        })
    }

    pub fn has(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| self.lower.contains(sign))
    }

    pub fn line_at(&self, at: usize) -> Line<'_> {
        let (before, after) = self.lower.split_at(at);
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        Line { log: self, start, at, end: at + after.find('\n').unwrap_or(after.len()) }
    }
}

impl<'a> Line<'a> {
    /// The whole line, in lower case.
    pub fn lower(self) -> &'a str {
        self.log.lower[self.start..self.end].trim_end()
    }

    /// Counted from 1.
    pub fn number(self) -> u32 {
        text::line_at(&self.log.text, self.at)
    }

    /// The line as a message quotes it. A long line is cut to the part around the match.
    pub fn quote(self) -> String {
        let line = &self.log.text[self.start..self.end];
        let excess = line.chars().count().saturating_sub(MAX_QUOTED_CHARS);
        let before = self.log.text[self.start..self.at].chars().count();
        let skipped = before.saturating_sub(MAX_QUOTED_CHARS / 2).min(excess);
        let quote: String = line.chars().skip(skipped).take(MAX_QUOTED_CHARS).collect();
        format!("{}{}", if skipped > 0 { "…" } else { "" }, quote.trim())
    }
}
