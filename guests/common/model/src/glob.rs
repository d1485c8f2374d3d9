//! The matcher behind every kind of ignore file. Each kind's reader turns its own patterns into [`Token`]s.
//!
//! Matching takes at most the pattern's length times the path's.

use std::ops::RangeInclusive;

const BACKWARDS: &str = "has a range that runs backwards";
pub const LAST_BACKSLASH: &str = "has a backslash that escapes nothing";

#[derive(Clone, PartialEq)]
pub enum Token {
    Letter(char),
    /// `?`
    AnyLetter,
    /// `[a-z]`
    Class {
        negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
    /// `*`
    WithinName,
    /// `**/`: any number of folders, or none.
    Folders,
    /// Any text, slashes included.
    Anything,
}

impl Token {
    /// Builds a class from the characters between its brackets. Each comes with whether it was escaped.
    pub fn class(negated: bool, mut letters: &[(char, bool)]) -> Result<Self, &'static str> {
        let mut ranges = Vec::new();
        loop {
            let (first, last, rest) = match letters {
                [(first, _), ('-', false), (last, _), rest @ ..] => (first, last, rest),
                [(only, _), rest @ ..] => (only, only, rest),
                [] => return Ok(Self::Class { negated, ranges }),
            };
            if first > last {
                return Err(BACKWARDS);
            }
            ranges.push(*first..=*last);
            letters = rest;
        }
    }

    fn takes(&self, letter: char) -> bool {
        match self {
            Self::Letter(own) => *own == letter,
            Self::Class { negated, ranges } => ranges.iter().any(|range| range.contains(&letter)) != *negated,
            Self::AnyLetter | Self::WithinName => letter != '/',
            Self::Folders | Self::Anything => true,
        }
    }
}

/// Matches the tokens against every prefix of `path`, and gives the rest after each match, longest first.
pub fn rests<'a>(tokens: &[Token], path: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
    let mut places = vec![0];
    for token in tokens {
        let Some(&first) = places.first() else { break };
        if !matches!(token, Token::WithinName | Token::Folders | Token::Anything) {
            places.retain_mut(|place| {
                let letter = path[*place..].chars().next().filter(|letter| token.takes(*letter));
                letter.inspect(|letter| *place += letter.len_utf8()).is_some()
            });
            continue;
        }
        let mut starts = std::mem::replace(&mut places, vec![first]).into_iter().skip(1).peekable();
        let mut running = true;
        for (offset, letter) in path[first..].char_indices() {
            let after = first + offset + letter.len_utf8();
            let restarts = starts.next_if_eq(&after).is_some();
            running = restarts || (running && token.takes(letter));
            if restarts || (running && (*token != Token::Folders || letter == '/')) {
                places.push(after);
            }
        }
    }
    places.into_iter().map(|place| &path[place..])
}
