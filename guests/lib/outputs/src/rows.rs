//! Versions with rows added, rows removed or a field removed.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::changes::{below, is_timestamp};
use crate::document::{Document, Edit, Kind, Node};
use crate::{Format, parse, wrong};

/// The most rows that serve as models for wrong ones.
const MAX_MODELS: usize = 20;
/// No more wrong rows are added once they take this much.
const MAX_ADDED_BYTES: usize = 64 << 10;
const MAX_DROPPED: usize = 2;

/// The list with the most bytes among those with at least `least` items.
fn largest_list<'d, 'a>(document: &'d Document<'a>, least: usize) -> Option<&'d Node<'a>> {
    // The cells and words of a line are no rows.
    let reach = if matches!(document.format, Format::Csv | Format::Text) { 1 } else { usize::MAX };
    let lists =
        document.root.descendants().take(reach).filter(|node| node.kind == Kind::List && node.children.len() >= least);
    lists.min_by_key(|list| std::cmp::Reverse(list.span.len()))
}

pub fn first_half(document: &Document) -> Option<String> {
    let rows = &largest_list(document, 2)?.children;
    document.edited([(rows.get(rows.len() / 2 - 1)?.entry.end..rows.last()?.entry.end, String::new())])
}

pub fn among_guesses(document: &Document, random: &mut Rng) -> Option<String> {
    if document.format == Format::Text { among_lines(document, random) } else { with_junk_rows(document, random) }
}

fn among_lines(document: &Document, random: &mut Rng) -> Option<String> {
    let newline = document.newline();
    let mut guesses = |all_steps: [i8; 3]| {
        let mut guesses = String::new();
        for (steps, line) in all_steps
            .into_iter()
            .flat_map(|steps| document.root.children.iter().take(MAX_MODELS).map(move |line| (steps, line)))
        {
            if guesses.len() > MAX_ADDED_BYTES {
                break;
            }
            let values = line.children.iter();
            let edits: Vec<_> = if values.clone().any(Node::is_number) {
                values
                    .filter(|value| value.is_number())
                    .filter_map(|value| wrong::near(document, value, steps, random))
                    .collect()
            } else {
                values.filter_map(|value| wrong::junk(document, value, random)).collect()
            };
            guesses.extend(document.edited_part(line.span.clone(), edits).map(|guess| guess + newline));
        }
        guesses
    };
    let before = guesses([-3, -2, -1]);
    let after = guesses([1, 2, 3]);
    let ending = if document.text.ends_with('\n') { "" } else { newline };
    (!before.is_empty()).then(|| [&before, document.text, ending, &after].concat())
}

fn with_junk_rows(document: &Document, random: &mut Rng) -> Option<String> {
    let list = largest_list(document, 1)?;
    let separator = separator(document, list)?;
    let mut added = String::new();
    for row in list.children.iter().cycle().take(list.children.len().clamp(3, MAX_MODELS)) {
        if added.len() > MAX_ADDED_BYTES {
            break;
        }
        let edits = row.values().into_iter().filter_map(|value| wrong::junk(document, value, random));
        added.extend(document.edited_part(row.entry.clone(), edits).map(|junk| format!("{separator}{junk}")));
    }
    let end = list.children.last()?.entry.end;
    document.edited([(end..end, added)])
}

/// What stands between two items of the list, or would if it had two.
fn separator(document: &Document, list: &Node) -> Option<String> {
    let first = list.children.first()?;
    if let Some(second) = list.children.get(1) {
        return document.text.get(first.entry.end..second.entry.start).map(String::from);
    }
    let opening = document.text.get(list.span.start..first.entry.start)?;
    Some(match opening.strip_prefix('[') {
        Some(space) if space.trim().is_empty() && !space.is_empty() => format!(",{space}"),
        Some(_) => ", ".into(),
        None => {
            let line_start = document.text.get(..first.entry.start)?.rsplit('\n').next()?;
            [document.newline(), line_start].concat()
        }
    })
}

pub fn without_a_field(document: &Document, random: &mut Rng) -> Vec<String> {
    let mut versions = match document.format {
        Format::Text => Vec::new(),
        Format::Csv => without_a_column(document, random),
        _ => {
            let mut of_top = without_a_key(document, std::slice::from_ref(&document.root), random);
            let of_rows = largest_list(document, 1).map(|list| without_a_key(document, &list.children, random));
            let of_rows = of_rows.unwrap_or_default();
            of_top.truncate(if of_rows.is_empty() { MAX_DROPPED } else { 1 });
            [of_top, of_rows].concat()
        }
    };
    versions.truncate(MAX_DROPPED);
    versions
}

fn without_a_key(document: &Document, maps: &[Node], random: &mut Rng) -> Vec<String> {
    let Some(model) = maps.iter().find(|map| map.kind == Kind::Map) else { return Vec::new() };
    let without = |index: usize| {
        let key = &model.children.get(index)?.key;
        let removals =
            maps.iter().filter_map(|map| removal(map, map.children.iter().position(|field| field.key == *key)?));
        document.edited(removals)
    };
    fields_to_drop(model, random).into_iter().filter_map(without).collect()
}

fn without_a_column(document: &Document, random: &mut Rng) -> Vec<String> {
    let rows = &document.root.children;
    let Some(model) = rows.first().filter(|row| row.children.len() > 1) else { return Vec::new() };
    let header = (model.kind == Kind::Map).then(|| parse::first_row(document.text)).flatten();
    let without = |index| document.edited(header.iter().chain(rows).filter_map(|row| removal(row, index)));
    fields_to_drop(model, random).into_iter().filter_map(without).collect()
}

/// The last field and a seeded other, but no timestamp.
fn fields_to_drop(model: &Node, random: &mut Rng) -> BTreeSet<usize> {
    let fields = model.children.iter().enumerate().filter(|(_, field)| !is_timestamp(field));
    let mut indices: Vec<_> = fields.map(|(index, _)| index).collect();
    let last = indices.pop();
    last.into_iter().chain(indices.get(below(indices.len(), random)).copied()).collect()
}

/// Removes a child together with one of its separators.
fn removal(parent: &Node, index: usize) -> Option<Edit> {
    let entry = &parent.children.get(index)?.entry;
    let before = index.checked_sub(1).and_then(|index| parent.children.get(index));
    let span = match (before, parent.children.get(index + 1)) {
        (_, Some(after)) => entry.start..after.entry.start,
        (Some(before), None) => before.entry.end..entry.end,
        (None, None) => entry.clone(),
    };
    Some((span, String::new()))
}
