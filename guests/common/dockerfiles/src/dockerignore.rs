//! `.dockerignore`. Unlike Git's, each pattern starts at the root, and an exception can reach into an ignored folder.

use programgen_model::glob::{self, LAST_BACKSLASH, Token};
use programgen_model::paths;
use programgen_model::text::BadLine;

/// The letters that Go's regular expressions refuse after a backslash.
const UNKNOWN_ESCAPES: &str = "ceghijklmoquyFGHIJKLMNORTUVXYZ";

/// The files that Docker looks for. It uses the first one that exists.
pub fn candidates(context: &str, dockerfile: &str) -> [String; 2] {
    [format!("{dockerfile}.dockerignore"), paths::join(context, ".dockerignore")]
}

/// What Docker leaves out of a build context.
#[derive(Default)]
pub struct DockerIgnore {
    /// Each pattern, and whether it excludes a path or brings it back.
    rules: Vec<(DockerPattern, bool)>,
    /// The first line that makes Docker refuse the build. Such lines match nothing.
    pub fault: Option<BadLine>,
}

impl DockerIgnore {
    pub fn parse(file: &[u8]) -> Self {
        let text = String::from_utf8_lossy(file);
        let lines = (1..).zip(text.strip_prefix('\u{feff}').unwrap_or(&text).lines());
        let mut parsed = Self::default();
        for (line, text) in lines.filter(|(_, text)| !text.starts_with('#')) {
            match rule(text.trim()) {
                Ok(rule) => parsed.rules.extend(rule),
                Err(cause) => _ = parsed.fault.get_or_insert(BadLine { line, cause }),
            }
        }
        parsed
    }

    /// Whether Docker leaves out a path, which is relative to the build context.
    pub fn excludes(&self, path: &str) -> bool {
        self.rules.iter().rfind(|(pattern, _)| pattern.covers(path)).is_some_and(|(_, excludes)| *excludes)
    }
}

fn rule(line: &str) -> Result<Option<(DockerPattern, bool)>, &'static str> {
    let (excludes, pattern) = line.strip_prefix('!').map_or((true, line), |rest| (false, rest.trim()));
    if pattern.is_empty() && !excludes {
        return Err("is a `!` with no pattern");
    }
    let clean = paths::normalize(pattern.trim_start_matches('/')).filter(|clean| !clean.is_empty());
    clean.map(|clean| Ok((DockerPattern::parse(&clean)?, excludes))).transpose()
}

/// A line of a `.dockerignore`, or a source of `COPY`.
pub struct DockerPattern(Vec<Token>);

impl DockerPattern {
    pub fn parse(pattern: &str) -> Result<Self, &'static str> {
        // Docker reads `**.log` as a file ending. Anywhere else, `**` stands for whole folders.
        let is_ending = |rest: &&str| !rest.starts_with('/') && !rest.contains(['*', '?', '[', ']', '\\']);
        if let Some(ending) = pattern.strip_prefix("**").filter(is_ending) {
            return Ok(Self([Token::Anything].into_iter().chain(ending.chars().map(Token::Letter)).collect()));
        }
        let mut tokens = Vec::new();
        let mut letters = pattern.chars().peekable();
        while let Some(letter) = letters.next() {
            tokens.push(match letter {
                '*' if letters.next_if_eq(&'*').is_some() => {
                    letters.next_if_eq(&'/');
                    if letters.peek().is_some() { Token::Folders } else { Token::Anything }
                }
                '*' => Token::WithinName,
                '?' => Token::AnyLetter,
                '\\' => match letters.next().ok_or(LAST_BACKSLASH)? {
                    // In a pattern such as `docs\notes`, Docker passes the escape to a regular expression, which
                    // changes its meaning.
                    escaped if UNKNOWN_ESCAPES.contains(escaped) => {
                        return Err("has a backslash before a letter; write `/` between folders");
                    }
                    escaped if escaped.is_ascii_alphanumeric() => Token::class(false, &[])?,
                    escaped => Token::Letter(escaped),
                },
                '[' => {
                    let negated = letters.next_if_eq(&'^').is_some();
                    let mut members = Vec::new();
                    loop {
                        members.push(match letters.next().ok_or("has a `[` that is never closed")? {
                            ']' if !members.is_empty() => break Token::class(negated, &members)?,
                            '\\' => (letters.next().ok_or(LAST_BACKSLASH)?, true),
                            member => (member, false),
                        });
                    }
                }
                letter => Token::Letter(letter),
            });
        }
        Ok(Self(tokens))
    }

    /// Whether the pattern matches the path or a folder above it.
    pub fn covers(&self, path: &str) -> bool {
        glob::rests(&self.0, path).any(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_to_docker() {
        let cases = [
            ("\u{feff}*.log\r\n# src\r\n\r\n ./docs/ \r\n! docs/keep.md", "a.log docs/x.md", "src/b.log docs/keep.md"),
            ("**/*.log\n/docs", "a.log src/b.log docs/x", "src/docs"),
            ("*\n!src", "a docs/x", "src/b.log"),
            ("**.md\n{a,b}.log", "x.md docs/x.md {a,b}.log", "a.log"),
            ("**.m?", ".md docs/.md", "x.md"),
            ("a**b", "ab ax/b", "axb"),
            ("a/**", "a/b/c", "a"),
            ("[!a]\n[^a-y]?", "! a zé", "b bb"),
            ("\\*\n[\\]]\ndocs\\notes\n.\n/\n../a", "* ]", "a docsnotes docs/notes"),
        ];
        for (text, excluded, kept) in cases {
            let rules = DockerIgnore::parse(text.as_bytes());
            assert_eq!(rules.fault, None);
            assert_eq!(excluded.split(' ').find(|path| !rules.excludes(path)), None, "{text:?}");
            assert_eq!(kept.split(' ').find(|path| rules.excludes(path)), None, "{text:?}");
        }
        for text in ["a\n[a", "a\n!", "a\nb\\", "a\n[z-a]", "a\nsrc\\obj"] {
            assert_eq!(DockerIgnore::parse(text.as_bytes()).fault.map(|fault| fault.line), Some(2), "{text:?}");
        }
    }
}
