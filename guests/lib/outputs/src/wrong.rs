//! Wrong versions of one value.

use fastrand::Rng;

use crate::document::{Document, Edit, Kind, Node};
use crate::{Format, number};

const OPPOSITES: [(&str, &str); 6] =
    [("true", "false"), ("True", "False"), ("TRUE", "FALSE"), ("yes", "no"), ("Yes", "No"), ("YES", "NO")];

/// A value of the same shape with nothing else in common. Null and the empty string have none.
pub fn junk(document: &Document, value: &Node, random: &mut Rng) -> Option<Edit> {
    let junk =
        if value.is_number() { number::junk(&value.text, random) } else { word(document, value, usize::MAX, random)? };
    Some((value.span.clone(), junk))
}

/// A value that is nearly right. `steps` says how far a number moves, and which way.
pub fn near(document: &Document, value: &Node, steps: i8, random: &mut Rng) -> Option<Edit> {
    let near = if value.is_number() {
        number::moved(value.kind, &value.text, steps).unwrap_or_else(|| number::junk(&value.text, random))
    } else {
        word(document, value, 1, random)?
    };
    Some((value.span.clone(), near))
}

/// Whether it is a date, a time of day or both.
pub fn is_moment(text: &str) -> bool {
    ["0000-00-00", "0000/00/00", "00/00/0000", "00:00"].iter().any(|shape| starts_like(text, shape))
        && text.bytes().all(|byte| byte.is_ascii_digit() || b"-/:.,+ TZtz".contains(&byte))
}

/// In `shape`, a zero stands for any digit.
fn starts_like(text: &str, shape: &str) -> bool {
    text.len() >= shape.len()
        && text
            .bytes()
            .zip(shape.bytes())
            .all(|(byte, like)| if like == b'0' { byte.is_ascii_digit() } else { byte == like })
}

/// Changes the first `count` letters and digits of a value that is no number.
fn word(document: &Document, value: &Node, count: usize, random: &mut Rng) -> Option<String> {
    if !matches!(value.kind, Kind::String | Kind::Boolean) {
        return None;
    }
    let written = document.text.get(value.span.clone())?;
    if let Some(&(yes, no)) = OPPOSITES.iter().find(|&&(yes, no)| written == yes || written == no) {
        return Some(if written == yes { no } else { yes }.into());
    }
    if is_moment(&value.text) && written.contains(&*value.text) {
        return Some(written.replacen(&*value.text, &other_moment(&value.text), 1));
    }
    let has_escapes = written.starts_with('"') && !matches!(document.format, Format::Csv | Format::Text);
    let pieces = || pieces(written, has_escapes);
    let has_letters = pieces().any(is_letter);
    let is_mark = |piece: &str| !piece.starts_with(['"', '\'', '\\']) && !piece.trim().is_empty();
    let mut left = count;
    let mut changed = String::new();
    for piece in pieces() {
        if left > 0 && if has_letters { is_letter(piece) } else { is_mark(piece) } {
            changed.push(other_character(piece, random));
            left -= 1;
        } else {
            changed += piece;
        }
    }
    (left < count).then_some(changed)
}

/// Each character or escape.
fn pieces(mut text: &str, has_escapes: bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = match text.as_bytes() {
            _ if !has_escapes => 1,
            [b'\\', b'u', b'd' | b'D', _, _, _, b'\\', b'u', b'd' | b'D', ..] => 12,
            [b'\\', b'U', ..] => 10,
            [b'\\', b'u', ..] => 6,
            [b'\\', b'x', ..] => 4,
            [b'\\', ..] => 2,
            _ => 1,
        };
        let (piece, rest) = text.split_at(text.char_indices().nth(length).map_or(text.len(), |(index, _)| index));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

/// A letter, a digit, or an escape that gives a character by its number.
fn is_letter(piece: &str) -> bool {
    piece.starts_with(char::is_alphanumeric) || ["\\u", "\\U", "\\x"].iter().any(|escape| piece.starts_with(escape))
}

/// Another character of the same class, so that a hash still looks like one.
fn other_character(piece: &str, random: &mut Rng) -> char {
    let old = piece.bytes().next().unwrap_or_default();
    let (first, last) = match old {
        b'0'..=b'9' => (b'1', b'9'),
        b'a'..=b'f' => (b'a', b'f'),
        b'A'..=b'F' => (b'A', b'F'),
        b'G'..=b'Z' => (b'G', b'Z'),
        _ => (b'g', b'z'),
    };
    let new = random.u8(first..last);
    char::from(if new == old { last } else { new })
}

/// Another moment that is still on the calendar and the clock.
fn other_moment(moment: &str) -> String {
    let options = [
        ("0000-00-00", ["1987-03-04", "1979-08-11"]),
        ("0000/00/00", ["1987/03/04", "1979/08/11"]),
        ("00/00/0000", ["03/04/1987", "08/11/1979"]),
    ];
    let is_date = |(shape, _): &(&str, _)| starts_like(moment, shape);
    let [one, other] = options.into_iter().find(is_date).map_or(["03:17", "14:52"], |(_, dates)| dates);
    let start = if moment.get(..4) == one.get(..4) { other } else { one };
    [start, moment.get(start.len()..).unwrap_or_default()].concat()
}
