use programgen_model::language::Language;
use programgen_mutants::Code;

use crate::mutated;

fn failing(path: &str, source: &str) -> Option<String> {
    Some(Code::read(path, source, None)?.failing_at_once())
}

#[test]
fn every_language_in_the_table_is_code() {
    for extension in Language::ALL.iter().flat_map(|language| language.extensions) {
        let failing = failing(&format!("/app/a.{extension}"), "a\n").unwrap();
        assert!(failing.contains("planned failure") && failing.ends_with("\na\n"), "{extension}");
    }
}

#[test]
fn data_declarations_and_broken_files_are_not() {
    for (path, source) in
        [("a.json", "{}"), ("a", "a = 1"), ("a", "#!/bin/cat\n"), ("a.d.ts", ""), ("a.py", "def ("), ("a.js", "let (")]
    {
        assert_eq!(failing(path, source), None, "{path}");
    }
}

#[test]
fn a_failure_goes_after_what_must_come_first() {
    let raise = "raise RuntimeError(\"programgen: planned failure\")\n";
    let cases = [
        ("tool", "#!/usr/bin/env -S python3.12 -u\n# coding: utf-8\n", raise, "a = 1\n"),
        ("a.py", "'Doc.'\nfrom __future__ import annotations\n", raise, "a = 1\n"),
        ("a.py", "\u{feff}", raise, "'Doc.'\n"),
        ("tool", "#!/bin/bash -e\n", "exit 97\n", "a\n"),
        ("a.sh", "#!/bin/sh", "\nexit 97\n", ""),
        ("tool", "#!/usr/bin/env node\n", "throw new Error(\"programgen: planned failure\");\n", "a\n"),
        ("a.h", "", "#error programgen: planned failure\n", "int a;\n"),
    ];
    for (path, head, failure, rest) in cases {
        assert_eq!(failing(path, &[head, rest].concat()), Some([head, failure, rest].concat()));
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let cases = [
        ("a.py", "def f(a):\n    if a > 1:\n        return 'é'\n    return a\n"),
        ("a.ts", "function f(a) {\n  if (a > 1) return 2;\n}\n"),
        ("a.sh", "if [ $a = 1 ]; then\n  b \\\n c\nfi\n"),
        ("a.go", "func f() {\n\ta = b + 1 // c\n\td()\n}\n"),
    ];
    let dirty = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (path, source) in cases {
        let expected: Vec<_> =
            mutated(path, source, None).into_iter().map(|(fault, text)| (fault, dirty(&text))).collect();
        assert!(expected.len() > 3);
        assert_eq!(mutated(path, &dirty(source), None), expected);
    }
    let source = "\u{feff}a = 7";
    assert_eq!(&source[Code::read("a.py", source, None).unwrap().mutants(0)[0].span.clone()], "7");
}
