//! All the wrong versions of an output, and their order.

use fastrand::Rng;

use crate::document::{Document, Kind};
use crate::{Format, Spoil, canonical, changes, rows, wrong};

type Versions = Vec<(Spoil, Vec<u8>)>;

const MAX_JUNK_BYTES: usize = 64 << 10;
/// A larger file is read again after an edit only if its format has layouts that an edit can break.
const MAX_REREAD_BYTES: usize = 256 << 10;
/// Neither UTF-8 nor a number nor a word.
const GARBLE: &[u8] = b"\x80?{\xff~\xc3(\n";

/// How the list begins. A caller that can afford only a few versions takes the first ones.
const ORDER: [Spoil; 9] = [
    Spoil::Junk,
    Spoil::ValueChanged,
    Spoil::Malformed,
    Spoil::EveryGuess,
    Spoil::Emptied,
    Spoil::ValueChanged,
    Spoil::Zeros,
    Spoil::HalfTheRows,
    Spoil::FieldDropped,
];

pub fn bytes(bytes: &[u8], random: &mut Rng) -> Versions {
    let junk = bytes.iter().take(MAX_JUNK_BYTES).map(|byte| byte ^ random.u8(1..)).collect();
    let mut versions = vec![(Spoil::Junk, junk), (Spoil::Emptied, Vec::new()), (Spoil::Zeros, vec![0; bytes.len()])];
    if bytes.len() > 1 {
        versions.push((Spoil::Malformed, bytes[..bytes.len() / 2].to_vec()));
    }
    versions
}

pub fn document(document: &Document, bom: &str, random: &mut Rng) -> Versions {
    if document.text.trim().is_empty() {
        return vec![(Spoil::Malformed, GARBLE.to_vec())];
    }
    let values = document.root.values();
    let junk = document.edited(values.iter().filter_map(|value| wrong::junk(document, value, random)));
    let zeros = values.iter().filter(|value| value.is_number() && value.has_content());
    let zeros = zeros.map(|value| (value.span.clone(), if value.kind == Kind::Float { "0.0" } else { "0" }.into()));
    let texts = [
        (Spoil::Junk, Vec::from_iter(junk)),
        (Spoil::ValueChanged, changes::one_value_changed(document, random)),
        (Spoil::EveryGuess, Vec::from_iter(rows::among_guesses(document, random))),
        (Spoil::Zeros, Vec::from_iter(document.edited(zeros))),
        (Spoil::HalfTheRows, Vec::from_iter(rows::first_half(document))),
        (Spoil::FieldDropped, rows::without_a_field(document, random)),
    ];
    let is_reread = document.text.len() <= MAX_REREAD_BYTES || matches!(document.format, Format::Yaml | Format::Toml);
    let right = is_reread.then(|| canonical::of(document));
    let is_wrong = |text: &String| {
        right.as_ref().is_none_or(|right| canonical::of_text(document.format, text).is_some_and(|data| data != *right))
    };
    let with_bom = |text: String| [bom, &text].concat().into_bytes();
    let mut versions = Versions::new();
    for (spoil, texts) in texts {
        versions.extend(texts.into_iter().filter(is_wrong).map(|text| (spoil, with_bom(text))));
    }
    versions.push((Spoil::Malformed, cut_off(document).map_or_else(|| GARBLE.to_vec(), with_bom)));
    versions.push((Spoil::Emptied, Vec::new()));
    versions
}

/// The beginning of the file, up to a place where it can't end.
fn cut_off(document: &Document) -> Option<String> {
    let text = document.text;
    let up_to = |end: usize| text.get(..text.floor_char_boundary(end));
    let middle_child = document.root.children.get(document.root.children.len() / 2);
    let cut = match document.format {
        Format::Json => up_to(document.root.span.start.midpoint(document.root.span.end))?.into(),
        Format::Jsonl => up_to(middle_child?.span.start.midpoint(middle_child?.span.end))?.into(),
        // These formats may end almost anywhere, but not inside quotes.
        Format::Csv => [up_to(middle_child?.entry.start)?, "\""].concat(),
        Format::Yaml | Format::Toml => [up_to(middle_child?.entry.start)?, "[\""].concat(),
        Format::Text | Format::Bytes => return None,
    };
    (!cut.trim().is_empty() && Document::parse(document.format, &cut).is_none()).then_some(cut)
}

/// Puts the versions in order, and removes those that are the same as the original or as an earlier one.
pub fn arrange(versions: &mut Versions, original: &[u8]) {
    let mut rest = std::mem::take(versions);
    let mut first = Versions::new();
    for spoil in ORDER {
        first.extend(rest.iter().position(|version| version.0 == spoil).map(|index| rest.remove(index)));
    }
    for version in first.into_iter().chain(rest) {
        if version.1 != original && versions.iter().all(|earlier| earlier.1 != version.1) {
            versions.push(version);
        }
    }
}
