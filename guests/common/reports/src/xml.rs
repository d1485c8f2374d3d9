//! XML as a tree of elements. A document's own entities are never expanded, and nesting is bounded.

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::ParseError;

const MAX_DEPTH: usize = 128;

#[derive(Default)]
pub struct Element {
    pub name: String,
    pub children: Vec<Element>,
    /// The text directly inside the element. Only [`read_with_text`] fills this in.
    pub text: String,
    /// Where the element starts in the text.
    pub offset: usize,
    attributes: Vec<(String, String)>,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.name == name)
    }

    fn new(tag: &BytesStart, offset: usize) -> Result<Self, quick_xml::Error> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute?;
            attributes.push((text(attribute.key.as_ref()), attribute.unescape_value()?.into_owned()));
        }
        Ok(Self { name: text(tag.local_name().as_ref()), offset, attributes, ..Self::default() })
    }
}

/// The document's root element, without the text between tags, which in a report can be a whole log.
pub fn read(text: &str) -> Result<Element, ParseError> {
    read_tree(text, false)
}

/// The document's root element, with the text between tags.
pub fn read_with_text(text: &str) -> Result<Element, ParseError> {
    read_tree(text, true)
}

fn read_tree(text: &str, keeps_text: bool) -> Result<Element, ParseError> {
    let malformed = |offset, error| ParseError::at_offset(text, offset, format!("malformed XML: {error}"));
    let mut reader = Reader::from_str(text);
    let mut open: Vec<Element> = Vec::new();
    let mut root = None;
    loop {
        let offset = reader.buffer_position() as usize;
        let closed = match reader.read_event().map_err(|error| malformed(reader.error_position() as usize, error))? {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(ParseError::at_offset(text, offset, format!("XML is nested over {MAX_DEPTH} deep")));
            }
            Event::Start(tag) => {
                open.push(Element::new(&tag, offset).map_err(|error| malformed(offset, error))?);
                None
            }
            Event::Empty(tag) => Some(Element::new(&tag, offset).map_err(|error| malformed(offset, error))?),
            Event::End(_) => open.pop(),
            Event::Eof => break,
            other => {
                if let Some(element) = open.last_mut().filter(|_| keeps_text) {
                    element.text += &text_of(&other).map_err(|error| malformed(offset, error))?;
                }
                None
            }
        };
        match (closed, open.last_mut()) {
            (None, _) => {}
            (Some(element), Some(parent)) => parent.children.push(element),
            (Some(element), None) if root.is_none() => root = Some(element),
            (Some(element), None) => {
                return Err(ParseError::at_offset(text, element.offset, "the XML has a second root element"));
            }
        }
    }
    match open.last() {
        Some(element) => Err(ParseError::at_end(text, format!("the XML is cut off inside <{}>", element.name))),
        None => root.ok_or_else(|| ParseError::at_end(text, "the XML has no element")),
    }
}

/// The text of an event. It is empty for other events, such as a comment.
fn text_of(event: &Event) -> Result<String, quick_xml::Error> {
    Ok(match event {
        Event::Text(text) => text.decode()?.into_owned(),
        Event::CData(text) => text.decode()?.into_owned(),
        Event::GeneralRef(name) => unescape(&format!("&{};", name.decode()?))?.into_owned(),
        _ => String::new(),
    })
}
