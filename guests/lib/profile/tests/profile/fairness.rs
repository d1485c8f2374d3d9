//! What a correct solution doesn't need is no error.

use programgen_profile::Problem::{self, NameMissing, OnlyNames, SignatureMismatch, UncertainName};

use crate::{Listing, compare, names, problems};

#[test]
fn an_override_of_a_built_in_method_needs_only_its_base_to_be_named() {
    let solution = [
        (
            "safe.py",
            "import other\ntext = str\nclass Markup(text):\n def rsplit(self): ...\n def unescape(self): ...\n\
             class Widget(other.Base):\n def draw(self): return super().draw()\n def paint(self): ...",
        ),
        ("index.js", "exports.Stack = class extends Array { flatMap() {} peek() {} }"),
    ];
    let cases: [(&str, &str, &str, &[Problem]); 7] = [
        ("test_it.py", "Markup().rsplit()", "str", &[]),
        ("test_it.py", "Markup().rsplit()", "", &[UncertainName]),
        ("test_it.py", "Markup().unescape()", "str", &[NameMissing]),
        ("test_it.py", "Widget().draw()", "", &[UncertainName]),
        ("test_it.py", "Widget().paint()", "", &[NameMissing]),
        ("it.test.js", "new (require('.').Stack)().flatMap()", "Array", &[]),
        ("it.test.js", "new (require('.').Stack)().peek()", "Array", &[NameMissing]),
    ];
    for (path, test, base, expected) in cases {
        let test = if path.ends_with(".py") { format!("from safe import *\n{test}") } else { test.to_owned() };
        let instruction = format!("safe Markup Widget Stack {base}");
        assert_eq!(problems(&compare(&solution, &[(path, &test)], &instruction)), expected, "{test}");
    }
}

#[test]
fn a_name_is_uncertain_if_the_test_passes_without_it() {
    let solution = [("lib.py", "LIMIT = 1\ndef map(): ..."), ("index.js", "exports.LIMIT = 1")];
    let cases = [
        ("test_it.py", "import lib\nlib.LIMIT = 2", "LIMIT?"),
        ("test_it.py", "import lib\nassert True, lib.LIMIT", "LIMIT?"),
        ("test_it.py", "import lib\nassert True, ''\nassert lib.LIMIT", "LIMIT"),
        ("test_it.py", "import lib, sys\nif sys.version_info[0] < 3: lib.LIMIT", "LIMIT?"),
        ("test_it.py", "from lib import *\nmap(LIMIT)", "LIMIT map?"),
        ("it.test.js", "it.skip('a', () => require('.').LIMIT)", "LIMIT?"),
    ];
    for (path, test, expected) in cases {
        assert_eq!(names(&solution, &[(path, test)]), expected, "{test}");
    }
}

#[test]
fn a_file_that_no_test_imports_requires_nothing() {
    let solution = [("lib.py", "def secret(): ...")];
    let others = [
        ("tests/sample.py", "from lib import secret"),
        ("tests/inspect_it.py", "import broken"),
        ("tests/broken.py", "("),
    ];
    let found = |test| problems(&compare(&solution, &[&others[..], &[("tests/test_it.py", test)]].concat(), "lib"));
    assert_eq!(found("import lib"), [UncertainName]);
    assert_eq!(found("from . import sample"), [NameMissing]);
}

#[test]
fn a_default_that_the_text_states_makes_a_parameter_optional() {
    let solution = [("lib.py", "def backoff(start, factor=2): ...")];
    let tests = [("test_it.py", "import lib\nlib.backoff(1)")];
    let found =
        |text| problems(&compare(&solution, &tests, &format!("lib\n```\ndef backoff(start, factor)\n```\n{text}")));
    assert_eq!(found("- `factor`: The rate. Defaults to 2."), []);
    for text in ["- `factor` (Optional[int]): The rate.", "## Other\n- `factor`: optional", "- `factors`: optional"] {
        assert_eq!(found(text), [SignatureMismatch], "{text}");
    }
}

#[test]
fn a_module_that_the_build_makes_is_profiled_by_its_declarations_or_its_uses() {
    let package: Listing = &[
        ("src/pkg/__init__.py", "from ._version import version\nfrom ._fast import *"),
        ("src/pkg/_fast.c", ""),
        ("src/pkg/_fast.pyi", "class Codec:\n    def pack(self, value): ..."),
        ("src/pkg/loop.pyx", "cdef int a"),
    ];
    let extension: Listing = &[("setup.py", "setup(ext_modules=[Extension(\n'ujson', ['a.c'])])"), ("a.c", "")];
    let maturin: Listing = &[
        ("pyproject.toml", "[build-system]\nbuild-backend = 'maturin'"),
        ("Cargo.toml", "[package]\nname = 'r-json'"),
        ("src/lib.rs", ""),
    ];
    let cases = [
        (package, "import pkg\npkg.Codec().pack(pkg.version)", "Codec Codec.pack version"),
        (package, "from pkg._version import parts\nfrom pkg import loop\nloop.spin()", "parts spin"),
        (extension, "import ujson\nujson.dumps(1)", "dumps"),
        (maturin, "from r_json import loads", "loads"),
    ];
    for (solution, test, expected) in cases {
        assert_eq!(names(solution, &[("test_it.py", test)]), expected, "{test}");
    }
    let shown = "`from pkg._version import version` and `from pkg._fast import Codec`";
    assert_eq!(problems(&compare(package, &[("test_it.py", "import pkg")], shown)), []);
}

#[test]
fn a_committed_bundle_stands_for_its_source() {
    let minified = "exports.a=".to_owned() + &"(".repeat(5000);
    let solution = [
        ("package.json", r#"{"name": "geo", "main": "dist/geo.umd.js"}"#),
        ("src/index.js", "export function area(width) {}"),
        ("dist/geo.umd.js", &minified),
    ];
    for test in ["require('..').area(1)", "require('../dist/geo.umd.js').area(1)"] {
        let comparison = compare(&solution, &[("test/it.js", test)], "`area(width)`");
        assert_eq!(problems(&comparison), []);
        assert_eq!(comparison.profile.components[1].describe(), "the function `area` of `src/index.js`");
    }
}

#[test]
fn an_instruction_that_only_lists_names_is_reported() {
    let solution = [("tally.py", "def count(): ...\ndef top(): ...\nclass Bag: ...")];
    let tests = [("test_it.py", "from tally import count, top, Bag")];
    let cases = [
        ("tally count top Bag", true),
        (
            "# Task\n\nWrite a fine Python package that passes every test.\n\n- `tally`\n- `count`\n- `top`\n- `Bag`",
            true,
        ),
        ("Implement the package tally with these names: count, top, Bag.", true),
        ("```python\nfrom tally import count, top, Bag\n```", true),
        ("`tally` has `count(text)`, `top(n)` and `Bag`.", false),
        ("tally\n## count\n\nGives the number of words.\n## top\n\nGives the commonest words.\n## Bag", false),
        ("tally\n| `count` | how many words there are |\n| `top` | the commonest words |\n| `Bag` | |", false),
        ("tally\ncount 返回文本中单词的数量\ntop 返回最常见的几个单词\nBag", false),
    ];
    for (instruction, is_bare) in cases {
        let differences = compare(&solution, &tests, instruction).differences;
        assert_eq!(differences.iter().any(|difference| difference.problem == OnlyNames), is_bare, "{instruction}");
    }
}
