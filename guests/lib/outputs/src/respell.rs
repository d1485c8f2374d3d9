//! The same data, written differently.

use crate::document::{Document, Kind, Node};
use crate::{Format, Respelling, canonical, number};

/// Deeper levels get no more indentation, so that the text stays small.
const MAX_INDENT: usize = 12;

pub fn respelled(original: &Document, ways: &[Respelling]) -> Option<String> {
    let mut latest: Option<String> = None;
    for way in Respelling::ALL.iter().filter(|way| ways.contains(way)) {
        let respelled = match &latest {
            Some(text) => in_one_way(&Document::parse(original.format, text)?, *way),
            None => in_one_way(original, *way),
        };
        latest = respelled.or(latest);
    }
    latest
}

fn in_one_way(document: &Document, way: Respelling) -> Option<String> {
    let text = match way {
        Respelling::KeyOrder => with_keys_reversed(document)?,
        Respelling::WhiteSpace => with_other_spaces(document)?,
        Respelling::LastDigits => {
            let floats = document.root.values().into_iter().filter(|value| value.kind == Kind::Float);
            return document
                .edited(floats.filter_map(|float| Some((float.span.clone(), number::nudged(&float.text)?))));
        }
    };
    // Repeated keys, anchors and scattered tables can make the order matter.
    (text != document.text && canonical::of_text(document.format, &text)? == canonical::of(document)).then_some(text)
}

fn with_keys_reversed(document: &Document) -> Option<String> {
    if matches!(document.format, Format::Csv | Format::Text) {
        return None;
    }
    let mut reversed = String::new();
    write_reversed(document, &document.root, &mut reversed)?;
    document.edited([(document.root.entry.clone(), reversed)])
}

/// Writes a node's entry. Members swap places, and what stands between them stays.
fn write_reversed(document: &Document, node: &Node, out: &mut String) -> Option<()> {
    let places = if node.kind == Kind::Alias { &[][..] } else { &node.children };
    // In TOML, a key that follows a header belongs to that table.
    let is_header = |member: &Node| {
        document.format == Format::Toml && document.text.as_bytes().get(member.entry.start) == Some(&b'[')
    };
    let movable =
        if node.kind == Kind::Map { places.iter().take_while(|member| !is_header(member)).count() } else { 0 };
    let children = places.iter().take(movable).rev().chain(places.iter().skip(movable));
    let mut done = node.entry.start;
    for (place, child) in places.iter().zip(children) {
        *out += document.text.get(done..place.entry.start)?;
        write_reversed(document, child, out)?;
        done = place.entry.end;
    }
    *out += document.text.get(done..node.entry.end)?;
    Some(())
}

fn with_other_spaces(document: &Document) -> Option<String> {
    let text = document.text;
    let newline = document.newline();
    let laid_out = |values: &[Node], layout| {
        let edit = |value: &Node| Some((value.span.clone(), json_in(layout, text.get(value.span.clone())?, newline)));
        document.edited(values.iter().filter_map(edit))
    };
    match document.format {
        Format::Json => {
            let layout = if text.trim().contains('\n') { Layout::Compact } else { Layout::Indented };
            laid_out(std::slice::from_ref(&document.root), layout)
        }
        Format::Jsonl => [Layout::Compact, Layout::Spaced]
            .into_iter()
            .find_map(|layout| laid_out(&document.root.children, layout).filter(|other| other != text)),
        Format::Csv | Format::Text if !text.is_empty() && !text.ends_with('\n') => Some([text, newline].concat()),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Compact,
    Spaced,
    Indented,
}

/// Changes only the space between tokens, so that numbers and escapes keep their spelling.
fn json_in(layout: Layout, json: &str, newline: &str) -> String {
    let mut out = String::new();
    let mut depth = 0_usize;
    let mut before = ' ';
    let mut characters = json.chars();
    while let Some(token) = characters.find(|character| !character.is_ascii_whitespace()) {
        let follows_opening = matches!(before, '[' | '{');
        let closes = matches!(token, ']' | '}');
        depth = depth.saturating_sub(usize::from(closes));
        if layout == Layout::Indented && (before == ',' || follows_opening != closes) {
            out += newline;
            out.extend(std::iter::repeat_n("  ", depth.min(MAX_INDENT)));
        } else if layout != Layout::Compact && matches!(before, ',' | ':') {
            out.push(' ');
        }
        depth += usize::from(matches!(token, '[' | '{'));
        out.push(token);
        if token == '"' {
            copy_string(&mut characters, &mut out);
        }
        before = token;
    }
    out
}

/// Copies up to and including the closing quote.
fn copy_string(characters: &mut std::str::Chars, out: &mut String) {
    while let Some(character) = characters.next() {
        out.push(character);
        match character {
            '"' => return,
            '\\' => out.extend(characters.next()),
            _ => {}
        }
    }
}
