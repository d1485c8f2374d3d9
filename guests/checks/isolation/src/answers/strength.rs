//! How unlikely it is that a file has an answer's content by chance.

use std::collections::BTreeSet;

use programgen_sdk::text;

use crate::files;

const COMMON_WORDS: &str = "complete completed done error fail failed false none null pass passed success true";
/// In letters and digits of the different words that the instruction lacks.
const MIN_SHORT: usize = 4;
const MIN_DISTINCTIVE: usize = 16;
/// A number or a code such as `7f3a9c21` needs only this many.
const MIN_CODE: usize = 8;
/// Content of this size is no common answer, even if it has few different words.
const MIN_LONG_BYTES: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Such as `42`, `true`, or a text that the instruction dictates.
    Common,
    /// Such as `4217` or one word. It counts only in a file that is named like an answer.
    Short,
    Distinctive,
}

/// The words of the instruction. They are no secret.
pub struct Vocabulary<'a>(BTreeSet<&'a str>);

impl<'a> Vocabulary<'a> {
    pub fn of(instruction: &'a str) -> Self {
        Self(words(instruction).collect())
    }

    pub fn strength(&self, bytes: &[u8]) -> Strength {
        let content = text::decode(bytes);
        let is_new = |word: &&str| !self.0.contains(word) && !files::is_one_of(COMMON_WORDS, word);
        let new: BTreeSet<_> = words(&content).filter(is_new).collect();
        let letters = |words: &mut dyn Iterator<Item = &&str>| words.map(|word| word.len()).sum::<usize>();
        let in_codes = letters(&mut new.iter().filter(|word| word.contains(|it: char| it.is_ascii_digit())));
        match letters(&mut new.iter()) {
            all if all >= MIN_DISTINCTIVE || in_codes >= MIN_CODE => Strength::Distinctive,
            all if all >= MIN_SHORT || (all > 0 && bytes.len() as u64 >= MIN_LONG_BYTES) => Strength::Short,
            _ => Strength::Common,
        }
    }
}

impl Strength {
    /// For a file that was not read.
    pub fn of_size(size: u64) -> Self {
        if size >= MIN_LONG_BYTES { Self::Distinctive } else { Self::Short }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}
