//! Git's patterns as pathspec 1.1 reads them for Harbor. A folder's path ends with a slash.

use programgen_model::glob::{self, LAST_BACKSLASH, Token};
use programgen_model::text::BadLine;

/// What Python's `splitlines` splits at.
const LINE_ENDS: [char; 10] = ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// `GitIgnoreSpec`, for `.harborignore`: a rule that names a file outranks one that names a folder.
    Upload,
    /// `PathSpec`, for `.gitignore`: the last rule that matches wins.
    Package,
}

/// The `.gitignore` at a task's root, which only Harbor's digest heeds.
pub struct GitIgnore(Rules);

impl GitIgnore {
    pub fn parse(file: &[u8]) -> Result<Self, BadLine> {
        Rules::parse(file, Dialect::Package).map(Self)
    }

    /// Unlike Git, Harbor lets a later `!` rule bring a file back from an ignored folder.
    pub fn excludes(&self, file: &str) -> bool {
        self.0.matching(file).next().is_some_and(|(excludes, _)| excludes)
    }
}

pub(super) struct Rules(Vec<Rule>);

struct Rule {
    tokens: Vec<Token>,
    excludes: bool,
    ending: Ending,
}

/// What may follow a rule's tokens in a path that it matches.
#[derive(Clone, Copy)]
enum Ending {
    /// After `a`, the path ends or goes on with a slash.
    Name,
    /// After `a/`, anything may follow, and the rule counts as naming a folder.
    Folder,
    /// After `a/**`, anything may follow.
    Open,
    /// After `a/*` in a `.gitignore`, the path must end.
    Closed,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Named {
    Folder,
    File,
}

impl Rules {
    /// Like Harbor, keeps a byte-order mark, which then spoils the first pattern.
    pub fn parse(file: &[u8], dialect: Dialect) -> Result<Self, BadLine> {
        let text = str::from_utf8(file).map_err(|error| BadLine {
            line: (1..).zip(file[..error.valid_up_to()].split(|byte| *byte == b'\n')).last().map_or(1, |last| last.0),
            cause: "is not UTF-8",
        })?;
        let mut rules = Vec::new();
        for (line, text) in (1..).zip(text.lines()) {
            for pattern in text.split(LINE_ENDS) {
                rules.extend(Rule::parse(pattern, dialect).map_err(|cause| BadLine { line, cause })?);
            }
        }
        Ok(Self(rules))
    }

    /// Whether a `.harborignore` excludes a path. `None` if no rule matches it.
    pub fn verdict(&self, path: &str) -> Option<bool> {
        let mut of_folder = None;
        for (excludes, named) in self.matching(path) {
            match named {
                Named::File => return Some(excludes),
                Named::Folder => of_folder = of_folder.or(Some(excludes)),
            }
        }
        of_folder
    }

    /// The rules that match a path, last first. For each, gives whether it excludes, and whether it names a file or a
    /// folder.
    fn matching(&self, path: &str) -> impl Iterator<Item = (bool, Named)> {
        self.0.iter().rev().filter_map(move |rule| {
            let named = glob::rests(&rule.tokens, path).filter_map(|rest| match rule.ending {
                Ending::Name | Ending::Closed if rest.is_empty() => Some(Named::File),
                Ending::Name => rest.starts_with('/').then_some(Named::Folder),
                Ending::Folder => Some(Named::Folder),
                Ending::Open => Some(Named::File),
                Ending::Closed => None,
            });
            Some((rule.excludes, named.max()?))
        })
    }
}

impl Rule {
    /// `None` for a line that matches nothing.
    fn parse(line: &str, dialect: Dialect) -> Result<Option<Self>, &'static str> {
        let line = if line.ends_with("\\ ") { line } else { line.trim_end() };
        if line.is_empty() || line.starts_with('#') || (line == "/" && dialect == Dialect::Upload) {
            return Ok(None);
        }
        let (excludes, pattern) = line.strip_prefix('!').map_or((true, line), |rest| (false, rest));
        let mut names: Vec<&str> = pattern.split('/').collect();
        match names.as_slice() {
            [""] => return Err("is a `!` with no pattern"),
            ["", ..] => _ = names.remove(0),
            [_] | [_, ""] => names.insert(0, "**"),
            _ => {}
        }
        if let Some(last @ &mut "") = names.last_mut() {
            *last = "**";
        }
        names.dedup_by(|one, other| (*one, *other) == ("**", "**"));
        let is_folder = pattern.ends_with('/') && !(pattern == "/" && dialect == Dialect::Package);
        let (names, ending) = match names.as_slice() {
            ["**"] if is_folder => (&["*"][..], Ending::Folder),
            ["**"] | ["**", "*"] => (&[][..], Ending::Open),
            [before @ .., "**"] => (before, if is_folder { Ending::Folder } else { Ending::Open }),
            all @ [.., "*"] if dialect == Dialect::Package => (all, Ending::Closed),
            all => (all, Ending::Name),
        };
        let mut tokens = Vec::new();
        for name in names {
            match *name {
                "**" => {
                    tokens.push(Token::Folders);
                    continue;
                }
                "*" => tokens.extend([Token::AnyLetter, Token::WithinName]),
                name => match tokens_of(name, dialect)? {
                    Some(own) => tokens.extend(own),
                    None => return Ok(None),
                },
            }
            tokens.push(Token::Letter('/'));
        }
        if matches!(ending, Ending::Name | Ending::Closed) {
            tokens.pop();
        }
        Ok(Some(Self { tokens, excludes, ending }))
    }
}

/// Parses one part of a pattern, between slashes. `None` if that part keeps the whole pattern from matching.
fn tokens_of(name: &str, dialect: Dialect) -> Result<Option<Vec<Token>>, &'static str> {
    let mut tokens = Vec::new();
    let mut letters = name.chars();
    let mut closes = true;
    while let Some(letter) = letters.next() {
        tokens.push(match letter {
            '\\' => Token::Letter(letters.next().ok_or(LAST_BACKSLASH)?),
            '*' => Token::WithinName,
            '?' => Token::AnyLetter,
            '[' if closes => {
                let rest = letters.as_str();
                let body = rest.strip_prefix(['!', '^']).unwrap_or(rest);
                // In a class, a leading `]` is an ordinary member, and so is any backslash.
                match body.char_indices().skip(1).find(|(_, letter)| *letter == ']') {
                    Some((end, _)) => {
                        letters = body[end + 1..].chars();
                        let members: Vec<_> = body[..end].chars().map(|member| (member, false)).collect();
                        Token::class(body.len() < rest.len(), &members)?
                    }
                    None if dialect == Dialect::Upload => return Ok(None),
                    None => {
                        closes = body.contains(']');
                        Token::Letter('[')
                    }
                }
            }
            letter => Token::Letter(letter),
        });
    }
    Ok(Some(tokens))
}
