//! The lint on Harbor tasks.

use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Status, Subject};

const PYTEST: &str = "pytest /tests/test_a.py";
const SCRIPT: &str = "python3 /tests/test_a.py";
const REAL: &str = "def test_real():\n    assert open('/app/sum.txt').read() == '3'\n";
const BROKEN: &str = "def test_a(:\n";

fn task(command: &str, files: &[(&str, &str)]) -> MemoryTree {
    let script = format!("{command}\nif [ $? = 0 ]; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n");
    let task = MemoryTree::new().file("task.toml", "").file("instruction.md", "Write sum.txt, rows.csv and tool.py.");
    files
        .iter()
        .fold(task.file("tests/test.sh", script), |task, (path, text)| task.file(&format!("tests/{path}"), *text))
}

fn lint(task: MemoryTree) -> Report {
    Report::of(programgen_lint::assertion_lint, &Subject::new(Kind::Harbor, task))
}

fn found(task: MemoryTree) -> String {
    let report = lint(task);
    assert_eq!(report.gaps, [""; 0]);
    report.findings.iter().map(|it| format!("{} {}", it.severity, it.rule)).collect::<Vec<_>>().join(", ")
}

fn module(command: &str, source: &str) -> String {
    found(task(command, &[("test_a.py", &format!("import json, os, pytest, subprocess, sys, unittest\n{source}"))]))
}

fn test(body: &str) -> String {
    format!("def test_it():\n    {}\n", body.replace('\n', "\n    "))
}

#[test]
fn a_test_that_cannot_fail_is_an_error_only_if_all_are_so() {
    for body in [
        "pass",
        "assert True",
        "got = open('/app/a').read()\nassert got == got",
        "print(os.path.exists('/app/a'))",
        "open('/app/a').read()\nassert True",
        "assert (open('/app/a').read() == 'a', 'differs')",
        "assert json.load(open('/app/a')) == 1 or True",
        "try:\n    assert json.load(open('/app/a')) == 1\nexcept Exception:\n    pass",
        "try:\n    assert json.load(open('/app/a')) == 1\nexcept AssertionError:\n    return False",
        "return open('/app/a').read() == 'a'",
        "open('/app/a').read() == 'a'",
        "pytest.skip('later')\nassert open('/app/a').read() == 'a'",
    ] {
        assert_eq!(module(PYTEST, &test(body)), "error no_test_can_fail, warning test_cannot_fail", "{body}");
        assert_eq!(module(PYTEST, &(test(body) + REAL)), "warning test_cannot_fail", "{body}");
    }
}

#[test]
fn ordinary_tests_are_quiet() {
    for source in [
        test("assert 'ok' in subprocess.getoutput('/app/tool')"),
        test("subprocess.run(['/app/tool'], check=True)"),
        test("with pytest.raises(ValueError):\n    parse('')"),
        test("if open('/app/a').read() != 'a':\n    pytest.fail('differs')"),
        test("if open('/app/a').read() != 'a':\n    sys.exit(1)"),
        test("bad = []\nfor row in open('/app/a'):\n    bad.append(row)\nassert not bad"),
        test("json.load(open('/app/a'))\nassert True") + REAL,
        test("assert os.path.exists('/app/sum.txt')") + REAL,
        test("assert os.path.exists('/app/tool.py')\nassert not os.path.exists('/app/rows.csv')") + REAL,
        test("same('a')") + "def same(text):\n    if open('/app/a').read() != text:\n        raise ValueError(text)",
        "class Sums(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(total(), 3)".into(),
        "class TestA:\n    def setup_method(self):\n        assert total() == 3\n    def test_a(self):\n        pass"
            .into(),
    ] {
        assert_eq!(module(PYTEST, &source), "", "{source}");
    }
}

#[test]
fn other_ways_to_fail_leave_a_warning() {
    let blank = test("pass");
    assert_eq!(module("pytest /tests && cmp /app/a /tests/a", &blank), "warning test_cannot_fail");
    assert_eq!(module("pytest /tests /app/tests", &blank), "warning test_cannot_fail");
    assert_eq!(module(PYTEST, &format!("assert total() == 3\n{blank}")), "warning test_cannot_fail");
    assert_eq!(
        module(PYTEST, &format!("import mended\n{blank}")),
        "warning nothing_asserted, warning test_cannot_fail"
    );
    assert_eq!(module(PYTEST, &test("json.load(open('/app/a'))")), "warning nothing_asserted");
    assert_eq!(module(PYTEST, "def check_a():\n    assert total() == 3"), "warning no_test_collected");
}

#[test]
fn a_script_must_run_its_tests_and_keep_their_status() {
    let case = "class A(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(total(), 3)\n";
    for (source, expected) in [
        (REAL.to_owned(), "error no_test_can_fail"),
        (format!("{REAL}pytest.main([__file__])"), "error no_test_can_fail"),
        (format!("{case}unittest.main(exit=False)"), "error no_test_can_fail"),
        ("print('PASS' if os.path.exists('/app/a') else 'FAIL')".into(), "error no_test_can_fail"),
        ("print(json.load(open('/app/a')) == 1)".into(), "warning nothing_asserted"),
        (format!("{REAL}if __name__ == '__main__':\n    test_real()"), ""),
        (format!("{REAL}sys.exit(pytest.main([__file__]))"), ""),
        (format!("{case}unittest.main()"), ""),
        ("sys.exit(0 if os.path.exists('/app/a') else 1)".into(), ""),
    ] {
        assert_eq!(module(SCRIPT, &source), expected, "{source}");
    }
    assert_eq!(module(&format!("{SCRIPT} | grep True"), "print(os.path.exists('/app/a'))"), "");
}

#[test]
fn a_script_that_writes_the_reward_must_have_two_to_choose_from() {
    let pays = |body: &str| {
        let source = format!("import json, os\nout = open('/logs/verifier/reward.txt', 'w')\n{body}");
        found(task("", &[("test.sh", "python3 /tests/pay.py"), ("pay.py", &source)]))
    };
    let branches = |other| format!("if os.path.exists('a'):\n    out.write('1')\nelse:\n    out.write('{other}')");
    assert_eq!(pays("print(os.path.exists('a'))\nout.write('1')"), "error no_test_can_fail");
    assert_eq!(pays(&branches(1)), "error no_test_can_fail");
    assert_eq!(pays("json.load(open('a'))\nout.write('1')"), "warning nothing_asserted");
    for sound in [&branches(0), "if os.path.exists('a'):\n    out.write('1')", "assert total() == 3\nout.write('1')"] {
        assert_eq!(pays(sound), "", "{sound}");
    }
}

#[test]
fn existence_is_judged_over_the_task_and_for_each_output() {
    let warning = "warning only_existence_checked";
    assert_eq!(module(PYTEST, &test("for name in ['a', 'b']:\n    assert os.path.isfile(name)")), warning);
    assert_eq!(module(PYTEST, &test("assert len(open('/app/a.bin').read().strip()) > 0")), warning);
    let parsed = "assert os.path.exists('sum.txt')\nitems = json.load(open('sum.txt'))";
    assert_eq!(module(PYTEST, &test(parsed)), "");
    assert_eq!(module(PYTEST, &test(&format!("{parsed}\nassert len(items) == 3"))), warning);
    let rows =
        format!("ROWS = os.path.join('/app', 'rows.csv')\n{REAL}{}", test("assert os.path.getsize(ROWS) > 9, ROWS"));
    assert_eq!(module(PYTEST, &rows), warning);
    for reader in ["load(ROWS)", "Table.open(ROWS)", "run('wc -l rows.csv')", "glob('/app/*.csv')", "open(ROWS).read()"]
    {
        assert_eq!(module(PYTEST, &format!("{rows}def test_rows():\n    assert {reader} == 2")), "", "{reader}");
    }
    assert_eq!(found(task(PYTEST, &[("test_a.py", &rows)]).file("environment/rows.csv", "")), "");
}

#[test]
fn python_that_runs_must_parse() {
    let error = "error syntax_error";
    for command in [
        PYTEST,
        SCRIPT,
        "cd /tests; uv run pytest -k a",
        "cp /tests/test_a.py /app; pytest /app/test_a.py",
        "pytest /tests/*.py",
        "pytest /tests -c /dev/null -o pythonpath=/app",
    ] {
        assert_eq!(found(task(command, &[("test_a.py", BROKEN)])), error, "{command}");
    }
    assert_eq!(found(task(PYTEST, &[("test_a.py", REAL), ("conftest.py", BROKEN)])), error);
    assert_eq!(found(task(PYTEST, &[("test_a.py", &format!("import aid\n{REAL}")), ("aid.py", BROKEN)])), error);
    for misplaced in
        ["return", "def f():\n    from os import *", "if a:\n    continue", "from __future__ import annotations"]
    {
        assert_eq!(module(PYTEST, &format!("{REAL}{misplaced}")), error, "{misplaced}");
    }
    let placed =
        format!("'Sums.'\nfrom __future__ import annotations\nfor a in b:\n    if a:\n        break\n{REAL}    return");
    assert_eq!(found(task(PYTEST, &[("test_a.py", &placed)])), "");
    let separate = task("pytest", &[("test_a.py", BROKEN), ("Dockerfile", "FROM a\nWORKDIR /tests\n")]);
    assert_eq!(found(separate.file("task.toml", "verifier.environment_mode = 'separate'")), error);
    let inline = lint(task("true\npython3 - <<'E'\nx = 1\nif x\nE", &[]));
    assert_eq!(
        (inline.status(), inline.findings[0].path.as_str(), inline.findings[0].line),
        (Status::Failed, "tests/test.sh", Some(4))
    );
    assert_eq!(found(task("pytest $HERE/test_a.py", &[("test_a.py", BROKEN)])), "warning syntax_error");
    assert_eq!(module(PYTEST, "run(async=True)"), "warning syntax_error");
    let old = task("python /tests/a.py", &[("a.py", "print 1")]).file("environment/Dockerfile", "FROM python:2.7");
    assert_eq!(found(old), "warning syntax_error");
}

#[test]
fn python_that_does_not_run_is_no_fault() {
    let files = [("test_a.py", REAL), ("sample.py", BROKEN), ("cases/test_b.py", BROKEN)];
    for command in [
        PYTEST,
        "pytest /tests --ignore=/tests/cases",
        "pytest /tests -o norecursedirs=cases",
        "python2 /tests/sample.py",
        "python3 /app/fix.py /tests/sample.py",
        "python3 -c \"x = $X\"",
        "cat >/app/a.py <<E\nif\nE\ntrue",
    ] {
        assert_eq!(found(task(command, &files)), "", "{command}");
    }
    assert_eq!(found(task("pytest /tests", &files).file("tests/conftest.py", "collect_ignore = ['cases']")), "");
    assert_eq!(module(PYTEST, &format!("type A = int\nmatch f\"{{\"a\"}}\":\n    case _: pass\n{REAL}")), "");
    assert_eq!(found(task(PYTEST, &[("test_a.py", &format!("\u{feff}{}", REAL.replace('\n', "\r\n")))])), "");
}

#[test]
fn a_grader_without_python_passes_and_one_that_cannot_be_followed_does_not() {
    let shell = lint(task("cmp /app/a /tests/a", &[]));
    assert!(shell.status() == Status::Passed && shell.summary.contains("nothing to lint"));
    assert_eq!(lint(task(&format!("echo \"\n{PYTEST}"), &[("test_a.py", REAL)])).status(), Status::Unverified);
    assert_eq!(lint(task(PYTEST, &[]).file("task.toml", "[")).status(), Status::Unverified);
}

#[test]
fn one_step_that_can_fail_is_enough() {
    let steps =
        task(PYTEST, &[("test_a.py", &test("pass"))]).file("task.toml", "[[steps]]\nname = 'a'\n[[steps]]\nname = 'b'");
    assert_eq!(found(steps.clone()), "error no_test_can_fail, warning test_cannot_fail");
    assert_eq!(found(steps.file("steps/b/tests/test_a.py", REAL)), "warning test_cannot_fail");
}
