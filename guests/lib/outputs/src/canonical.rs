//! One spelling for each piece of data.

use std::collections::BTreeMap;

use crate::document::{Document, Kind, Node};
use crate::{Format, number};

pub fn of(document: &Document) -> String {
    let mut out = String::new();
    match document.format {
        Format::Text => {
            let word =
                |word: &str| number::kind(word).map_or_else(|| word.into(), |kind| number::canonical(kind, word));
            out = document.text.split_whitespace().map(word).collect::<Vec<_>>().join(" ");
        }
        Format::Csv => write_table(&document.root.children, &mut out),
        _ => write(&document.root, &mut out),
    }
    out
}

/// `None` if the text doesn't parse.
pub fn of_text(format: Format, text: &str) -> Option<String> {
    Document::parse(format, text).as_ref().map(of)
}

fn write(node: &Node, out: &mut String) {
    match node.kind {
        Kind::Null => *out += "null",
        Kind::Boolean | Kind::Unbounded => *out += &node.text.to_ascii_lowercase(),
        Kind::Integer | Kind::Float => *out += &number::canonical(node.kind, &node.text),
        Kind::String => write_string(&node.text, out),
        Kind::Alias => node.children.iter().for_each(|copy| write(copy, out)),
        Kind::List => write_all(['[', ']'], &node.children, out, write),
        Kind::Map => {
            // Of two members with one key, the later counts.
            let mut members = BTreeMap::new();
            members.extend(node.children.iter().map(|member| (member.key.as_deref().unwrap_or_default(), member)));
            write_all(['{', '}'], members, out, |(key, member), out| {
                write_string(key, out);
                out.push(':');
                write(member, out);
            });
        }
    }
}

/// The columns are sorted by name, and the names are written only once.
fn write_table(rows: &[Node], out: &mut String) {
    let widest = rows.iter().max_by_key(|row| row.children.len());
    let mut names: Vec<_> =
        widest.iter().flat_map(|row| &row.children).filter_map(|cell| cell.key.as_deref()).collect();
    names.sort_unstable();
    if !names.is_empty() {
        write_all(['[', ']'], names, out, write_string);
    }
    write_all(['[', ']'], rows, out, |row, out| {
        let mut cells: Vec<_> = row.children.iter().collect();
        cells.sort_by_key(|cell| cell.key.as_deref());
        write_all(['[', ']'], cells, out, write);
    });
}

fn write_all<T>(
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    write: impl Fn(T, &mut String),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(item, out);
    }
    out.push(close);
}

fn write_string(text: &str, out: &mut String) {
    *out += &serde_json::to_string(text).unwrap_or_default();
}
