//! YAML as a tree that knows its lines, with aliases and `<<` merges resolved.

use std::collections::BTreeMap;
use std::rc::Rc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError};

const MAX_DEPTH: usize = 64;
const MAX_DOCUMENTS: usize = 64;

/// Counts what an alias stands for each time that it is used.
const MAX_NODES: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub line: u32,
    value: Value,
    size: usize,
}

#[derive(Clone, Debug, Default)]
enum Value {
    #[default]
    Null,
    Text(Rc<str>),
    List(Rc<[Node]>),
    /// Each member's line is that of its key.
    Map(Rc<[(Rc<str>, Node)]>),
}

/// Why a file has no tree.
#[derive(Clone, Debug)]
pub struct Fault {
    pub line: u32,
    pub cause: String,
    /// Whether Compose surely refuses the file too.
    pub is_certain: bool,
}

impl Fault {
    pub fn certain(line: u32, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into(), is_certain: true }
    }

    fn past_limit(line: u32, cause: String) -> Self {
        Self { line, cause, is_certain: false }
    }

    /// Our parser holds to YAML 1.2. Compose's reads 1.1 and is laxer, so only faults that both know are certain.
    fn of_syntax(error: &ScanError, source: &str) -> Self {
        let line = error.marker().line().max(1);
        let text = source.lines().nth(line - 1).unwrap_or_default();
        let is_shared = match error.kind() {
            ErrorKind::UnknownQuotedScalarEscape => !source.contains("\\'"),
            // For Compose, a colon ends an anchor's name.
            ErrorKind::UnknownAnchor => {
                !text.split_whitespace().any(|word| word.starts_with('*') && word.contains(':'))
            }
            ErrorKind::UnexpectedCharacter { .. }
            | ErrorKind::ExpectedBlockMappingKey
            | ErrorKind::ExpectedBlockSequenceEntry
            | ErrorKind::ExpectedDocumentStart
            | ErrorKind::ExpectedFlowMappingSeparator
            | ErrorKind::ExpectedFlowSequenceSeparator
            | ErrorKind::ExpectedNodeContent
            | ErrorKind::BlockEntryInFlowCollection
            | ErrorKind::BlockSequenceEntryNotAllowed
            | ErrorKind::InvalidBlockScalarHeader
            | ErrorKind::InvalidTrailingDoubleQuotedScalar
            | ErrorKind::InvalidTrailingSingleQuotedScalar
            | ErrorKind::MappingValueNotAllowed
            | ErrorKind::MismatchedFlowCollectionEnd { .. }
            | ErrorKind::MisplacedFlowCollectionEnd
            | ErrorKind::MissingAnchorOrAliasName
            | ErrorKind::SimpleKeyExpected
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::UnclosedFlowCollection { .. }
            | ErrorKind::UnexpectedEofBlockMapping
            | ErrorKind::UnexpectedEofBlockSequence
            | ErrorKind::UnexpectedEofFlowMapping
            | ErrorKind::UnexpectedEofFlowSequence
            | ErrorKind::UnexpectedEofImplicitFlowMapping
            | ErrorKind::UnclosedQuotedScalar => true,
            _ => false,
        };
        let has_older_line_ends = source.contains(['\u{85}', '\u{2028}', '\u{2029}']);
        Self { line: line_number(line), cause: error.info(), is_certain: is_shared && !has_older_line_ends }
    }
}

fn line_number(line: usize) -> u32 {
    u32::try_from(line).unwrap_or(u32::MAX).max(1)
}

/// A list or a mapping whose end has not come yet.
struct Open {
    line: u32,
    anchor: usize,
    children: Vec<Node>,
}

impl Node {
    /// All documents, each laid over those before it. `fill` rewrites each text.
    pub fn parse(source: &str, fill: &dyn Fn(&str) -> String) -> Result<Self, Fault> {
        let mut documents = Vec::new();
        let (mut open, mut anchors, mut total) = (Vec::<Open>::new(), BTreeMap::<usize, Self>::new(), 0);
        for event in Parser::new_from_str(source) {
            let (event, span) = event.map_err(|error| Fault::of_syntax(&error, source))?;
            let line = line_number(span.start.line());
            let (node, anchor) = match event {
                Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                    open.push(Open { line, anchor: anchor_id, children: Vec::new() });
                    if open.len() > MAX_DEPTH {
                        return Err(Fault::past_limit(line, format!("it nests more than {MAX_DEPTH} deep")));
                    }
                    continue;
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    let Some(Open { line, anchor, children }) = open.pop() else { continue };
                    let size = 1 + children.iter().map(|child| child.size).sum::<usize>();
                    let is_list = matches!(event, Event::SequenceEnd { .. });
                    (
                        Self {
                            line,
                            size,
                            value: if is_list { Value::List(children.into()) } else { mapping(&children)? },
                        },
                        anchor,
                    )
                }
                Event::Scalar { value, style, anchor_id, tag, .. } => {
                    let is_null = matches!(style, ScalarStyle::Plain { .. })
                        && ["", "~", "null", "Null", "NULL"].contains(&&*value)
                        || tag.is_some_and(|tag| tag.suffix() == "reset");
                    (
                        Self {
                            line,
                            size: 1,
                            value: if is_null { Value::Null } else { Value::Text(fill(&value).into()) },
                        },
                        anchor_id,
                    )
                }
                Event::Alias { anchor_id, .. } => {
                    let node = anchors
                        .get(&anchor_id)
                        .cloned()
                        .ok_or_else(|| Fault::certain(line, "an alias is used inside its own anchor"))?;
                    total += node.size;
                    (node, 0)
                }
                _ => continue,
            };
            total += 1;
            if total > MAX_NODES {
                return Err(Fault::past_limit(line, format!("with its aliases it has more than {MAX_NODES} values")));
            }
            if anchor != 0 {
                anchors.insert(anchor, node.clone());
            }
            match open.last_mut() {
                Some(parent) => parent.children.push(node),
                None if documents.len() == MAX_DOCUMENTS => {
                    return Err(Fault::past_limit(line, format!("it has more than {MAX_DOCUMENTS} documents")));
                }
                None => documents.push(node),
            }
        }
        let empty = Self { value: Value::Map(Rc::default()), ..Self::default() };
        Ok(documents.into_iter().reduce(|below, above| below.overlaid(&above)).unwrap_or(empty))
    }

    fn overlaid(&self, above: &Self) -> Self {
        let value = match (&self.value, &above.value) {
            (Value::Map(lower), Value::Map(upper)) => {
                let mut members: BTreeMap<_, _> = lower.iter().cloned().collect();
                for (key, node) in upper.iter() {
                    members.entry(key.clone()).and_modify(|own| *own = own.overlaid(node)).or_insert(node.clone());
                }
                Value::Map(members.into_iter().collect())
            }
            (Value::List(lower), Value::List(upper)) => Value::List([&**lower, upper].concat().into()),
            (_, Value::Null) => return self.clone(),
            _ => return above.clone(),
        };
        Self { value, ..self.clone() }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members().find(|(own, _)| *own == key).map(|(_, node)| node).filter(|node| !node.is_null())
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// Whether a member is true, in any spelling that Compose accepts.
    pub fn is_on(&self, key: &str) -> bool {
        self.text_of(key)
            .is_some_and(|text| ["true", "yes", "y", "on"].iter().any(|word| text.eq_ignore_ascii_case(word)))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let members = if let Value::Map(members) = &self.value { &**members } else { &[] };
        members.iter().map(|(key, node)| (&**key, node))
    }

    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// The items of a member that is a list.
    pub fn items_of(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }
}

fn mapping(children: &[Node]) -> Result<Value, Fault> {
    let (mut members, mut merged) = (BTreeMap::new(), Vec::new());
    for [key, value] in children.as_chunks().0 {
        let name: Rc<str> = key.text().unwrap_or_default().into();
        if &*name == "<<" && merged.is_empty() {
            merged.extend(value.items().iter().chain([value]));
        } else if &*name == "<<" || members.insert(name.clone(), Node { line: key.line, ..value.clone() }).is_some() {
            return Err(Fault::certain(key.line, format!("the key `{name}` is given twice")));
        }
    }
    for (name, value) in merged.into_iter().flat_map(Node::members) {
        members.entry(name.into()).or_insert_with(|| value.clone());
    }
    Ok(Value::Map(members.into_iter().collect()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse(text: &str) -> Result<Node, Fault> {
        Node::parse(text, &str::to_owned)
    }

    #[test]
    fn a_mappings_own_keys_win_over_merged_ones() {
        let root = parse("a: &a {x: 1, y: 1}\nb:\n  <<: *a\n  y: 2\n").unwrap();
        let merged = root.get("b").unwrap();
        assert_eq!(
            (merged.text_of("x"), merged.text_of("y"), merged.get("y").unwrap().line),
            (Some("1"), Some("2"), 4)
        );
    }

    #[test]
    fn size_and_depth_are_bounded() {
        let doubling: String = (1..40).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}]\n", n - 1)).collect();
        assert!(parse(&format!("k0: &k0 x\n{doubling}")).unwrap_err().cause.contains("more than"));
        assert!(parse(&"[".repeat(10_000)).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_gives_a_tree_or_a_fault_on_one_of_its_lines(text in "([ \n:{}\\[\\],'\"#é-]|&a|\\*a|<<|k: ){0,40}") {
            let line = parse(&text).map_or_else(|fault| fault.line, |root| root.line);
            prop_assert!(line as usize <= text.matches('\n').count() + 2);
        }
    }
}
