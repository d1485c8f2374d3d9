//! YAML. Several documents are a list, and a lone scalar is left to be text.

use std::collections::BTreeMap;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::{MAX_DEPTH, span_in};
use crate::document::{Kind, Node};

/// How much may be copied for anchors and aliases, in bytes.
const COPY_BUDGET: usize = 16 << 20;
const BYTES_PER_NODE: usize = 64;

/// A list or a mapping whose end has not come yet.
struct Open<'a> {
    start: usize,
    anchor: usize,
    children: Vec<Node<'a>>,
}

pub fn documents(text: &str) -> Option<Node<'_>> {
    let mut documents = Vec::new();
    let mut open = Vec::<Open>::new();
    let mut anchors = BTreeMap::new();
    let mut budget = COPY_BUDGET;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        let span = span.byte_range().unwrap_or_default();
        let is_string = event.tag().map(Tag::suffix) == Some("str");
        let (node, anchor) = match &event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } if open.len() >= MAX_DEPTH => return None,
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open { start: span.start, anchor: *anchor_id, children: Vec::new() });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Open { start, anchor, children } = open.pop()?;
                let is_list = matches!(event, Event::SequenceEnd { .. });
                let (kind, children) =
                    if is_list { (Kind::List, children) } else { (Kind::Map, members(text, children)) };
                let is_bracketed = text.get(span.clone()).is_some_and(|end| end.starts_with([']', '}']));
                let last_end = children.last().map_or(start, |last| last.entry.end);
                (Node::parent(kind, children, start..if is_bracketed { span.start + 1 } else { last_end }), anchor)
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                let is_bare = matches!(style, ScalarStyle::Plain { .. }) && !is_string;
                (scalar(text, value, is_bare, span)?, *anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let copy = copy(anchors.get(anchor_id)?, open.len(), &mut budget)?;
                (Node::parent(Kind::Alias, vec![copy], span), 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, copy(&node, 0, &mut budget)?);
        }
        open.last_mut().map_or(&mut documents, |parent| &mut parent.children).push(node);
    }
    let root = if documents.len() > 1 { Node::around(Kind::List, documents) } else { documents.pop()? };
    matches!(root.kind, Kind::List | Kind::Map).then_some(root)
}

fn scalar<'a>(text: &'a str, value: &str, is_bare: bool, span: Range<usize>) -> Option<Node<'a>> {
    let mut written = text.get(span)?.trim_end();
    if written.starts_with(['|', '>']) && !value.starts_with(['|', '>']) {
        written = written.split_once('\n').map_or(written, |(_, content)| content);
    }
    let span = span_in(text, written);
    Some(match value {
        // The parser gives a missing value the span of some other token.
        "" | "~" if is_bare && written != "~" => Node::value(Kind::Null, "", span.start..span.start),
        "~" | "null" | "Null" | "NULL" if is_bare => Node::value(Kind::Null, written, span),
        _ if is_bare => Node::bare(value.to_owned(), span),
        _ => Node::value(Kind::String, value.to_owned(), span),
    })
}

fn members<'a>(text: &str, keys_and_values: Vec<Node<'a>>) -> Vec<Node<'a>> {
    let mut nodes = keys_and_values.into_iter();
    std::iter::from_fn(|| {
        let (key, mut value) = (nodes.next()?, nodes.next()?);
        if value.span.is_empty() {
            let end = key.span.end + usize::from(text.as_bytes().get(key.span.end) == Some(&b':'));
            value.span = end..end;
            value.entry = end..end;
        }
        let name = if key.children.is_empty() { &key.text } else { text.get(key.span.clone()).unwrap_or_default() };
        Some(value.with_key(name, key.span.start))
    })
    .collect()
}

fn copy<'a>(node: &Node<'a>, depth: usize, budget: &mut usize) -> Option<Node<'a>> {
    charge(node, depth, budget).map(|()| node.clone())
}

fn charge(node: &Node, depth: usize, budget: &mut usize) -> Option<()> {
    *budget = budget.checked_sub(BYTES_PER_NODE + node.text.len() + node.key.as_deref().map_or(0, str::len))?;
    (depth <= MAX_DEPTH).then_some(())?;
    node.children.iter().try_for_each(|child| charge(child, depth + 1, budget))
}
