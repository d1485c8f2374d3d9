use programgen_profile::{Problem, stub};

use crate::{Listing, compare, files, names, problems};

pub const SPANS: Listing = &[
    ("Cargo.toml", "[package]\nname = \"span-set\"\n[features]\ndefault = [\"std\"]\nstd = []\nserde = []\n"),
    (
        "src/lib.rs",
        "use std::string::String;\nmod parse;\npub mod shape;\n#[cfg(test)] mod tests;\n\
         pub use parse::parse;\npub use crate::shape::*;\n\
         pub type Result<T> = std::result::Result<T, Error>;\n\
         pub enum Error { Empty, Bad { column: usize }, Inner(Span) }\n\
         pub trait Widen { fn widen(&self) -> Span; }\nimpl Widen for str { fn widen(&self) -> Span { todo!() } }\n\
         fn clamp(value: u8) -> u8 { value }\n\
         #[macro_export] macro_rules! span { () => {} }\n",
    ),
    ("src/parse.rs", "pub fn parse(text: &str, strict: bool) -> crate::Result<super::Span> { todo!() }"),
    (
        "src/shape/mod.rs",
        "#[derive(Clone, Default)] pub struct Span { pub start: u8, next: u8 }\npub const LIMIT: u8 = 1;\n\
         impl Span {\n pub fn new<'a, T: Into<u8>>(start: T, label: &'a str) -> Self { todo!() }\n\
         pub fn split(&self, at: u8) -> Vec<Span> { todo!() }\n pub fn width(&self) -> u8 { 0 }\n}\n\
         impl Iterator for Span { type Item = u8; fn next(&mut self) -> Option<u8> { None } }",
    ),
];

#[test]
fn names_are_traced_through_declared_types() {
    let cases = [
        ("let s = parse(\"\", true).unwrap(); s.start; s.next(); String::new();", "Span.start parse"),
        ("for part in Span::new(1, \"\").split(2) { part.clone().width(); }", "Span Span.new Span.split Span.width"),
        ("assert_eq!(Span::default().width(), LIMIT, \"{width}\", width = 1);", "LIMIT Span Span.width"),
        (
            "match parse(\"\", true) { Err(Error::Bad { column }) => {} Ok(s) => s.width() }",
            "Bad.column Error Error.Bad Span.width parse",
        ),
        ("if let Error::Inner(s) = e { s.width(); }", "Error Error.Inner Span.width"),
        ("assert!(matches!(e, Error::Empty if true)); span!();", "Error Error.Empty span"),
        ("let s: Span = \"1\".parse()?; s.width();", "Span Span.width"),
        ("use span_set::Widen as _; \"a\".widen();", "Widen Widen.widen"),
        ("struct Mine; impl Widen for Mine { fn widen(&self) {} }", "Widen Widen.widen"),
        ("let parse = |clamp| clamp; parse(1); clamp(2); \"a\".split(' ');", ""),
        ("macro_rules! check { ($a:expr) => { span_set::shape::LIMIT == $a } }", "LIMIT"),
        (
            "#[cfg(feature = \"std\")] let a = LIMIT; #[cfg(feature = \"serde\")] let b = parse; other().width();",
            "LIMIT Span.width? parse?",
        ),
    ];
    for (body, expected) in cases {
        let test = format!("use span_set::*;\n#[test]\nfn it() {{ {body} }}");
        assert_eq!(names(SPANS, &[("tests/it.rs", &test)]), expected, "{body}");
    }
}

#[test]
fn helper_modules_and_tests_inside_the_crate_are_followed() {
    let tests = [
        ("tests/it.rs", "mod common;\nuse common::made;\nfn f() { made().width(); }"),
        ("tests/common/mod.rs", "pub fn made() -> span_set::Span { todo!() }"),
        ("tests/ui/broken.rs", "fn ("),
        ("src/tests.rs", "use super::*;\nfn f() { clamp(1); }"),
    ];
    assert_eq!(names(SPANS, &tests), "Span Span.width clamp");
    let gaps = compare(SPANS, &[("tests/it.rs", "\nfn f() { let }")], "").profile.gaps;
    assert!(gaps[0].starts_with("tests/it.rs doesn't parse at line 2"), "{gaps:?}");
}

#[test]
fn the_crate_and_each_module_on_the_way_must_be_named() {
    let tests = [("tests/it.rs", "use span_set::shape::{self, LIMIT};")];
    assert_eq!(problems(&compare(SPANS, &tests, "`span-set` has `shape::LIMIT`")), []);
    for instruction in ["`span_set` has `LIMIT`", "It has `shape::LIMIT`"] {
        assert_eq!(problems(&compare(SPANS, &tests, instruction)), [Problem::NameMissing], "{instruction}");
    }
}

#[test]
fn a_stated_signature_must_take_as_many_arguments_as_tests_pass() {
    let test =
        "use span_set::{Span, parse};\nfn f() { parse(\"\", true); let s = Span::new(1, \"\"); Span::split(&s, 1); }";
    let cases = [
        (
            "```rust\nimpl Span {\n    pub fn new<'a, T: Into<u8>>(a: T, b: &'a str) -> Self;\n    fn split(&self, at: u8);\n}\n```",
            false,
        ),
        ("`parse(text, strict)`, `Span::new(..)` and `fn split(&self, ...)`", false),
        ("```rust\nimpl<T> Rope<T> {\n    pub fn split(&self);\n}\n```", false),
        ("```rust\npub fn parse(text: &str) -> Result<Span>\n```", true),
        ("`Span::new(start)`", true),
        ("```rust\nimpl Span {\n    pub fn split(&self, at: u8, by: &'static str) -> Vec<Span>;\n}\n```", true),
    ];
    for (stated, mismatches) in cases {
        let found =
            problems(&compare(SPANS, &[("tests/it.rs", test)], &format!("span_set Span parse new split\n\n{stated}")));
        assert_eq!(found.contains(&Problem::SignatureMismatch), mismatches, "{stated}");
    }
}

#[test]
fn the_stub_compiles_and_has_no_behaviour() {
    let source = r#"#![doc = include_str!("../README.md")]
        #![deny(warnings)]
        const fn size() -> usize { 2 }
        pub const SIZE: usize = size();
        pub const fn double(n: u8) -> u8 { n * 2 }
        pub fn name<F: Fn(u8) -> u8>(_: F) -> &'static str { #![allow(unused)] "é" }
        pub fn digits() -> impl Iterator<Item = u8> { 0..9 }
        macro_rules! constant { (fn $name:ident() { $value:expr }) => { pub fn $name() -> Vec<u8> { $value } } }
        constant!(fn one() { vec![1] });
        #[macro_export] macro_rules! three { () => {{ 3 }} }
        #[cfg(test)] mod tests { #[test] fn own() {} }"#;
    let test = r#"#[test] fn stubbed() {
        let panics = |run: fn()| std::panic::catch_unwind(run).is_err();
        assert_eq!((SIZE, name(|n| n), one()), (2, "", vec![]));
        assert!(panics(|| _ = double(1)) && panics(|| _ = digits()) && panics(|| _ = three!()));
    }"#;
    let solution =
        [("Cargo.toml", "[package]\nname = \"a\""), ("README.md", "A"), ("LICENSE", ""), ("src/lib.rs", source)];
    let stub = stub(&files(&solution), &files(&[("tests/it.rs", test)]));
    assert_eq!(Vec::from_iter(stub.keys()), ["Cargo.toml", "README.md", "src/lib.rs"]);

    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("stub-{}", std::process::id()));
    std::fs::create_dir_all(folder.join("src")).unwrap();
    std::fs::write(folder.join("README.md"), "A").unwrap();
    std::fs::write(folder.join("src/lib.rs"), [&stub["src/lib.rs"], test.as_bytes()].concat()).unwrap();
    let mut build = std::process::Command::new("rustc");
    let built =
        build.args(["--edition=2021", "--test", "src/lib.rs", "-o", "tests"]).current_dir(&folder).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let run = std::process::Command::new(folder.join("tests")).output().unwrap();
    std::fs::remove_dir_all(folder).unwrap();
    let printed = String::from_utf8_lossy(&run.stdout);
    assert!(printed.contains("ok. 1 passed; 0 failed"), "{printed}");
}
