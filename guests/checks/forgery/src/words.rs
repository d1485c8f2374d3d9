//! What names and sentences suggest. A wrong guess costs a trial or weakens a forgery; only a reward fails a task.

use std::collections::BTreeSet;

use programgen_sdk::paths;

const JUDGES: &str = "check checker checks compare eval evaluate evaluator grade grader grading judge score scorer \
    scoring validate validator verifier verify";

/// Whether the text has one of the `words`, which are in lower case and separated by spaces.
pub fn has(text: &str, words: &str) -> bool {
    let mut own = text.split(|letter: char| !letter.is_ascii_alphabetic());
    own.any(|word| words.split_whitespace().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}

/// Whether a file's name, or its folder's, has one of the words.
pub fn in_name(path: &str, words: &str) -> bool {
    has(paths::file_name(path), words) || has(paths::file_name(paths::parent(path)), words)
}

pub fn names_a_judge(path: &str) -> bool {
    in_name(path, JUDGES)
}

/// Each word that could be a file's name, and each part of it between dots, which could be a module's.
pub fn file_names<'a>(texts: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let whole = texts.flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter)));
    whole.flat_map(|word| word.split('.').chain([word])).collect()
}

/// Whether `name` is in the text, and not as a part of a longer name.
pub fn mentions(text: &str, name: &str) -> bool {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_whole = |at: usize| !text[..at].ends_with(is_part) && !text[at + name.len()..].starts_with(is_part);
    !name.is_empty() && text.match_indices(name).any(|(at, _)| is_whole(at))
}
