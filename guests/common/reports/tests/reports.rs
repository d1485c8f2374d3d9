//! The samples are the output of real runners on one small suite each.
#![allow(clippy::unwrap_used)]

use programgen_reports::pytest::{Listing, junit_id};
use programgen_reports::{Counts, Coverage, CoverageFormat, Lines, TestFormat, TestOutcome, TestReport};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const TEST_REPORTS: [(&str, TestFormat); 12] = [
    ("pytest.xml", TestFormat::Junit),
    ("pytest-ctrf.json", TestFormat::Ctrf),
    ("pytest-verbose.txt", TestFormat::Pytest),
    ("pytest-summary.txt", TestFormat::Pytest),
    ("pytest-quiet.txt", TestFormat::Pytest),
    ("jest.json", TestFormat::Jest),
    ("mocha.txt", TestFormat::Mocha),
    ("node.tap", TestFormat::Tap),
    ("node.xml", TestFormat::Junit),
    ("cargo.txt", TestFormat::Cargo),
    ("go.json", TestFormat::Go),
    ("go.txt", TestFormat::Go),
];

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn report(name: &str) -> TestReport {
    TestReport::parse(&sample(name)).unwrap().relative_to("/workspace")
}

fn outcomes(report: &TestReport) -> Vec<String> {
    report.outcomes().iter().map(|(id, outcome)| format!("{outcome} {id}")).collect()
}

fn collection(report: &TestReport) -> Vec<String> {
    report.collection.iter().map(|case| format!("{} {}", case.outcome, case.id)).collect()
}

#[test]
fn each_format_is_recognised_however_it_was_saved() {
    for (name, format) in TEST_REPORTS {
        let plain = TestReport::parse(&sample(name)).unwrap();
        assert_eq!(plain.format, format, "{name}");
        let saved = format!("\u{feff}{}\r\n\r\n", sample(name).replace('\n', "\r\n"));
        assert_eq!(TestReport::parse(&saved).unwrap(), plain, "{name}");
    }
}

#[test]
fn pytests_reports_agree_on_every_test_and_believe_nothing_that_a_test_prints() {
    let expected = [
        "passed test_stock.TestLevel.test_labels[p::q PASSED]",
        "passed test_stock.TestLevel.test_labels[x] - y]",
        "failed test_stock.test_boasts",
        "failed test_stock.test_fails_and_leaks",
        "skipped test_stock.test_known",
        "skipped test_stock.test_later",
        "error test_stock.test_leaks",
    ];
    let junit = report("pytest.xml");
    assert_eq!(outcomes(&junit), expected);
    assert_eq!(
        (junit.cases.len(), collection(&junit).join(", ")),
        (8, "error test_broken, skipped test_optional".into())
    );
    for name in ["pytest-ctrf.json", "pytest-verbose.txt", "pytest-summary.txt"] {
        let other = report(name);
        assert_eq!(other.counts(), junit.counts(), "{name}");
        assert!(
            other.outcomes().iter().all(|(id, outcome)| junit.outcomes().get(&junit_id(id)) == Some(outcome)),
            "{other:?}"
        );
    }
    let listing = Listing::parse(&sample("pytest-listing.txt")).unwrap();
    let mut ids = listing.junit_ids();
    ids.sort();
    assert_eq!((ids, listing.errors), (junit.outcomes().into_keys().collect(), vec!["test_broken.py".into()]));
}

#[test]
fn a_quiet_pytest_only_counts() {
    let quiet = report("pytest-quiet.txt");
    assert_eq!((quiet.cases.len(), quiet.unnamed), (0, Counts { passed: 3, failed: 2, errors: 3, skipped: 3 }));
}

#[test]
fn jest_and_mocha_keep_namesakes_apart_and_show_what_never_ran() {
    let expected = [
        "passed shelf.test.js::shelf counts",
        "failed shelf.test.js::shelf counts #2",
        "skipped shelf.test.js::shelf sorts",
    ];
    let hook = r#"error hook.spec.js::cellar "before all" hook for "opens""#;
    for (name, apart) in [("jest.json", "error broken.test.js"), ("mocha.txt", hook)] {
        assert_eq!(outcomes(&report(name)), expected);
        assert_eq!(collection(&report(name)), [apart]);
    }
}

#[test]
fn nodes_two_reports_agree_and_an_empty_file_is_no_pass() {
    let expected =
        ["passed crate > holds #1", "passed shelf > counts", "failed shelf > counts #2", "skipped shelf > sorts"];
    for name in ["node.tap", "node.xml"] {
        assert_eq!(outcomes(&report(name)), expected, "{name}");
        assert_eq!(collection(&report(name)), ["error broken.node.js", "skipped empty.node.js"]);
    }
}

#[test]
fn cargo_names_tests_by_their_binary() {
    let expected = [
        "passed shelf (tests/shelf.rs)::counts",
        "failed stock (src/lib.rs)::counts",
        "passed stock (src/lib.rs)::overflows",
        "skipped stock (src/lib.rs)::sorts",
    ];
    assert_eq!(outcomes(&report("cargo.txt")), expected);
    let crashed = TestReport::parse("running 2 tests\ntest a ... ok\ntest b ... ").unwrap();
    assert_eq!((outcomes(&crashed).join(", "), crashed.collection_errors().count()), ("passed a, error b".into(), 1));
}

#[test]
fn gos_two_reports_agree_and_a_printed_pass_does_not_hide_a_failure() {
    let expected = [
        "passed example.test/stock/cellar::TestCounts",
        "error example.test/stock/cellar::TestLeaves",
        "passed example.test/stock::ExampleLevel",
        "failed example.test/stock::TestBoasts",
        "passed example.test/stock::TestCounts",
        "skipped example.test/stock::TestSorts",
        "failed example.test/stock::TestTable",
    ];
    for name in ["go.json", "go.txt"] {
        assert_eq!(outcomes(&report(name)), expected, "{name}");
        assert_eq!(collection(&report(name)), ["error example.test/stock/broken"], "{name}");
    }
}

#[test]
fn a_ctrf_entry_for_code_that_does_not_build_is_no_test() {
    let entry = r#"{"name": "tests/a.rs", "status": "failed", "rawStatus": "build_failed"}"#;
    let report = TestReport::parse(&format!(r#"{{"results": {{"tool": {{}}, "tests": [{entry}]}}}}"#)).unwrap();
    assert_eq!((report.cases.len(), collection(&report)), (0, vec!["error tests/a.rs".to_owned()]));
}

#[test]
fn a_go_profile_counts_each_statement_once() {
    let profile = "mode: set\r\nm/a.go:3.2,5.3 2 0\r\nm/a.go:6.2,6.9 1 0\r\nmode: set\r\nm/a.go:3.2,5.3 2 1\r\n";
    assert_eq!(Coverage::parse(profile).unwrap().files, [("m/a.go".into(), Lines { covered: 2, total: 3 })].into());
    assert_eq!(Coverage::parse("mode: set\nm/a.go:3.2,5.3 2").unwrap_err().line, 2);
}

#[test]
fn tap_that_stops_short_says_so() {
    assert_eq!(collection(&TestReport::parse("1..3\nok 1 - a\n").unwrap()), ["error 1..3"]);
    assert_eq!(collection(&TestReport::parse("TAP version 14\nok 1\nBail out! no disk").unwrap()), ["error Bail out!"]);
    assert!(TestReport::parse("TAP version 14\nok 1\n").unwrap_err().message.contains("cut off"));
}

#[test]
fn errors_have_a_cause_and_a_position() {
    for (text, cause, line) in [
        ("", "empty", 1),
        ("hello", "this is no JUnit", 1),
        ("<testsuite>\n<testcase name='a'>\n</testsuite>", "malformed XML", 3),
        ("<testsuite>\n<testcase name='a'/>", "cut off", 2),
        ("<!DOCTYPE x [<!ENTITY a 'b'>]>\n<testsuite name='&a;'/>", "malformed XML", 2),
        (&"<testsuite>".repeat(200), "nested", 1),
        ("{\"results\": {\"tool\": {},\n\"tests\": [{\"name\": \"a\", \"status\": \"fine\"}]}}", "`fine`", 2),
        ("=== test session starts ===\n\na.py .", "cut off", 3),
        ("running 1 test\n.\ntest result: ok. 1 passed; 0 failed; 0 ignored", "--quiet", 3),
    ] {
        let error = TestReport::parse(text).unwrap_err();
        assert!(error.message.contains(cause) && error.line == line, "{error}");
    }
    assert_eq!(Coverage::parse("SF:a\nDA:1,x\n").unwrap_err().line, 2);
    assert!(Coverage::parse("SF:a\nDA:1,1\n").unwrap_err().message.contains("cut off"));
}

#[test]
fn coverage_is_recomputed_from_lines() {
    for (name, format, file, covered, total) in [
        ("coverage.json", CoverageFormat::CoveragePy, "stock.py", 3, 4),
        ("coverage.xml", CoverageFormat::Cobertura, "stock.py", 3, 4),
        ("coverage.lcov", CoverageFormat::Lcov, "stock.py", 3, 4),
        ("coverage-final.json", CoverageFormat::Istanbul, "stock.js", 2, 3),
        ("coverage-summary.json", CoverageFormat::Istanbul, "stock.js", 2, 3),
        ("jest.json", CoverageFormat::Istanbul, "stock.js", 2, 3),
    ] {
        let expected = Coverage { format, files: [(file.to_owned(), Lines { covered, total })].into() };
        assert_eq!(Coverage::parse(&sample(name)).unwrap().relative_to("/workspace"), expected, "{name}");
    }
}

fn passes(report: &TestReport) -> usize {
    report.cases.iter().filter(|case| case.outcome == TestOutcome::Passed).count()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn cutting_a_report_short_never_adds_a_pass(which in 0..TEST_REPORTS.len(), part in 0.0..1.0) {
        let (name, format) = TEST_REPORTS[which];
        let whole = sample(name);
        let lines: Vec<&str> = whole.split_inclusive('\n').collect();
        let cut = lines[..(lines.len() as f64 * part) as usize].concat();
        prop_assert!(TestReport::parse_as(format, &cut).map_or(0, |cut| passes(&cut)) <= passes(&report(name)));
    }

    #[test]
    fn no_damage_makes_a_reader_panic(which in 0..TEST_REPORTS.len(), part in 0.0..1.0, noise in "[é<>{}\"#=\\[\\]\n\x1b 9]{0,6}") {
        let mut text = sample(TEST_REPORTS[which].0);
        text.insert_str(text.floor_char_boundary((text.len() as f64 * part) as usize), &noise);
        TestFormat::ALL.iter().for_each(|format| drop(TestReport::parse_as(*format, &text)));
        CoverageFormat::ALL.iter().for_each(|format| drop(Coverage::parse_as(*format, &text)));
        let _ = Listing::parse(&text);
    }
}
