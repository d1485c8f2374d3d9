//! JSON, and JSON with one value a line.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{MAX_DEPTH, span_in};
use crate::document::{Kind, Node};
use crate::number;

pub fn whole(text: &str) -> Option<Node<'_>> {
    node(text, serde_json::from_str(text).ok()?, 0)
}

pub fn lines(text: &str) -> Option<Node<'_>> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let rows = lines.map(|line| node(text, serde_json::from_str(line).ok()?, 1)).collect::<Option<Vec<_>>>()?;
    (!rows.is_empty()).then(|| Node::around(Kind::List, rows))
}

fn node<'a>(text: &'a str, raw: &'a RawValue, depth: usize) -> Option<Node<'a>> {
    let raw = raw.get();
    let span = span_in(text, raw);
    Some(match raw.as_bytes().first()? {
        b'[' | b'{' if depth >= MAX_DEPTH => return None,
        b'[' => {
            let items = serde_json::from_str::<Vec<&RawValue>>(raw).ok()?.into_iter();
            Node::parent(Kind::List, items.map(|item| node(text, item, depth + 1)).collect::<Option<_>>()?, span)
        }
        b'{' => {
            let members = serde_json::Deserializer::from_str(raw).deserialize_map(Members).ok()?.into_iter();
            let members = members.map(|(key, value)| {
                Some(node(text, value, depth + 1)?.with_key(&unquoted(key.get()), span_in(text, key.get()).start))
            });
            Node::parent(Kind::Map, members.collect::<Option<_>>()?, span)
        }
        b'"' => Node::value(Kind::String, unquoted(raw), span),
        b't' | b'f' => Node::value(Kind::Boolean, raw, span),
        b'n' => Node::value(Kind::Null, raw, span),
        _ => Node::value(number::kind(raw).unwrap_or(Kind::Unbounded), raw, span),
    })
}

fn unquoted(raw: &str) -> Cow<'_, str> {
    let inner = raw.get(1..raw.len().saturating_sub(1)).unwrap_or_default();
    // Half of a surrogate pair can't be decoded, and stays as it is written.
    let decoded = inner.contains('\\').then(|| serde_json::from_str::<String>(raw).ok()).flatten();
    decoded.map_or(Cow::Borrowed(inner), Cow::Owned)
}

/// Reads an object's members as they are written: in order, and with any repeated keys.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
