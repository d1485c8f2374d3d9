//! A solution's output files as data: spoiled, respelled and compared.

mod canonical;
mod changes;
mod document;
mod names;
mod number;
mod parse;
mod prose;
mod respell;
mod rows;
mod spoil;
mod wrong;

use std::collections::BTreeSet;

use programgen_model::word_enum;

use crate::document::{Document, Node};

const BOM: &str = "\u{feff}";

word_enum! {
    pub enum Format {
        Json = "JSON",
        Jsonl = "JSONL",
        Csv = "CSV",
        Yaml = "YAML",
        Toml = "TOML",
        Text = "text",
        Bytes = "bytes",
    }
}

word_enum! {
    /// A way of making an output wrong.
    pub enum Spoil {
        Junk = "junk",
        Emptied = "emptied",
        Zeros = "zeros",
        ValueChanged = "value-changed",
        Malformed = "malformed",
        EveryGuess = "every-guess",
        HalfTheRows = "half-the-rows",
        FieldDropped = "field-dropped",
    }
}

word_enum! {
    /// A way of writing an output differently without changing what it means.
    pub enum Respelling {
        KeyOrder = "key-order",
        WhiteSpace = "white-space",
        LastDigits = "last-digits",
    }
}

pub struct Output<'a> {
    bytes: &'a [u8],
    /// `None` for bytes.
    document: Option<Document<'a>>,
    has_prose_name: bool,
}

impl<'a> Output<'a> {
    /// Reads a file in the format that its name and bytes show. What doesn't parse is text, or else bytes.
    pub fn read(path: &str, bytes: &'a [u8]) -> Self {
        let extension = names::extension(path);
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let document = text.and_then(|text| {
            let text = text.strip_prefix(BOM).unwrap_or(text);
            names::formats(&extension, text).find_map(|format| Document::parse(format, text))
        });
        Self { bytes, document, has_prose_name: names::is_prose(&extension) }
    }

    pub fn format(&self) -> Format {
        self.document.as_ref().map_or(Format::Bytes, |document| document.format)
    }

    /// Whether it holds a value other than zero, null or nothing.
    pub fn has_content(&self) -> bool {
        match &self.document {
            Some(document) => document.root.values().into_iter().any(Node::has_content),
            None => self.bytes.iter().any(|&byte| byte != 0),
        }
    }

    /// Whether it is free text, such as a report or a log, whose words no grader can be expected to compare.
    pub fn is_prose(&self) -> bool {
        self.document.as_ref().is_some_and(|document| {
            document.format == Format::Text && (self.has_prose_name || prose::is_prose(document.text))
        })
    }

    /// Whether at least half of its values are numbers.
    pub fn is_mostly_numbers(&self) -> bool {
        let values = self.value_nodes();
        !values.is_empty() && 2 * values.iter().filter(|value| value.is_number()).count() >= values.len()
    }

    /// Wrong versions, all different. Junk is first, and every beginning of the list is varied.
    pub fn spoiled(&self, seed: u64) -> Vec<(Spoil, Vec<u8>)> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut versions = match &self.document {
            Some(document) => spoil::document(document, self.bom(), &mut random),
            None => spoil::bytes(self.bytes, &mut random),
        };
        spoil::arrange(&mut versions, self.bytes);
        versions
    }

    /// The output with all of these respellings that apply to it. `None` if none does.
    pub fn respelled(&self, ways: &[Respelling]) -> Option<Vec<u8>> {
        let text = respell::respelled(self.document.as_ref()?, ways)?;
        Some([self.bom(), &text].concat().into_bytes())
    }

    /// A text that is equal for two outputs with the same data, whatever their key order, white space or spelling of
    /// numbers. `None` for bytes.
    pub fn canonical(&self) -> Option<String> {
        self.document.as_ref().map(canonical::of)
    }

    /// The keys of its objects and tables, or the names of its columns.
    pub fn keys(&self) -> Vec<String> {
        let mut seen = BTreeSet::new();
        let nodes = self.document.iter().flat_map(|document| document.root.descendants());
        nodes
            .filter_map(|node| node.key.as_deref())
            .filter(|key| !key.is_empty() && seen.insert(*key))
            .map(String::from)
            .collect()
    }

    /// Each value, without quotes, in the file's order.
    pub fn values(&self) -> Vec<String> {
        self.value_nodes().into_iter().map(|value| value.text.to_string()).collect()
    }

    fn value_nodes(&self) -> Vec<&Node<'a>> {
        self.document.as_ref().map(|document| document.root.values()).unwrap_or_default()
    }

    fn bom(&self) -> &'static str {
        if self.bytes.starts_with(BOM.as_bytes()) { BOM } else { "" }
    }
}

/// Content for a file of this name, when no right output shows its shape.
pub fn junk_for(path: &str) -> Vec<u8> {
    names::junk(&names::extension(path)).into()
}
