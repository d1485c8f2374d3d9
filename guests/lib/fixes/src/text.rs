//! Edits that leave the rest of a file as it is.

use std::ops::Range;

use programgen_scripts::Shebang;
use programgen_sdk::{Outcome, Tree};

use crate::{Fix, decline};

/// A file's text, and the edits to make in it. Offsets are always those of `source`.
pub struct Text<'a> {
    pub source: &'a str,
    edits: Vec<(Range<usize>, String)>,
}

impl<'a> Text<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, edits: Vec::new() }
    }

    /// Reads a file exactly, with any byte-order mark and carriage returns.
    pub fn read(task: &Tree, path: &str) -> Outcome<String> {
        String::from_utf8(task.read(path)?).map_err(|_| decline(format!("{path} is not UTF-8")))
    }

    /// Reads a shell script whose offsets are those that `programgen-shell` gives.
    pub fn read_script(task: &Tree, path: &str) -> Outcome<String> {
        let source = Self::read(task, path)?;
        if source.starts_with('\u{feff}') || source.contains("\r\n") {
            Err(decline(format!("{path} has Windows line endings or a byte-order mark")))
        } else if Shebang::parse(&source).is_some_and(|shebang| !shebang.is_shell()) {
            Err(decline(format!("{path} is not a shell script")))
        } else {
            Ok(source)
        }
    }

    pub fn replace(&mut self, span: Range<usize>, text: impl Into<String>) {
        self.edits.push((span, text.into()));
    }

    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    /// The whole line around an offset, with its line end.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let (before, after) = self.source.split_at_checked(offset).unwrap_or((self.source, ""));
        before.rfind('\n').map_or(0, |at| at + 1)..after.find('\n').map_or(self.source.len(), |at| offset + at + 1)
    }

    /// The white space before an offset, if a line of a script starts with it.
    pub fn indent_at(&self, offset: usize) -> Option<&'a str> {
        let start = self.line_around(offset).start;
        let is_continued = self.source.get(..start)?.ends_with("\\\n");
        self.source.get(start..offset).filter(|indent| indent.trim().is_empty() && !is_continued)
    }

    /// Puts a comment above a statement, if that starts its line.
    pub fn comment(&mut self, offset: usize, comment: &str) {
        if let Some(indent) = self.indent_at(offset) {
            self.insert(offset, format!("# {comment}\n{indent}"));
        }
    }

    /// Adds the edited file to a fix, unless there is no edit. An edit that overlaps an earlier one is dropped.
    pub fn save(mut self, fix: &mut Fix, task: &Tree, path: &str) {
        self.edits.sort_by_key(|(span, _)| (span.start, span.end));
        let mut edited = String::new();
        let mut done = 0;
        for (span, text) in &self.edits {
            if let Some(kept) = self.source.get(done..span.start) {
                edited.extend([kept, text]);
                done = span.end;
            }
        }
        edited += self.source.get(done..).unwrap_or_default();
        if edited != self.source {
            fix.write(task, path, edited);
        }
    }
}

/// The offsets at which a text has a name or a path, and not as a part of a longer name.
pub fn mentions<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    let starts = text.match_indices(name).map(|(at, _)| at);
    starts.filter(move |at| !text[..*at].ends_with(is_in_name) && !text[at + name.len()..].starts_with(is_in_name))
}

/// Quotes a word for a shell, if it needs that.
pub fn shell_word(word: &str) -> String {
    let is_plain = word.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-+".contains(letter));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
