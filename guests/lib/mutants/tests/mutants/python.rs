use programgen_mutants::Fault::*;
use programgen_mutants::{CRASH_COUNTER, CRASH_MARK};

use crate::{NONE, changes, small_changes, whole};

#[test]
fn no_behaviour_keeps_only_what_a_module_needs_to_load() {
    let source = r#""""Prices."""
import sys
try:
    import yaml
except ImportError:
    yaml = None
RATE = 2 * 3
app = Server()
rows = load()
first = rows[0]
@app.route("/")
def index():
    """The index."""
    return rows
class Cart:
    def items(self):
        yield 1
for row in rows:
    print(row)
if __name__ == "__main__":
    index()
"#;
    let expected = source
        .replace("rows = load()\nfirst = rows[0]", "pass\npass")
        .replace("return rows", "return None")
        .replace("yield 1", "return; yield")
        .replace("for row in rows:\n    print(row)\nif __name__ == \"__main__\":\n    index()", "pass\npass");
    assert_eq!(whole("a.py", source, NoBehaviour), Some(expected));
}

#[test]
fn a_file_without_behaviour_has_no_mutant_of_the_whole() {
    let source = "import os\nNAMES = ['a']\ndef later():\n    raise NotImplementedError\nclass Empty: pass\n";
    assert_eq!(whole("a.py", source, NoBehaviour), None);
    assert_eq!(whole("a.py", source, CrashPartway), None);
    assert_eq!(whole("a.py", "save(1)\n", CrashPartway), None);
}

#[test]
fn a_crash_is_counted_at_the_start_of_each_outer_function() {
    let source = "'Doc.'\nfrom __future__ import annotations\ndef a():\n\t'Doc.'\n\tdef inner(): return 1\n\treturn inner\ndef b(): return 2\n";
    let crash = whole("a.py", source, CrashPartway).unwrap();
    assert!(crash.starts_with("'Doc.'\nfrom __future__ import annotations\ndef _planned_crash():\n"), "{crash}");
    assert!(crash.contains("\t'Doc.'\n\t_planned_crash()\n\tdef inner(): return 1\n"), "{crash}");
    assert!(crash.ends_with("def b(): _planned_crash(); return 2\n"), "{crash}");
    assert!(crash.contains(CRASH_MARK) && crash.contains(CRASH_COUNTER));
}

#[test]
fn conditions_are_forced_and_negated_but_a_loop_is_only_skipped() {
    let source = "while busy():\n    if a: go()\n";
    assert_eq!(
        changes("a.py", source, ConditionChanged),
        ["if False: go()", "if True: go()", "if not (a): go()", "while False:"]
    );
}

#[test]
fn operators_are_found_between_parentheses_and_not_in_text() {
    let source = "a = (b) + (c)\nd = '<' + e\nf = g is not h and min(i) <= j\n";
    let expected = [
        "a = (b) - (c)",
        "f = g is h and min(i) <= j",
        "f = g is not h and max(i) <= j",
        "f = g is not h and min(i) < j",
        "f = g is not h and min(i) > j",
        "f = g is not h or min(i) <= j",
    ];
    assert_eq!(changes("a.py", source, OperatorChanged), expected);
}

#[test]
fn strings_change_only_where_they_are_short_and_returned_or_compared() {
    let source =
        "def f(a=True):\n    g('x', 0.5, a == 'on')\n    if a: return 'that is not allowed'\n    return 'ok'\n";
    let expected = ["def f(a=False):", "g('x', 0.5, a == 'Xon')", "g('x', 1.5, a == 'on')", "return 'Xok'"];
    assert_eq!(changes("a.py", source, ConstantChanged), expected);
}

#[test]
fn early_exits_are_dropped_and_the_last_return_is_not() {
    let source = "def f(a):\n    for b in a:\n        if b: continue\n        if c: raise E\n        if d: return b\n        a.pop()\n    return a\n";
    assert_eq!(changes("a.py", source, StatementDropped), ["if b: pass", "if c: pass", "if d: pass", "pass"]);
}

#[test]
fn harmless_code_is_left_alone() {
    let source = r#"import logging
logger = logging.getLogger(__name__)
TIMEOUT = 5 * 60
__all__ = ["f"]
def f(a: Literal[1], retries=3) -> Literal[True]:
    """1 + 1"""
    # 2 < 3
    logger.info("%d", a + 1)
    if a > 3:
        print(a - 1, file=sys.stderr)
    print(f"Loading {a + 1}")
    warnings.warn("old", stacklevel=2)
    time.sleep(0.5)
    assert a > 0
    return fetch(a, timeout=10, help="a" * 2)
def test_f():
    x = f(1) + 2
if __name__ == "__main__":
    sys.exit(0)
"#;
    assert_eq!(small_changes("a.py", source), NONE);
    assert_eq!(changes("a.py", "y = math.log(2)\n", ConstantChanged), ["y = math.log(3)"]);
    assert_eq!(changes("a.py", "print(total)\n", StatementDropped), ["pass"]);
}

#[test]
fn the_boundary_of_a_running_maximum_is_left_alone() {
    assert_eq!(changes("a.py", "if x > best:\n    best = x\n", OperatorChanged), NONE);
    assert_eq!(changes("a.py", "if x > best:\n    wins = x\n", OperatorChanged), ["if x >= best:"]);
}

#[test]
fn a_condition_that_touches_its_keyword_is_set_apart() {
    let expected = ["if False: go()", "if True: go()", "if not ((a) or b): go()"];
    assert_eq!(changes("a.py", "if(a) or b: go()\n", ConditionChanged), expected);
}
