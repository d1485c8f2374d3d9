//! The check: which findings fail it, and how they map to the catalog.
#![allow(clippy::unwrap_used)]

use programgen_lint::{LINTS, RULES, assertion_lint};
use programgen_sdk::policy::LintThreshold;
use programgen_sdk::testing::MemoryTree;
use programgen_sdk::{Kind, Report, Severity, Status, Subject};
use serde_json::json;

const TESTS: &str = "def test_strong(n): assert run(n).stdout == 'a'
def test_weak(): assert run().returncode == 0
def test_negative(): assert 'a' not in run().stdout
def test_empty(n): pass
def test_helped():
    vacuous()
def vacuous(): assert True
";

/// A subject with `strong` sound tests and the named other tests.
fn subject(strong: usize, others: &[&str], ignored: &[&str], files: &[(&str, &str)]) -> Subject {
    let id = |name: &str| if name.contains('.') { name.to_owned() } else { format!("tests.test_x.{name}") };
    let tests: Vec<_> =
        (0..strong).map(|n| id(&format!("test_strong[{n}]"))).chain(others.iter().map(|name| id(name))).collect();
    let ignored: Vec<_> = ignored.iter().map(|name| json!({"name": id(name)})).collect();
    let catalog = json!({"branches": {"main": {"tests": tests, "ignored_tests": ignored}}});
    let archive = MemoryTree::new().file("eval/tests/test_x.py", TESTS);
    let archive = files.iter().fold(archive, |tree, (path, text)| tree.file(path, *text));
    let task = MemoryTree::new().file("tests/tests.json", catalog.to_string());
    Subject::new(Kind::Programbench, task.archive("tests/branches/main.tar.gz", archive))
}

fn errors(report: &Report) -> Vec<&str> {
    report.findings.iter().filter(|finding| finding.fails()).map(|finding| finding.rule.as_str()).collect()
}

#[test]
fn a_vacuous_test_fails_only_while_it_is_active() {
    let report =
        Report::of(assertion_lint, &subject(200, &["test_empty[x]@g", "test_empty[y]"], &["test_empty[y]"], &[]));
    assert_eq!(errors(&report), ["pass_body"]);
    let finding = &report.findings[0];
    assert_eq!((finding.path.as_str(), finding.line), ("tests/branches/main.tar.gz!/eval/tests/test_x.py", Some(4)));
    assert_eq!(finding.test, "main/tests.test_x.test_empty[x]@g");

    let report = Report::of(assertion_lint, &subject(200, &["test_empty"], &["test_empty"], &[]));
    assert_eq!((report.status(), &report.metrics["linted"]), (Status::Passed, &json!(200)));
}

#[test]
fn a_finding_in_a_helper_names_the_call_and_the_assertion() {
    let report = Report::of(assertion_lint, &subject(200, &["test_helped"], &[], &[]));
    assert_eq!(report.findings[0].line, Some(6));
    assert!(report.findings[0].message.ends_with("(the assertion is at eval/tests/test_x.py:7)"));
}

#[test]
fn enough_tests_must_be_free_of_high_findings() {
    let report = |strong| Report::of(assertion_lint, &subject(strong, &["test_weak", "test_negative"], &[], &[]));
    assert_eq!((report(199).status(), &report(199).metrics["free_of_high"]), (Status::Passed, &json!(200)));
    assert_eq!(errors(&report(198)), ["too_few_strong_tests"]);
}

#[test]
fn the_policy_sets_the_mildest_error() {
    for (threshold, expected) in [
        (LintThreshold::Vacuous, &[][..]),
        (LintThreshold::High, &["sole_returncode"]),
        (LintThreshold::Medium, &["sole_returncode", "only_negative_assertions"]),
    ] {
        let mut subject = subject(200, &["test_weak", "test_negative"], &[], &[]);
        subject.policy.tests.lint_fail_on = threshold;
        assert_eq!(errors(&Report::of(assertion_lint, &subject)), expected);
    }
}

#[test]
fn a_file_that_does_not_parse_fails_if_an_active_test_needs_it() {
    for (path, severity) in [("eval/conftest.py", Severity::Error), ("eval/tests/test_unused.py", Severity::Warning)] {
        let report =
            Report::of(assertion_lint, &subject(200, &[], &[], &[(path, "\ndef f(:\n"), ("data/input.py", "(")]));
        let found: Vec<_> = report.findings.iter().filter(|finding| finding.rule == "syntax_error").collect();
        assert_eq!((found.len(), found[0].severity, found[0].line), (1, severity, Some(2)));
    }
}

#[test]
fn what_was_not_linted_is_unverified() {
    let report = Report::of(assertion_lint, &subject(200, &["test_absent"], &[], &[]));
    assert_eq!((report.status(), report.rules()[0]), (Status::Unverified, "unresolved_test"));

    let official = MemoryTree::new().file("tests.json", r#"{"branches": {"a": {"tests": ["t.test_a"]}}}"#);
    let report = Report::of(assertion_lint, &Subject::new(Kind::Programbench, official));
    assert!(report.status() == Status::Unverified && report.gaps[0].contains("--blobs"));
}

#[test]
fn a_large_suite_has_few_findings_and_whole_counts() {
    let names: Vec<_> = (0..14_000).map(|n| format!("test_empty[{n}]")).collect();
    let report =
        Report::of(assertion_lint, &subject(200, &names.iter().map(String::as_str).collect::<Vec<_>>(), &[], &[]));
    assert_eq!(report.metrics["rules"], json!({"pass_body": 14_000, "catches": 14_200}));
    assert_eq!(report.findings.len(), 105);
    assert!(report.findings[100].fails() && report.findings[100].message.contains("13900 more"));
}

/// Each page shows code that breaks its rule, then code that doesn't.
#[test]
fn the_pages_examples_are_true() {
    for id in LINTS.iter().map(|lint| lint.rule.id()) {
        let page = RULES.page(id).unwrap().text.replace("\n ", "\n");
        let blocks = page.split("```python\n").skip(1);
        let fires = blocks.map(|block| {
            let code = block.split("```").next().unwrap();
            let body = code.split_once("():\n    ").map_or(code, |(_, body)| body).replace('\n', "\n    ");
            let source = format!("def test_a(result, lines, golden):\n    {body}");
            let subject = subject(0, &["test_page.test_a"], &[], &[("test_page.py", &source)]);
            Report::of(assertion_lint, &subject).rules().contains(&id)
        });
        assert_eq!(fires.collect::<Vec<_>>(), [true, false], "{id}");
    }
}
