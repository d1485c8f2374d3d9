//! TOML.

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use super::MAX_DEPTH;
use crate::document::{Kind, Node};
use crate::number;

pub fn document(text: &str) -> Option<Node<'_>> {
    let members = members(text, DeTable::parse(text).ok()?.get_ref(), 1)?;
    (!members.is_empty()).then(|| covering(Kind::Map, members, 0..text.len()))
}

fn members<'a>(text: &'a str, table: &DeTable, depth: usize) -> Option<Vec<Node<'a>>> {
    let members = table.iter().map(|(key, value)| {
        Some(node(text, value.get_ref(), value.span(), depth)?.with_key(key.get_ref(), key.span().start))
    });
    let mut members = members.collect::<Option<Vec<_>>>()?;
    members.sort_by_key(|member| member.entry.start);
    Some(members)
}

fn node<'a>(text: &'a str, value: &DeValue, span: Range<usize>, depth: usize) -> Option<Node<'a>> {
    let number = |digits: String, span| Node::value(number::kind(&digits).unwrap_or(Kind::Unbounded), digits, span);
    Some(match value {
        DeValue::Array(_) | DeValue::Table(_) if depth >= MAX_DEPTH => return None,
        DeValue::Array(items) => {
            let items = items.iter().map(|item| node(text, item.get_ref(), item.span(), depth + 1));
            covering(Kind::List, items.collect::<Option<_>>()?, span)
        }
        DeValue::Table(table) => covering(Kind::Map, members(text, table, depth + 1)?, span),
        DeValue::String(string) => Node::value(Kind::String, string.to_string(), span),
        DeValue::Integer(integer) => {
            number(i128::from_str_radix(integer.as_str(), integer.radix()).ok()?.to_string(), span)
        }
        DeValue::Float(float) => number(float.as_str().into(), span),
        DeValue::Boolean(_) => Node::value(Kind::Boolean, text.get(span.clone())?, span),
        DeValue::Datetime(_) => Node::value(Kind::String, text.get(span.clone())?, span),
    })
}

/// The parser's span of a table is only its header.
fn covering(kind: Kind, children: Vec<Node<'_>>, header: Range<usize>) -> Node<'_> {
    let span =
        children.iter().fold(header, |span, child| span.start.min(child.entry.start)..span.end.max(child.entry.end));
    Node::parent(kind, children, span)
}
