//! A repository's patches, manifests, history and description.

use programgen_lang::{Declared, Ecosystem};
use programgen_patch::{File, Patch, Workspace};
use programgen_profile::{Files, compare, profile, stub};
use programgen_sdk::text;

use crate::{Format, git_pack};

const SOLUTION: [(&str, &str); 2] = [
    ("spans/__init__.py", "def parse(text, *, strict=False): pass\nclass SpanSet:\n    def add(self, span): pass\n"),
    ("index.js", "exports.parse = (text, options = {}) => text;\n"),
];
const TESTS: [(&str, &str); 2] = [
    ("tests/test_it.py", "from spans import parse, SpanSet\nparse('1', strict=True)\nSpanSet().add(1)\n"),
    ("test/it.test.js", "require('..').parse('1');\n"),
];

fn files(list: &[(&str, &str)]) -> Files {
    list.iter().map(|(path, text)| ((*path).to_owned(), text.as_bytes().to_vec())).collect()
}

pub fn patch(bytes: &[u8]) {
    let file = File { bytes: b"one\ntwo\n".as_slice().into(), ..File::default() };
    let before = Workspace { files: [("a".to_owned(), file)].into() };
    let Ok(after) = Patch::parse(bytes).and_then(|patch| before.patched(&patch)) else { return };
    for path in after.files.keys() {
        assert!(path.split('/').all(|name| !["", "..", ".git"].contains(&name)), "{path:?} is written");
    }
}

pub fn manifest(bytes: &[u8]) {
    let source = text::decode(bytes);
    for ecosystem in Ecosystem::ALL {
        let declared = Declared::read(*ecosystem, |_| Some(source.to_string()));
        assert!(declared.names.iter().all(|name| !name.is_empty()));
    }
}

pub fn git_pack(bytes: &[u8]) {
    let mut blobs = 0;
    let _ = git_pack::loose(bytes, &mut |_| blobs += 1);
    let _ = git_pack::blobs(bytes, Format::Sha1, &mut |_| blobs += 1);
    assert!(blobs <= bytes.len());
}

pub fn instruction(bytes: &[u8]) {
    let source = text::decode(bytes);
    let comparison = compare(&files(&SOLUTION), &files(&TESTS), &Files::new(), &source);
    let lines = comparison.differences.iter().filter_map(|difference| difference.instruction_line);
    lines.for_each(|line| crate::assert_has_line(&source, line));
}

/// Uses the bytes first as the tests and then as the solution, in both languages.
pub fn source(bytes: &[u8]) {
    let with = |list: &[(&str, &str)]| list.iter().map(|(path, _)| ((*path).to_owned(), bytes.to_vec())).collect();
    let (solution, tests): (Files, Files) = (with(&SOLUTION), with(&TESTS));
    profile(&files(&SOLUTION), &tests);
    stub(&solution, &files(&TESTS));
}
