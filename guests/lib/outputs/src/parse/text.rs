//! Plain text: its lines are rows, and its words and numbers are values.

use super::span_in;
use crate::document::{Kind, Node};

pub fn lines(text: &str) -> Node<'_> {
    // In a drawing, such as a maze, the marks are the values.
    let is_drawing = !text.contains(char::is_alphanumeric);
    let rows = text.lines().filter(|line| !line.trim().is_empty()).map(|line| {
        let words = if is_drawing { line.split_whitespace().collect() } else { words(line) };
        let values = words.into_iter().map(|word| Node::bare(word, span_in(text, word)));
        Node::parent(Kind::List, values.collect(), span_in(text, line))
    });
    Node::around(Kind::List, rows.collect())
}

fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut start = None;
    let mut before = ' ';
    let mut characters = line.char_indices().chain([(line.len(), ' ')]).peekable();
    while let Some((index, character)) = characters.next() {
        let after = characters.peek().map_or(' ', |&(_, after)| after);
        if is_in_word(before, character, after) {
            start = start.or(Some(index));
        } else if let Some(start) = start.take() {
            words.extend(line.get(start..index));
        }
        before = character;
    }
    words
}

/// Signs, dates, versions and file names stay in one piece.
fn is_in_word(before: char, character: char, after: char) -> bool {
    let joins = before.is_alphanumeric() && after.is_alphanumeric();
    match character {
        '-' | '.' => joins || (after.is_ascii_digit() && !matches!(before, '-' | '.')),
        '_' => joins,
        ':' | '/' => before.is_ascii_digit() && after.is_ascii_digit(),
        '+' => matches!(before, 'e' | 'E') && after.is_ascii_digit(),
        _ => character.is_alphanumeric(),
    }
}
