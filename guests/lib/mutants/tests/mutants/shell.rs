use programgen_mutants::Fault::*;

use crate::{NONE, changes, small_changes, whole};

#[test]
fn no_behaviour_ends_a_script_but_not_a_shell_that_sources_it() {
    let mutant = whole("a.sh", "#!/bin/sh\nsort in >out\n", NoBehaviour);
    assert_eq!(mutant.unwrap(), "#!/bin/sh\nreturn 0 2>/dev/null || exit 0\nsort in >out\n");
    assert_eq!(whole("a.sh", "#!/bin/sh\n# Later.\n", NoBehaviour), None);
}

#[test]
fn each_small_fault_is_made() {
    let source = "if [ \"$n\" -gt 3 ]; then\n  sort in |\n    uniq >out\nfi\nn=$((n * 2))\n";
    let expected = [
        "if ! { [ \"$n\" -gt 3 ]; }; then",
        "if false; then",
        "if true; then",
        ":",
        ":",
        "if [ \"$n\" -ge 3 ]; then",
        "n=$((n / 2))",
        "if [ \"$n\" -gt 4 ]; then",
        "n=$((n * 3))",
    ];
    assert_eq!(small_changes("a.sh", source), expected);
}

#[test]
fn functions_are_stubbed() {
    let source = "a() {\n  { b; }\n}\nfunction b {\n  c\n}\nusage() { cat help; }\n";
    assert_eq!(changes("a.sh", source, BodyStubbed), ["a() { return 0;", "function b { return 0;"]);
}

#[test]
fn here_documents_patterns_and_redirections_of_loops_are_no_commands() {
    let source =
        "cat >a <<'END'\nif [ 1 -eq 1 ]; then b; fi\nEND\ncase $a in\n  b|c) d ;;\nesac\nfor e in f; do :; done <g\n";
    assert_eq!(small_changes("a.sh", source), ["b|c) : ;;", "true || cat >a <<'END'"]);
}

#[test]
fn harmless_code_is_left_alone() {
    let source =
        "set -e\nTIMEOUT=5\nsleep 1\necho \"Starting up\"\nif [ $a -eq 1 ]; then echo bad >&2; fi\n# a=1\nexit 0\n";
    assert_eq!(small_changes("a.sh", source), NONE);
}
