//! Decodes text files in the encodings that people save them in, and words counts and lists for messages.

use std::borrow::Cow;

use encoding_rs::UTF_8;

/// Why bytes are not UTF-8. It reads as the end of a sentence about a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotUtf8 {
    pub line: u32,
    pub is_utf16: bool,
}

impl std::fmt::Display for NotUtf8 {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.is_utf16 { "is UTF-16" } else { "is not valid UTF-8" })
    }
}

/// Reads bytes as Python's `utf-8` does: nothing is replaced, and a byte-order mark stays.
pub fn utf8(bytes: &[u8]) -> Result<&str, NotUtf8> {
    str::from_utf8(bytes).map_err(|error| NotUtf8 {
        line: line_at(&String::from_utf8_lossy(bytes), error.valid_up_to()),
        is_utf16: matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]),
    })
}

/// Any bytes as text to search or to quote: UTF-8, or UTF-16 after its byte-order mark, with U+FFFD for the rest.
///
/// It doesn't tell whether a program accepts the file. For that, read it as the program does: see [`utf8`] and
/// [`unicode`].
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Where bytes stop being text in the encoding that they start in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotUnicode {
    pub line: u32,
    encoding: &'static str,
}

impl std::fmt::Display for NotUnicode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {} is not valid {}; save the file as UTF-8", self.line, self.encoding)
    }
}

impl std::error::Error for NotUnicode {}

/// Reads bytes as YAML parsers do: UTF-8, or UTF-16 after its byte-order mark. The mark is dropped, and nothing is
/// replaced.
pub fn unicode(bytes: &[u8]) -> Result<Cow<'_, str>, NotUnicode> {
    match UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, encoding, true) => {
            let line = line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default());
            Err(NotUnicode { line, encoding: encoding.name() })
        }
    }
}

/// A line that makes a program refuse the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadLine {
    pub line: u32,
    /// The end of a sentence about the line.
    pub cause: &'static str,
}

impl std::fmt::Display for BadLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {} {}", self.line, self.cause)
    }
}

/// The line, counted from 1, that contains a byte offset.
pub fn line_at(text: &str, offset: usize) -> u32 {
    let breaks = text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
    u32::try_from(breaks + 1).unwrap_or(u32::MAX)
}

/// Words to add to a syntax error if its line contains a character that editors don't show. Otherwise empty.
pub fn unseen_cause(text: &str, line: Option<u32>) -> String {
    let line = line.and_then(|line| text.lines().nth((line as usize).checked_sub(1)?)).unwrap_or_default();
    let is_odd = |letter: char| letter.is_whitespace() || matches!(letter, '\u{200b}'..='\u{200f}' | '\u{2060}');
    match line.chars().find(|letter| *letter == '\r' || (!letter.is_ascii() && is_odd(*letter))) {
        Some('\r') => "; a line ends in a bare carriage return, so save the file with LF line ends".into(),
        Some(odd) => format!("; the line holds the invisible character U+{:04X}, so type it again", u32::from(odd)),
        None => String::new(),
    }
}

/// `1 test`, `2 tests`: for nouns with a regular plural.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few items, and how many were left out: `a, b and 3 more`.
pub fn some_of<T: std::fmt::Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_be_seen_on_the_faulty_line_is_blamed() {
        let text = "a = 'é'\r\nb =\u{a0}1\nc\rd\n";
        assert_eq!([None, Some(0), Some(1), Some(9)].map(|line| unseen_cause(text, line)), ["", "", "", ""]);
        assert!(unseen_cause(text, Some(2)).contains("U+00A0"));
        assert!(unseen_cause(text, Some(3)).contains("carriage return"));
    }

    #[test]
    fn a_mark_selects_the_encoding_and_stray_bytes_are_refused() {
        for saved in [&b"a\xc3\xa9"[..], b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"] {
            assert_eq!(unicode(saved).unwrap(), "aé");
        }
        assert_eq!(unicode(b"a\ncaf\xe9"), Err(NotUnicode { line: 2, encoding: "UTF-8" }));
        assert_eq!(unicode(b"\xff\xfea\0b"), Err(NotUnicode { line: 1, encoding: "UTF-16LE" }));
    }

    #[test]
    fn bytes_that_are_not_utf8_have_a_line_and_a_cause() {
        assert_eq!(utf8(b"\xef\xbb\xbfa"), Ok("\u{feff}a"));
        assert_eq!(utf8(b"\xff\xfea\0"), Err(NotUtf8 { line: 1, is_utf16: true }));
        assert_eq!(utf8(b"a\ncaf\xe9"), Err(NotUtf8 { line: 2, is_utf16: false }));
    }
}
