//! Text as people save it.

use std::borrow::Cow;

use encoding_rs::UTF_8;
pub use programgen_model::text::*;

/// Any bytes as text to search or to quote: UTF-8, or UTF-16 after its byte-order mark, with U+FFFD for the rest.
///
/// It doesn't tell whether a program accepts the file. For that, read it as the program does: see [`utf8`] and
/// [`unicode`].
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// Reads bytes as YAML parsers do: UTF-8, or UTF-16 after its byte-order mark, with nothing replaced.
/// The error is the line of the first bytes that are neither.
pub fn unicode(bytes: &[u8]) -> Result<Cow<'_, str>, u32> {
    match UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, _, true) => Err(line_at(&text, text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default())),
    }
}
