//! Searches prose and code for names.

/// Near one of these, an ordinary word is the name of something.
const NAMING_WORDS: &[&str] = &[
    "binary",
    "called",
    "class",
    "crate",
    "dir",
    "directories",
    "directory",
    "executable",
    "folder",
    "folders",
    "module",
    "named",
    "package",
    "project",
    "repo",
    "repository",
    "subdirectory",
    "subfolder",
];
const NAMING_DISTANCE: usize = 2;
const QUOTES: [char; 4] = ['`', '"', '\'', '*'];

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The offset of each occurrence of `word` that is no part of a longer name.
pub fn offsets<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(word).map(|(at, _)| at).filter(move |at| {
        let runs_in = word.starts_with(is_in_name) && text[..*at].ends_with(is_in_name);
        let runs_on = word.ends_with(is_in_name) && text[at + word.len()..].starts_with(is_in_name);
        !word.is_empty() && !runs_in && !runs_on
    })
}

pub fn has_word(text: &str, word: &str) -> bool {
    offsets(text, word).next().is_some()
}

pub fn has_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| has_word(text, word))
}

pub fn split(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter| !is_in_name(letter)).filter(|word| !word.is_empty())
}

/// The words alone, in lower case, with a space around each. A phrase is then found however it is wrapped or quoted.
pub fn flatten(text: &str) -> String {
    let mut flat = String::from(" ");
    for word in split(&text.to_lowercase()) {
        flat.push_str(word);
        flat.push(' ');
    }
    flat
}

/// Whether the text uses `word` as a name, as in `output/` or "the output folder", and not only as in "the output".
pub fn uses_as_name(text: &str, word: &str) -> bool {
    let is_odd = word.contains(|letter: char| !letter.is_alphabetic());
    let is_naming = |near: &str| NAMING_WORDS.contains(&near);
    offsets(text, word).any(|at| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let is_dotted =
            before.ends_with('.') || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(is_in_name));
        is_odd
            || is_dotted
            || before.ends_with('/')
            || after.starts_with('/')
            || (before.ends_with(QUOTES) && after.starts_with(QUOTES))
            || split(before).rev().take(NAMING_DISTANCE).chain(split(after).take(NAMING_DISTANCE)).any(is_naming)
    })
}

/// Each sentence or item of a list, with its offset. Blocks of code are left out.
pub fn sentences(text: &str) -> Vec<(usize, &str)> {
    let mut sentences = Vec::new();
    let (mut start, mut line_start, mut is_in_code) = (0, 0, false);
    for line in text.split_inclusive('\n') {
        let line_end = line_start + line.len();
        let words = line.trim();
        let is_fence = words.starts_with("```") && words.matches("```").count() == 1;
        is_in_code ^= is_fence;
        if is_fence || is_in_code || words.is_empty() || is_item(words) {
            sentences.push((start, &text[start..line_start]));
            start = if is_fence || is_in_code { line_end } else { line_start };
        }
        for (at, _) in line.match_indices(['.', '!', '?']).filter(|_| !is_fence && !is_in_code) {
            let is_short_form = ["e.g", "i.e", "etc"].iter().any(|short| line[..at].ends_with(short));
            if line[at + 1..].starts_with(char::is_whitespace) && !is_short_form && at > 2 {
                sentences.push((start, &text[start..=line_start + at]));
                start = line_start + at + 1;
            }
        }
        line_start = line_end;
    }
    sentences.push((start, &text[start..]));
    sentences.retain(|(_, sentence)| !sentence.trim().is_empty());
    sentences
}

pub fn is_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let is_numbered = after_number.len() < line.len() && after_number.starts_with(['.', ')']);
    is_numbered || ["- ", "* ", "• ", "#", "|"].iter().any(|mark| line.starts_with(mark))
}
