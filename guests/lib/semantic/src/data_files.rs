//! The fixtures and golden files that a test reads.
//!
//! Tests build their paths in every way, so nothing is evaluated. A file is taken to be a test's if the test's strings,
//! parameters or name spell the file's name, its stem or its folder.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use programgen_pytest::TestId;
use programgen_sdk::{Entry, Outcome, Tree, paths};
use ruff_python_ast::PySourceType;
use ruff_python_ast::token::TokenKind;
use ruff_python_parser::parse_unchecked_source;
use ruff_text_size::Ranged;
use serde::{Deserialize, Serialize};

use crate::batch::Source;

/// Of a larger file, only this many bytes from the start are shown.
pub const MAX_FILE_BYTES: usize = 16 << 10;
/// The most that the files of one batch may take of its prompt.
pub const MAX_BATCH_BYTES: usize = 128 << 10;
/// A folder with more files than this is a whole suite's, and not one test's.
const MAX_FILES_OF_A_TEST: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataFile {
    /// `BRANCH/PATH`
    pub path: String,
    pub bytes: u64,
    /// `None` if the file is not text.
    pub text: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// The files of one branch's archive, other than its code.
pub struct DataFiles<'a> {
    branch: &'a str,
    tree: &'a Tree,
    files: Vec<Entry>,
    /// Positions in `files`, by each name that can stand for the file.
    by_name: HashMap<String, Vec<usize>>,
    /// Positions in `files`, by the name of their folder.
    by_folder: HashMap<String, Vec<usize>>,
    words_of_source: HashMap<String, Vec<String>>,
}

impl<'a> DataFiles<'a> {
    pub fn new(branch: &'a str, tree: &'a Tree) -> Outcome<Self> {
        let mut files = tree.walk("")?;
        files.retain(|entry| entry.is_file() && !is_code(entry));
        let (mut by_name, mut by_folder) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (position, entry) in files.iter().enumerate() {
            let name = entry.name();
            let stems = name.match_indices('.').map(|(end, _)| name.get(..end).unwrap_or_default());
            for stem in stems.chain([name]).filter(|stem| !stem.is_empty()) {
                by_name.entry(stem.to_owned()).or_default().push(position);
            }
            by_folder.entry(paths::file_name(paths::parent(&entry.path)).to_owned()).or_default().push(position);
        }
        Ok(Self { branch, tree, files, by_name, by_folder, words_of_source: HashMap::new() })
    }

    /// The files of a test, those that it names most exactly first.
    pub fn of(&mut self, id: &str, sources: &[Source]) -> Outcome<Vec<DataFile>> {
        if self.files.is_empty() {
            return Ok(Vec::new());
        }
        let TestId { definition, parameters } = TestId::parse(id);
        let function = definition.rsplit('.').next().unwrap_or_default();
        let parameters = parameters.unwrap_or_default();
        let own = [function, function.trim_start_matches("test_"), parameters].into_iter();
        let own: BTreeSet<&str> = own.chain(parameters.split(['-', '/'])).collect();
        for source in sources {
            if !self.words_of_source.contains_key(&source.text) {
                self.words_of_source.insert(source.text.clone(), words_in_strings(&source.text));
            }
        }
        let spelled = sources.iter().filter_map(|source| self.words_of_source.get(&source.text)).flatten();
        let words: BTreeSet<&str> = spelled.map(String::as_str).chain(own.iter().copied()).collect();

        // Each part of a path that the test spells counts. A parameter counts double, since a table of parameters
        // spells the files of every case.
        let rank = |entry: &Entry| -> usize {
            let stem = entry.name().split('.').next();
            let weight = |part: &str| usize::from(words.contains(part)) + usize::from(own.contains(part));
            entry.path.split('/').chain(stem).map(weight).sum()
        };
        let mut found = BTreeMap::new();
        for word in words.iter().filter(|word| !word.is_empty()) {
            let ranked = |index: &HashMap<String, Vec<usize>>| -> Vec<(usize, &Entry)> {
                let files = index.get(*word).into_iter().flatten().filter_map(|position| self.files.get(*position));
                files.map(|entry| (rank(entry), entry)).collect()
            };
            // Of the files that share a name, only those in the folders that the test spells best are its own.
            let mut named = ranked(&self.by_name);
            let of_folder =
                |entry: &Entry| paths::parent(&entry.path).split('/').filter(|it| words.contains(it)).count();
            let best = named.iter().map(|(_, entry)| of_folder(entry)).max();
            named.retain(|(_, entry)| Some(of_folder(entry)) == best);
            let is_small = self.by_folder.get(*word).is_some_and(|files| files.len() <= MAX_FILES_OF_A_TEST);
            let in_folder = if is_small { ranked(&self.by_folder) } else { Vec::new() };
            found.extend(named.into_iter().chain(in_folder).map(|(rank, entry)| (&entry.path, (rank, entry))));
        }
        let mut found: Vec<_> = found.into_values().collect();
        let is_source = |entry: &Entry| sources.iter().any(|it| it.path == paths::join(self.branch, &entry.path));
        found.retain(|(_, entry)| !is_source(entry));
        found.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        found.into_iter().take(MAX_FILES_OF_A_TEST).map(|(_, entry)| self.read(entry)).collect()
    }

    fn read(&self, entry: &Entry) -> Outcome<DataFile> {
        let bytes = self.tree.read_at(&entry.path, 0, MAX_FILE_BYTES)?;
        let truncated = entry.size > MAX_FILE_BYTES as u64;
        let text = match std::str::from_utf8(&bytes) {
            // The cut may fall inside a character.
            Err(error) if truncated && error.error_len().is_none() => bytes.utf8_chunks().next().map(|it| it.valid()),
            whole => whole.ok(),
        };
        let text = text.filter(|text| !text.contains('\0')).map(str::to_owned);
        let truncated = truncated && text.is_some();
        Ok(DataFile { path: paths::join(self.branch, &entry.path), bytes: entry.size, text, truncated })
    }
}

/// Whether a file is the suite's own code. Other Python files may be inputs of the program.
fn is_code(entry: &Entry) -> bool {
    let name = entry.name();
    let is_test = name.ends_with(".py") && (name.starts_with("test_") || name.ends_with("_test.py"));
    is_test || name.ends_with(".pyc") || ["conftest.py", "__init__.py"].contains(&name) || entry.path == "eval/run.sh"
}

/// The pieces of a source's strings that could be the name of a file or a folder.
fn words_in_strings(source: &str) -> Vec<String> {
    let parsed = parse_unchecked_source(source, PySourceType::Python);
    let strings = parsed.tokens().iter().filter(|it| matches!(it.kind(), TokenKind::String | TokenKind::FStringMiddle));
    let texts = strings.filter_map(|token| source.get(token.start().to_usize()..token.end().to_usize()));
    let parts = texts.flat_map(|text| text.split(['/', '"', '\'']));
    // A string may be a name with spaces, or a command line with names in it.
    let words = parts.flat_map(|part| part.split([' ', '\n', '=', ',', '<', '@']).chain([part]));
    words.filter(|word| !word.is_empty()).collect::<BTreeSet<_>>().into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use programgen_sdk::testing::MemoryTree;

    use super::*;

    fn files_of(archive: MemoryTree, id: &str, code: &str) -> Vec<DataFile> {
        let source = Source { path: String::new(), line: 1, text: code.into() };
        DataFiles::new("b", &archive.into()).unwrap().of(id, &[source]).unwrap()
    }

    #[test]
    fn a_file_is_found_however_the_test_builds_its_path() {
        let mut archive = MemoryTree::new().file("eval/tests/test_a.py", "").file("data/two words.txt", "");
        for number in 0..20 {
            for path in ["golden/sort@.golden", "cases/c@/input.txt", "cases/c@/expected.txt"] {
                archive = archive.file(&path.replace('@', &number.to_string()), "x");
            }
        }
        for (id, code, expected) in [
            ("m.test_a", r#"(DATA / "golden/sort1.golden").read_text()"#, &["golden/sort1.golden"][..]),
            ("m.test_a", "def test_a(self):\n        check('sort2')", &["golden/sort2.golden"]),
            ("m.test_a[sort3-1]", r#"open(f"golden/{name}.golden")"#, &["golden/sort3.golden"]),
            ("m.T.test_sort4", "golden(request.node.name)", &["golden/sort4.golden"]),
            ("m.test_a[c5]", r#"run(CASES / case / "input.txt")"#, &["cases/c5/input.txt", "cases/c5/expected.txt"]),
            ("m.test_a", r#"run(f"--from={DATA}/two words.txt")"#, &["data/two words.txt"]),
            ("m.test_a", "sort1 = 'test_a.py'  # 'sort2'", &[]),
        ] {
            let found = files_of(archive.clone(), id, code);
            assert_eq!(
                found.iter().map(|file| file.path.trim_start_matches("b/")).collect::<Vec<_>>(),
                expected,
                "{code}"
            );
        }
    }

    #[test]
    fn a_large_file_is_cut_and_a_binary_file_is_only_named() {
        let archive = MemoryTree::new().file("a.bin", b"\x89PNG\0".to_vec()).file("a.txt", "€".repeat(MAX_FILE_BYTES));
        let files = files_of(archive, "m.test_a", "");
        let seen: Vec<_> = files.iter().map(|it| (it.bytes, it.text.as_ref().map(String::len), it.truncated)).collect();
        assert_eq!(seen, [(5, None, false), (3 * 16_384, Some(16_383), true)]);
    }
}
