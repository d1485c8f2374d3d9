//! YAML as a tree that knows its lines, with aliases and `<<` merges resolved.

use std::collections::BTreeMap;
use std::rc::Rc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, Tag};

use super::merge::merge;
use super::{Compose, Origin, field, scalar};

const MAX_DEPTH: usize = 64;
const MAX_DOCUMENTS: usize = 64;

/// The limit on the tree's size. An alias counts in full each time that it is used.
pub(super) const MAX_NODES: usize = 100_000;
/// A long text counts as one more node for this many bytes.
const BYTES_PER_NODE: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub line: u32,
    pub origin: Rc<Origin>,
    pub(super) value: Value,
    pub(super) merging: Merging,
    pub(super) size: usize,
}

/// What a value does to one that it is laid over.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Merging {
    #[default]
    Merge,
    /// `!override`
    Replace,
    /// `!reset`
    Reset,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Value {
    #[default]
    Null,
    Text {
        written: Rc<str>,
        /// The text with its variables filled in.
        filled: Rc<str>,
        /// Whether it has no quotes and no `!!str`, so that it may be a number or a boolean.
        is_plain: bool,
    },
    List(Rc<[Node]>),
    /// Sorted by key. Each member's line is that of its key.
    Map(Rc<[(Rc<str>, Node)]>),
}

/// Why a file can't be parsed.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub line: u32,
    pub cause: String,
    /// Whether Compose surely refuses the file too.
    pub is_certain: bool,
}

impl Fault {
    fn certain(line: u32, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into(), is_certain: true }
    }

    fn past_limit(line: u32, cause: String) -> Self {
        Self { line, cause, is_certain: false }
    }

    /// Our parser follows YAML 1.2. Compose's reads 1.1 and is laxer, so only faults that both refuse are certain.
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
    merging: Merging,
    children: Vec<Node>,
}

/// Reads all documents, and lays each over those before it. `fill` rewrites each text that is not a key.
pub(super) fn parse(source: &str, origin: &Rc<Origin>, fill: &dyn Fn(&str) -> String) -> Result<Compose, Fault> {
    let mut documents = Vec::new();
    let mut open = Vec::<Open>::new();
    let mut anchors = BTreeMap::<usize, Node>::new();
    let mut total = 0;
    let mut approximated = None;
    let node_of = |line, value, merging, size| {
        let value = if merging == Merging::Reset { Value::Null } else { value };
        Node { line, origin: Rc::clone(origin), value, merging, size }
    };
    for event in Parser::new_from_str(source) {
        let (event, span) = event.map_err(|error| Fault::of_syntax(&error, source))?;
        let line = line_number(span.start.line());
        let tag = event.tag().map(Tag::suffix);
        let merging = match tag {
            Some("reset") => Merging::Reset,
            Some("override") => Merging::Replace,
            _ => Merging::Merge,
        };
        if tag == Some("binary") {
            approximated = Some("a `!!binary` value");
        }
        let (node, anchor) = match &event {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open { line, anchor: *anchor_id, merging, children: Vec::new() });
                if open.len() > MAX_DEPTH {
                    return Err(Fault::past_limit(line, format!("it nests more than {MAX_DEPTH} deep")));
                }
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { line, anchor, merging, children }) = open.pop() else { continue };
                let size = 1 + children.iter().map(|child| child.size).sum::<usize>();
                let is_list = matches!(event, Event::SequenceEnd { .. });
                let value = if is_list { Value::List(children.into()) } else { mapping(&children)? };
                (node_of(line, value, merging, size), anchor)
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. }) && tag != Some("str");
                let value = text_or_null(value, is_plain, fill);
                let extra = if let Value::Text { filled, .. } = &value { filled.len() / BYTES_PER_NODE } else { 0 };
                total += extra;
                (node_of(line, value, merging, 1 + extra), *anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let node = anchors.get(anchor_id).cloned();
                let node = node.ok_or_else(|| Fault::certain(line, "an alias is used inside its own anchor"))?;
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
    // Compose resolves `extends` and `include` in each document before it merges them.
    if documents.len() > 1 {
        approximated = Some("more than one document");
    }
    let empty = Node::start_of(origin).with_members(BTreeMap::new());
    let root = documents.into_iter().reduce(|below, above| merge(&below, &above, &[])).unwrap_or(empty);
    Ok(Compose { root, approximated, profiles: Vec::new() })
}

fn text_or_null(written: &str, is_plain: bool, fill: &dyn Fn(&str) -> String) -> Value {
    if is_plain && ["", "~", "null", "Null", "NULL"].contains(&written) {
        return Value::Null;
    }
    Value::Text { written: written.into(), filled: fill(written).into(), is_plain }
}

impl Node {
    /// No value, on a file's first line.
    pub(super) fn start_of(origin: &Rc<Origin>) -> Self {
        Self { line: 1, origin: Rc::clone(origin), ..Self::default() }
    }

    pub(super) fn with_members(&self, members: BTreeMap<Rc<str>, Self>) -> Self {
        let size = 1 + members.values().map(|member| member.size).sum::<usize>();
        Self { value: Value::Map(members.into_iter().collect()), size, ..self.clone() }
    }

    pub(super) fn with_items(&self, items: Vec<Self>) -> Self {
        let size = 1 + items.iter().map(|item| item.size).sum::<usize>();
        Self { value: Value::List(items.into()), size, ..self.clone() }
    }

    pub(super) fn with_text(&self, written: String, filled: String) -> Self {
        let size = 1 + filled.len() / BYTES_PER_NODE;
        Self {
            value: Value::Text { written: written.into(), filled: filled.into(), is_plain: false },
            size,
            ..self.clone()
        }
    }

    pub(super) fn member_map(&self) -> BTreeMap<Rc<str>, Self> {
        if let Value::Map(members) = &self.value { members.iter().cloned().collect() } else { BTreeMap::new() }
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::Null, Value::Null) => true,
            (Value::Text { filled: one, .. }, Value::Text { filled: other, .. }) => one == other,
            (Value::List(one), Value::List(other)) => {
                one.len() == other.len() && one.iter().zip(other.iter()).all(|(one, other)| one.is_same_as(other))
            }
            (Value::Map(one), Value::Map(other)) => {
                one.len() == other.len()
                    && one.iter().zip(other.iter()).all(|(one, other)| one.0 == other.0 && one.1.is_same_as(&other.1))
            }
            _ => false,
        }
    }

    /// Its own line, or the line of the `include` or `extends` in the first file that leads to it.
    pub fn line_in_first_file(&self) -> u32 {
        self.origin.entered_at.unwrap_or(self.line)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.member(key).filter(|node| !node.is_null())
    }

    /// A member, even if it has no value.
    pub fn member(&self, key: &str) -> Option<&Self> {
        let Value::Map(members) = &self.value else { return None };
        members.get(members.binary_search_by(|(own, _)| (**own).cmp(key)).ok()?).map(|(_, node)| node)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text { filled, .. } = &self.value { Some(filled) } else { None }
    }

    /// The text with its variable references as they are written.
    pub fn written(&self) -> Option<&str> {
        if let Value::Text { written, .. } = &self.value { Some(written) } else { None }
    }

    /// The text that Compose makes of this node, if it is a number or a boolean.
    pub(super) fn reprinted(&self) -> Option<String> {
        if let Value::Text { written, is_plain: true, .. } = &self.value { scalar::reprinted(written) } else { None }
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// Whether a member is true, in any spelling that Compose accepts.
    pub fn is_on(&self, key: &str) -> bool {
        self.text_of(key).and_then(field::boolean) == Some(true)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let members = if let Value::Map(members) = &self.value { &**members } else { &[] };
        members.iter().map(|(key, node)| (&**key, node))
    }

    pub fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    /// The items of a list. Any other value stands for a list of itself.
    pub fn one_or_many(&self) -> &[Self] {
        if self.is_list() { self.items() } else { std::slice::from_ref(self) }
    }

    /// The items of a member that is a list.
    pub fn items_of(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }
}

fn mapping(children: &[Node]) -> Result<Value, Fault> {
    let mut members = BTreeMap::new();
    let mut merged = None;
    for [key, value] in children.as_chunks().0 {
        let (name, is_merge) = match &key.value {
            Value::Text { written, is_plain, .. } => (written.clone(), *is_plain && &**written == "<<"),
            Value::Null => (Rc::from(""), false),
            Value::List(_) | Value::Map(_) => {
                return Err(Fault::certain(key.line, "a list or a mapping is used as a key"));
            }
        };
        let is_repeated = if is_merge {
            let sources = value.one_or_many();
            if !sources.iter().all(Node::is_map) {
                return Err(Fault::certain(key.line, "`<<` takes a mapping or a list of mappings"));
            }
            merged.replace(sources).is_some()
        } else {
            members.insert(name.clone(), Node { line: key.line, ..value.clone() }).is_some()
        };
        if is_repeated {
            return Err(Fault::certain(key.line, format!("the key `{name}` is given twice")));
        }
    }
    for (name, value) in merged.into_iter().flatten().flat_map(Node::members) {
        members.entry(name.into()).or_insert_with(|| value.clone());
    }
    Ok(Value::Map(members.into_iter().collect()))
}

#[cfg(test)]
impl Compose {
    /// One text, in which only the variables with a default are filled in.
    pub(super) fn parse(source: &str) -> Result<Self, Fault> {
        parse(source, &Rc::default(), &|text| crate::variables::fill_known(text, &|_| None))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse(text: &str) -> Result<Node, Fault> {
        Compose::parse(text).map(|file| file.root)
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
    fn keys_and_merges_are_read_as_compose_reads_them() {
        for refused in ["<<: 5", "<<:", "<<: [[]]", "a: {{ b }}", "<<: []\n<<: []"] {
            assert!(parse(refused).unwrap_err().is_certain, "{refused}");
        }
        assert_eq!(parse("'<<': x").unwrap().text_of("<<"), Some("x"));
        let filled = Compose::parse("${A:-k}: ${A:-v}").unwrap();
        assert_eq!(filled.root.text_of("${A:-k}"), Some("v"));
    }

    #[test]
    fn a_reset_value_is_absent() {
        let root = parse("{a: !reset x, b: !reset [x], c: !reset {x: y}}").unwrap();
        assert_eq!(root.members().filter(|(_, node)| node.is_null()).count(), 3);
    }

    #[test]
    fn what_the_tree_only_approximates_is_noted() {
        let is_exact = |text| Compose::parse(text).unwrap().approximated.is_none();
        assert_eq!(["---\na: b", "a: b\n---\nc: d", "a: !!binary aGk="].map(is_exact), [true, false, false]);
    }

    #[test]
    fn size_and_depth_are_bounded() {
        let doubling: String = (1..40).map(|n| format!("k{n}: &k{n} [*k{0}, *k{0}]\n", n - 1)).collect();
        assert!(parse(&format!("k0: &k0 x\n{doubling}")).unwrap_err().cause.contains("more than"));
        assert!(parse(&"[".repeat(10_000)).is_err());
        let repeated = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 16), "*a, ".repeat(1000));
        assert!(parse(&repeated).unwrap_err().cause.contains("more than"));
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
