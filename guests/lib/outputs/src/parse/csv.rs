//! Tables with commas, tabs or semicolons. Under a header the rows are maps, and otherwise lists.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::span_in;
use crate::document::{Kind, Node};
use crate::wrong::is_moment;

const MAX_NAME_BYTES: usize = 256;

pub fn table(text: &str) -> Option<Node<'_>> {
    let mut rows = rows(text)?;
    let (first, others) = rows.split_first()?;
    if is_header(first, others) {
        let names: Vec<Rc<str>> = rows.remove(0).children.iter().map(|cell| Rc::from(&*cell.text)).collect();
        for row in &mut rows {
            row.kind = Kind::Map;
            for (cell, name) in row.children.iter_mut().zip(&names) {
                cell.key = Some(Rc::clone(name));
            }
        }
    }
    Some(Node::around(Kind::List, rows))
}

/// The first row, whether or not it is a header.
pub fn first_row(text: &str) -> Option<Node<'_>> {
    rows(text)?.into_iter().next()
}

/// A header has different names, none of which is a number, a date or a value of its own column.
fn is_header(first: &Node, others: &[Node]) -> bool {
    let mut seen = BTreeSet::new();
    let mut is_name = |cell: &Node| {
        cell.kind == Kind::String
            && cell.text.len() <= MAX_NAME_BYTES
            && !is_moment(&cell.text)
            && seen.insert(cell.text.to_string())
    };
    let repeats = |row: &Node| {
        row.children.iter().zip(&first.children).any(|(cell, name)| !name.text.is_empty() && cell.text == name.text)
    };
    !others.is_empty() && first.children.iter().all(&mut is_name) && !others.iter().any(repeats)
}

fn delimiter(text: &str) -> u8 {
    let line = text.lines().find(|line| !line.is_empty()).unwrap_or_default();
    let count =
        |delimiter: &u8| line.split('"').step_by(2).flat_map(str::bytes).filter(|byte| byte == delimiter).count();
    b";\t,".iter().copied().max_by_key(count).unwrap_or(b',')
}

fn rows(text: &str) -> Option<Vec<Node<'_>>> {
    let mut reader = ReaderBuilder::new().delimiter(delimiter(text)).build();
    let mut unused = [0; 256];
    let mut rows = Vec::new();
    let mut cells = Vec::new();
    let (mut start, mut end) = (0, 0);
    loop {
        let (result, read, _) = reader.read_field(text.as_bytes().get(end..)?, &mut unused);
        end += read;
        let ends_row = match result {
            ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => continue,
            ReadFieldResult::Field { record_end } => record_end,
            ReadFieldResult::End => return Some(rows),
        };
        let mut written = text.get(start..if ends_row { end } else { end.checked_sub(1)? })?;
        if cells.is_empty() {
            written = written.trim_start_matches(['\r', '\n']);
        }
        cells.push(cell(text, written.trim_end_matches(['\r', '\n']))?);
        start = end;
        if ends_row {
            rows.push(Node::around(Kind::List, std::mem::take(&mut cells)));
        }
    }
}

/// `None` if its quote is not closed.
fn cell<'a>(text: &'a str, written: &'a str) -> Option<Node<'a>> {
    let (inner, value) = match written.strip_prefix('"') {
        Some(rest) => {
            let inner = rest.trim_end().strip_suffix('"')?;
            (inner, Cow::Owned(inner.replace("\"\"", "\"").replace("\r\n", "\n")))
        }
        None => (written.trim(), Cow::Borrowed(written.trim())),
    };
    Some(Node { entry: span_in(text, written), ..Node::bare(value, span_in(text, inner)) })
}
