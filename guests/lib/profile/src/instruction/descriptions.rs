//! What an instruction says of a name in words.

use std::collections::BTreeSet;

use super::{Instruction, is_word, leading_word};

/// The fewest other words for each name on a line that make the line a description.
const WORDS_FOR_A_NAME: usize = 3;
/// How many lines below a signature its parameters are explained.
const LINES_OF_PARAMETERS: usize = 40;

impl Instruction {
    /// The names that have parentheses, or enough other words on their line or, as a heading has, on the next.
    pub fn described<'n>(&self, names: &BTreeSet<&'n str>) -> BTreeSet<&'n str> {
        let is_import = |line: &str| matches!(leading_word(line), "from" | "import" | "use") && !line.ends_with('.');
        let lines =
            self.text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric) && !is_import(line));
        let mut described = BTreeSet::new();
        let mut heading = Vec::new();
        for line in lines {
            let mut here = Vec::new();
            // Two characters of Chinese or Japanese count as a word.
            let mut others = line.chars().filter(|letter| letter.is_alphabetic() && letter.len_utf8() > 2).count() / 2;
            for piece in line
                .split_inclusive(|letter: char| !(is_word(letter) || letter.is_alphabetic() && letter.len_utf8() == 2))
            {
                match names.get(leading_word(piece)) {
                    Some(name) if piece.ends_with(['(', '<', '!']) => described.extend([*name]),
                    Some(name) => here.push(*name),
                    None => others += usize::from(piece.chars().filter(|letter| letter.is_alphabetic()).count() > 1),
                }
            }
            if others >= WORDS_FOR_A_NAME * here.len().max(1) {
                described.extend(here.drain(..).chain(heading));
            }
            heading = if here.len() <= 2 { here } else { Vec::new() };
        }
        described
    }
}

/// Whether the lines below a signature say that one of its parameters may be left out.
pub fn calls_optional(below: &[&str], parameter: &str) -> bool {
    let is_next_function = |line: &str| line.starts_with("##") || line.trim_start().starts_with("def ");
    let mut section = below.iter().take(LINES_OF_PARAMETERS).take_while(|line| !is_next_function(line));
    section.any(|line| {
        let entry = line.trim_start_matches(|letter| !is_word(letter));
        let Some(rest) = entry.strip_prefix("param ").unwrap_or(entry).strip_prefix(parameter) else { return false };
        let words: Vec<&str> = rest.split(|letter| !is_word(letter)).collect();
        // `Optional[int]` is a type, and allows only `None`.
        let says_so = |word: &&str| matches!(*word, "optional" | "default" | "defaults" | "Default" | "Defaults");
        !rest.starts_with(is_word) && (words.iter().any(says_so) || rest.replace("Optional[", "").contains("Optional"))
    })
}
