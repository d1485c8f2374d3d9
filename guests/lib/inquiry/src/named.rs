//! The words of a text that may be paths.

use programgen_model::glob::{Token, rests};
use programgen_sdk::paths;

const MAX_PATH_BYTES: usize = 300;
const MAX_EXTENSION_BYTES: usize = 10;

/// A word such as `/app/out.json`, `out.json` or `/app/logs/<day>.txt`. Some, such as `os.path`, only look like one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedPath {
    /// As written, but without `./` or `~/` in front, and with `*` for each placeholder. A folder may end in `/`.
    pub spelled: String,
    /// Counted from 1.
    pub line: u32,
}

impl NamedPath {
    pub fn is_absolute(&self) -> bool {
        self.spelled.starts_with('/')
    }

    pub fn is_pattern(&self) -> bool {
        self.spelled.contains('*')
    }

    pub fn has_extension(&self) -> bool {
        has_extension(&self.spelled)
    }

    /// Whether it stands for this path, which has no `/` in front. A relative one stands for each path that ends in it.
    pub fn covers(&self, path: &str) -> bool {
        let token = |letter| if letter == '*' { Token::WithinName } else { Token::Letter(letter) };
        let start = (!self.is_absolute()).then_some(Token::Folders);
        let tokens: Vec<_> = start.into_iter().chain(self.spelled.trim_matches('/').chars().map(token)).collect();
        rests(&tokens, path).any(str::is_empty)
    }
}

/// Each different path, at its first mention.
pub fn paths_named_in(text: &str) -> Vec<NamedPath> {
    let mut seen = std::collections::BTreeSet::new();
    let mut named = Vec::new();
    for (line, words) in (1..).zip(text.lines()) {
        let words = words.split(|letter: char| !letter.is_alphanumeric() && !"_-./~+@*<>{}$:".contains(letter));
        let paths = words.filter(|word| !word.contains("://")).flat_map(|word| word.split(':')).filter_map(as_path);
        named.extend(paths.filter(|path| seen.insert(path.clone())).map(|spelled| NamedPath { spelled, line }));
    }
    named
}

fn as_path(word: &str) -> Option<String> {
    // Markdown's bold type, a shell's redirection and the end of a sentence are no part of a path.
    let word = word.trim_end_matches('.').trim_start_matches('>');
    let word = word.strip_prefix("**").unwrap_or(word);
    let word = word.strip_suffix("**").unwrap_or(word).trim_end_matches('.');
    let word = ["./", "~/", "$HOME/"].iter().find_map(|start| word.strip_prefix(start)).unwrap_or(word);
    if word.len() > MAX_PATH_BYTES || word.starts_with("</") {
        return None;
    }
    let path = with_stars(word);
    let is_plain = !path.contains("..") && !path.contains("//") && !path.starts_with('-');
    (is_plain && path.contains(char::is_alphanumeric) && (path.contains('/') || has_extension(&path))).then_some(path)
}

/// Replaces `<name>`, `{name}` and `${name}`.
fn with_stars(word: &str) -> String {
    let mut path = String::new();
    let mut is_in_placeholder = false;
    for letter in word.chars() {
        match letter {
            '<' | '{' | '$' | '*' => {
                is_in_placeholder |= letter != '*';
                path.extend((!path.ends_with('*')).then_some('*'));
            }
            '>' | '}' => is_in_placeholder = false,
            '/' | '.' => {
                is_in_placeholder = false;
                path.push(letter);
            }
            _ => path.extend((!is_in_placeholder).then_some(letter)),
        }
    }
    path
}

fn has_extension(path: &str) -> bool {
    paths::file_name(path).rsplit_once('.').is_some_and(|(_, end)| {
        end.len() <= MAX_EXTENSION_BYTES
            && end.contains(|letter: char| letter.is_ascii_alphabetic())
            && end.chars().all(|letter| letter.is_ascii_alphanumeric())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_found_however_prose_surrounds_them() {
        let text =
            "Write **/app/a.json**, `./b.csv` and \"~/c/d\".\r\nSee https://a.test/e.txt, 1.5 and (/logs/<day>.txt).";
        let named = paths_named_in(text);
        let found: Vec<_> = named.iter().map(|it| (it.spelled.as_str(), it.line)).collect();
        assert_eq!(found, [("/app/a.json", 1), ("b.csv", 1), ("c/d", 1), ("/logs/*.txt", 2)]);
        let covering = |path| named.iter().position(|it| it.covers(path));
        let paths = ["app/a.json", "srv/app/a.json", "x/y/b.csv", "x/ab.csv", "logs/mon.txt", "logs/a/b.txt"];
        assert_eq!(paths.map(covering), [Some(0), None, Some(1), None, Some(3), None]);
    }
}
