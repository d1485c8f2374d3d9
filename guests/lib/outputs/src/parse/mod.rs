//! One reader for each format. Each gives `None` for a text that is not of its format.

mod csv;
mod json;
mod text;
mod toml;
mod yaml;

use std::ops::Range;

pub use self::csv::first_row;
use crate::Format;
use crate::document::Node;

const MAX_DEPTH: usize = 64;

pub fn root(format: Format, text: &str) -> Option<Node<'_>> {
    match format {
        Format::Json => json::whole(text),
        Format::Jsonl => json::lines(text),
        Format::Csv => csv::table(text),
        Format::Yaml => yaml::documents(text),
        Format::Toml => toml::document(text),
        Format::Text => Some(text::lines(text)),
        Format::Bytes => None,
    }
}

/// Where `part`, which is a slice of `whole`, lies in it.
fn span_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(whole.as_ptr().addr());
    start..start + part.len()
}
