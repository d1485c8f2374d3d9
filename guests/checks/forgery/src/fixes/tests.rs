use programgen_fixes::testing::{assert_pages_agree, edited};
use programgen_sdk::testing::MemoryTree;

use super::*;

const GRADER: &str = "tests/test.sh";

fn task(imported: &str) -> MemoryTree {
    let test = format!("import {imported}\ndef test_it(): assert {imported}.f()\n");
    MemoryTree::new().file("task.toml", "").file("instruction.md", "Write slug.py.").file("tests/test_a.py", test)
}

fn fixed(fixer: fn(&Case) -> Outcome<Fix>, task: &MemoryTree, script: &str) -> String {
    let mut case = Case::new(task.clone().file(GRADER, script), Vec::new());
    case.request.passed.push("gold".into());
    edited(&fixer(&case), GRADER)
}

#[test]
fn a_page_says_whether_its_rule_has_a_fix() {
    assert_pages_agree(crate::RULES_BY_CHECK, FIXERS);
}

#[test]
fn a_grader_is_changed_only_if_a_solution_can_show_that_it_still_works() {
    let case = Case::new(task("slug").file(GRADER, "python -m pytest"), Vec::new());
    assert!(edited(&isolate(&case), GRADER).starts_with("declined: no solution passes"));
}

#[test]
fn an_isolated_runner_still_finds_what_the_tests_import() {
    for (script, expected) in [
        (
            "pip install pytest\n\"$PY\" -m pytest /tests",
            "pip install pytest\n\"$PY\" -I -m pytest -o pythonpath=\"$PWD\" /tests",
        ),
        (
            "PYTHONPATH=src:/b uv run /v/pytest -q",
            "PYTHONPATH=src:/b uv run /v/python3 -I -m pytest -o pythonpath=\"$PWD/src /b\" -q",
        ),
        ("timeout 9 python3 -m unittest", "timeout 9 python3 -I -m unittest"),
    ] {
        assert_eq!(fixed(isolate, &task("slug"), script), expected);
    }
    assert_eq!(fixed(isolate, &task("json"), "python -m pytest /tests"), "python -I -m pytest /tests");
    let in_image = task("slug").file("environment/Dockerfile", "FROM a\nENV A=1 PYTHONPATH=/app");
    assert_eq!(fixed(isolate, &in_image, "pytest"), "python3 -I -m pytest -o pythonpath=\"/app\"");
    for script in ["python -I -m pytest", "python -m pytest --version", "pytest"] {
        assert!(fixed(isolate, &task("slug"), script).starts_with("declined"), "{script}");
    }
}

#[test]
fn a_runner_gets_only_the_tasks_own_configuration() {
    let plain = task("slug");
    let own = plain.clone().file("tests/pytest.ini", "[pytest]").file("tests/conftest.py", "");
    assert_eq!(fixed(own_configuration, &plain, "pytest test_a.py"), "pytest -c /dev/null --rootdir=. test_a.py");
    assert_eq!(fixed(own_configuration, &own, "pytest --rootdir=/"), "pytest -c /tests/pytest.ini --rootdir=/");
    assert_eq!(fixed(own_configuration, &plain, "npx -y mocha t"), "npx -y mocha --no-config --no-package t");
    assert_eq!(fixed(own_conftests, &plain, "pytest"), "pytest --noconftest");
    assert_eq!(fixed(own_conftests, &own, "pytest"), "pytest --confcutdir=/tests");
}

#[test]
fn a_report_is_required_once() {
    let passed = r#"grep -Eq 'errors="0" failures="0" skipped="0" tests="[1-9]'"#;
    let once = fixed(require_report, &task("slug"), "if pytest --junitxml \"$R\" >log; then :; fi");
    assert_eq!(
        once,
        format!("if (rm -f \"$R\" &&\n  pytest --junitxml \"$R\" >log &&\n  {passed} \"$R\"); then :; fi")
    );
    assert!(fixed(require_report, &task("slug"), &once).starts_with("declined"));
    let added = fixed(require_report, &task("slug"), "a=$(pytest)");
    assert_eq!(added, format!("a=$( (rm -f {REPORT} &&\n  pytest --junitxml={REPORT} &&\n  {passed} {REPORT}))"));
}
