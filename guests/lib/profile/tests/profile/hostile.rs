use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{Listing, compare, go, javascript, names, python, rust};

fn gaps(solution: Listing, tests: Listing) -> String {
    // The stack of an unoptimised build is several times that of the component.
    let thread = std::thread::Builder::new().stack_size(64 << 20);
    let gaps = || compare(solution, tests, "").profile.gaps.join("; ");
    std::thread::scope(|scope| thread.spawn_scoped(scope, gaps).unwrap().join().unwrap())
}

#[test]
fn deep_nesting_leaves_a_gap() {
    let nested = "(".repeat(5000) + &")".repeat(5000);
    let chained = "a".to_owned() + &".b".repeat(1000);
    for source in [nested, chained] {
        for path in ["data/deep.py", "data/deep.js"] {
            assert_eq!(gaps(python::SHOP, &[(path, &source)]), format!("{path} is nested too deeply"));
        }
    }
    let aliases: String = (0..1000).map(|n| format!("a{} = a{n}\n", n + 1)).collect();
    assert!(gaps(&[("pkg.py", &aliases)], &[("test_it.py", "from pkg import a1000")]).contains("too long to follow"));
}

#[test]
fn deep_go_and_rust_are_refused_before_they_are_parsed() {
    let nested = "(".repeat(5000) + &")".repeat(5000);
    let branches = "if a {} else ".repeat(5000) + "{}";
    for code in [nested, branches, "!".repeat(5000) + "a", "a".to_owned() + &".b".repeat(5000)] {
        let go_test = format!("package spans\nfunc f() {{ {code} }}");
        assert_eq!(gaps(go::SPANS, &[("a_test.go", &go_test)]), "a_test.go is nested too deeply");
        let rust_test = format!("fn f() {{ {code} }}");
        assert_eq!(gaps(rust::SPANS, &[("tests/a.rs", &rust_test)]), "tests/a.rs is nested too deeply");
    }
    let long = "a.b(1)\n".repeat(5000);
    assert_eq!(gaps(go::SPANS, &[("a_test.go", &format!("package spans\nfunc f() {{ {long} }}"))]), "");
    assert_eq!(gaps(rust::SPANS, &[("tests/a.rs", &"/// Text.\nfn f() {}\n".repeat(5000))]), "");
}

#[test]
fn a_broken_file_leaves_a_gap_only_if_it_is_a_test_or_tests_import_it() {
    let solution = [("good.py", "x = 1"), ("bad.py", "x = (")];
    assert_eq!(gaps(&solution, &[("test_it.py", "import good"), ("tests/data/test_bad.py", "(")]), "");
    assert_eq!(gaps(&solution, &[("test_it.py", "import good"), ("tests/samples/a_test.go", "(")]), "");
    assert!(gaps(&solution, &[("test_it.py", "import bad")]).starts_with("bad.py doesn't parse at line 1"));
    assert!(gaps(&solution, &[("test_it.py", "\ndef (")]).starts_with("test_it.py doesn't parse at line 2"));
    assert!(gaps(javascript::COMMON, &[("test/it.js", "const (")]).starts_with("test/it.js doesn't parse"));
    assert!(gaps(javascript::COMMON, &[("test/it.js", "require('../generated')")]).contains("`../generated`"));
}

#[test]
fn cycles_end() {
    let solution = [
        ("a.py", "from b import *\nfrom b import B\nclass A(B):\n def f(self): return self.f()"),
        ("b.py", "from a import *\nclass B(A): ..."),
    ];
    assert_eq!(names(&solution, &[("test_it.py", "import a\na.A().f().g\na.nothing")]), "A A.f nothing?");
    let solution = [("a.js", "module.exports = require('./b')"), ("b.js", "module.exports = require('./a')")];
    assert_eq!(names(&solution, &[("test.js", "require('./a')()")]), "");
}

fn markdown() -> impl Strategy<Value = String> {
    let pieces = [
        "```",
        "```python",
        "`",
        "\n",
        "\n\n",
        "## ",
        "| ",
        "- ",
        "    ",
        "(",
        ")",
        "[",
        "]",
        "{",
        "<",
        ">",
        "'",
        "\\",
        "#",
        "*",
        "__",
        ", ",
        ": ",
        " = ",
        ".",
        "é",
        "→",
        "def ",
        "class ",
        "function ",
        "from shop ",
        "import ",
        "require('",
        "add",
        "push",
        "Cart",
        "self",
        "a",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..60).prop_map(|pieces| pieces.concat())
}

fn code() -> impl Strategy<Value = String> {
    let pieces =
        "a T 1 'a' 'a \"s\" ( ) [ ] { } < > , , : :: . ... * & = := ; ! func fn map chan struct interface self \n";
    prop::collection::vec(prop::sample::select(Vec::from_iter(pieces.split(' '))), 0..9)
        .prop_map(|pieces| pieces.join(" "))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_after_a_sound_instruction_makes_an_error(noise in markdown()) {
        let solution = [python::SHOP, javascript::COMMON].concat();
        let tests = [("test_it.py", "import shop.tax\nshop.tax.add(1, 2)"), ("test/it.js", "require('..')().push(1, 2)")];
        let instruction = format!("`shop.tax.add(price, rate)` and `push(item, urgent)`\n\n{noise}");
        let mut differences = compare(&solution, &tests, &instruction).differences;
        differences.retain(|difference| difference.test.is_some());
        prop_assert_eq!(differences, []);
    }

    #[test]
    fn any_list_in_an_instruction_can_be_read_as_go_and_as_rust(lists in prop::collection::vec(code(), 10)) {
        let solution = [("a.go", "package a\nfunc f(a int) {}"), ("Cargo.toml", "[package]\nname = 'a'"), ("src/lib.rs", "pub fn f(a: u8) {}")];
        let tests = [("a_test.go", "package a\nvar _ = f(1)"), ("tests/a.rs", "fn it() { a::f(1) }")];
        let instruction: String = lists.iter().map(|list| format!("```\nf({list})\n```\n")).collect();
        let differences = compare(&solution, &tests, &format!("`a` has `f(a)`.\n\n{instruction}")).differences;
        prop_assert_eq!(differences, []);
    }

    #[test]
    fn any_source_can_be_profiled_and_gives_the_same_profile_twice(source in markdown()) {
        let tests = [("test_it.py", source.as_str()), ("test/it.ts", source.as_str())];
        prop_assert_eq!(compare(python::SHOP, &tests, "").profile, compare(python::SHOP, &tests, "").profile);
    }
}
