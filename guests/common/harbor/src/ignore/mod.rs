//! The files that tell Harbor what to leave out: `.harborignore` and a task's `.gitignore`.
//!
//! Harbor matches with Python's pathspec, whose rules differ from Git's and from any crate's: it takes braces for
//! plain characters, for example. The host and the checks share this reader, so they can't disagree.

mod pathspec;

use std::collections::BTreeMap;

use programgen_model::paths;
use programgen_model::text::BadLine;

pub use self::pathspec::GitIgnore;
use self::pathspec::{Dialect, Rules};

pub const HARBORIGNORE: &str = ".harborignore";

/// What a task's `.harborignore` files keep out of uploads and of Harbor's digest. Paths start at the task.
#[derive(Default)]
pub struct HarborIgnore(BTreeMap<String, Rules>);

impl HarborIgnore {
    /// Takes the path and the bytes of each `.harborignore`. Fails on the first file that Harbor would read and refuse.
    pub fn new(files: BTreeMap<String, Vec<u8>>) -> Result<Self, (String, BadLine)> {
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|(path, _)| path.len());
        let mut known = Self::default();
        for (path, bytes) in files {
            let folder = paths::parent(&path).to_owned();
            if Self::applies_in(&folder) && !known.excludes(&folder, true) {
                known.0.insert(folder, Rules::parse(&bytes, Dialect::Upload).map_err(|fault| (path, fault))?);
            }
        }
        Ok(known)
    }

    /// Whether Harbor reads a `.harborignore` in this folder.
    pub fn applies_in(folder: &str) -> bool {
        let names: Vec<_> = folder.splitn(4, '/').collect();
        matches!(names.as_slice(), ["tests" | "solution", ..] | ["steps", _, "tests" | "solution", ..])
    }

    /// Whether a path is left out. The nearest file with a matching rule decides, but no rule brings a path back from
    /// an excluded folder.
    pub fn excludes(&self, path: &str, is_folder: bool) -> bool {
        let path = if is_folder { format!("{path}/") } else { path.to_owned() };
        let mut above = Vec::new();
        let mut end = 0;
        path.split_inclusive('/').any(|name| {
            let start = end;
            end += name.len();
            above.extend(self.0.get(path[..start].trim_end_matches('/')).map(|rules| (start, rules)));
            name.trim_end_matches('/') == HARBORIGNORE
                || above.iter().rev().find_map(|(start, rules)| rules.verdict(&path[*start..end])).unwrap_or(false)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(files: &[(&str, &[u8])]) -> Result<HarborIgnore, (String, BadLine)> {
        HarborIgnore::new(
            files.iter().map(|(folder, text)| (paths::join(folder, HARBORIGNORE), text.to_vec())).collect(),
        )
    }

    #[test]
    fn the_nearest_rule_wins_and_only_in_tests_and_solutions() {
        let rules = read(&[
            ("tests", b"# logs\r\n*.log\r\n/top\r\ncache/\r\n!cache/keep\r\n"),
            ("tests/a", b"!keep.log"),
            ("environment", b"*"),
            ("steps/one/solution", b"\xef\xbb\xbf*.log\n*.tmp"),
        ])
        .unwrap();
        let excluded = "tests/b/x.log tests/top tests/a/cache/x tests/cache/keep steps/one/solution/a.tmp \
                        environment/.harborignore";
        let kept = "tests/a/keep.log tests/a/top tests/cache solution/x.log environment/x steps/one/solution/a.log";
        assert_eq!(excluded.split(' ').find(|path| !rules.excludes(path, false)), None);
        assert_eq!(kept.split(' ').find(|path| rules.excludes(path, false)), None);
    }

    #[test]
    fn patterns_mean_what_they_mean_to_harbor() {
        let cases = [
            ("*.{txt,log}", "a.txt", false),
            ("*.{txt,log}", "a.{txt,log}", true),
            ("{a", "{a", true),
            ("?", "é", true),
            ("[^a]", "b", true),
            ("[]-a]", "_", true),
            ("[\\]", "\\", true),
            ("[[:digit:]]", "1", false),
            ("[a", "[a", false),
            ("a**b", "a/b", false),
            ("a/**\n!a/b", "a/b", true),
            ("a\\ ", "a ", true),
            ("a\t", "a", true),
            ("a\rb", "b", true),
            ("*\n!a/", "a/b", true),
            ("\\#a", "#a", true),
        ];
        for (text, path, excluded) in cases {
            let rules = read(&[("tests", text.as_bytes())]).unwrap();
            assert_eq!(rules.excludes(&format!("tests/{path}"), false), excluded, "{text:?} on {path}");
        }
    }

    #[test]
    fn what_harbor_refuses_is_refused_unless_it_is_never_read() {
        for text in [&b"a\r\nb\\"[..], b"a\n!", b"a\n[z-a]", b"a\n\xff"] {
            assert_eq!(read(&[("tests/a", text)]).err().map(|(_, fault)| fault.line), Some(2), "{text:?}");
            assert!(read(&[("tests", b"a/"), ("tests/a", text), ("environment", text)]).is_ok());
        }
    }
}
