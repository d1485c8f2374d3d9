//! Lays one value over another by Compose's rules.
//!
//! Mappings are merged and lists are joined. A key with several spellings is first brought into one. Where a joined
//! list names a variable or a mount twice, its reader takes the later one.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::yaml::{Merging, Node, Value};

/// `path` has the keys that lead to both values, such as `["services", "db"]`.
pub(super) fn merge(below: &Node, above: &Node, path: &[&str]) -> Node {
    if above.merging != Merging::Merge || below.is_null() {
        return above.clone();
    } else if above.is_null() {
        return below.clone();
    }
    let respell = match path {
        ["services", _, "command" | "entrypoint"] | ["services", _, "healthcheck", "test"] => return above.clone(),
        ["services", _, "environment" | "extra_hosts" | "labels"] | ["services", _, "build", "args" | "labels"] => {
            as_assignments
        }
        ["services", _, "dns" | "dns_opt" | "dns_search" | "env_file" | "tmpfs"] => as_list,
        ["services", _, "depends_on" | "networks"] => as_mapping,
        ["services", _, "build"] => as_build,
        _ => Node::clone,
    };
    match (respell(below).value, respell(above).value) {
        (Value::Map(lower), Value::Map(upper)) => {
            let mut members: BTreeMap<_, _> = lower.iter().cloned().collect();
            for (key, node) in upper.iter() {
                let deeper = [path, &[&**key]].concat();
                let merged = members.get(key).map_or_else(|| node.clone(), |own| merge(own, node, &deeper));
                members.insert(key.clone(), merged);
            }
            above.with_members(members)
        }
        (Value::List(lower), Value::List(upper)) => {
            let reset = above.members().filter(|(_, node)| node.merging == Merging::Reset);
            let reset: BTreeSet<_> = reset.map(|(name, _)| name).collect();
            let stays = |item: &&Node| {
                item.text().and_then(|text| text.split('=').next()).is_none_or(|name| !reset.contains(name))
            };
            above.with_items(lower.iter().chain(upper.iter()).filter(stays).cloned().collect())
        }
        _ => above.clone(),
    }
}

/// `{A: b}` becomes `[A=b]`.
fn as_assignments(node: &Node) -> Node {
    if !node.is_map() {
        return node.clone();
    }
    let assignment = |name: &str, value: &Node| {
        let escaped = name.replace('$', "$$");
        match (value.reprinted(), &value.value) {
            (Some(text), _) => value.with_text(format!("{escaped}={text}"), format!("{name}={text}")),
            (None, Value::Text { written, filled, .. }) => {
                value.with_text(format!("{escaped}={written}"), format!("{name}={filled}"))
            }
            (None, Value::Null) => value.with_text(escaped, name.to_owned()),
            // It stays malformed, for the reader to refuse.
            (None, _) => value.clone(),
        }
    };
    let mut items = Vec::new();
    for (name, value) in node.members() {
        items.extend(value.one_or_many().iter().map(|value| assignment(name, value)));
    }
    node.with_items(items)
}

/// `a` becomes `[a]`.
fn as_list(node: &Node) -> Node {
    node.with_items(node.one_or_many().to_vec())
}

/// `[a]` becomes `{a: }`.
fn as_mapping(node: &Node) -> Node {
    if !node.is_list() {
        return node.clone();
    }
    let member = |item: &Node| Some((Rc::from(item.text()?), Node { value: Value::Null, ..item.clone() }));
    node.with_members(node.items().iter().filter_map(member).collect())
}

/// `a` becomes `{context: a}`.
fn as_build(node: &Node) -> Node {
    if node.is_map() { node.clone() } else { node.with_members([(Rc::from("context"), node.clone())].into()) }
}
