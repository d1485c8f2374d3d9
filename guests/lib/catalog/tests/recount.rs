#![allow(clippy::unwrap_used)]

use programgen_catalog::{BranchRecount, Catalog, Descriptor, Fraction, Miscount, Recount, TestOutcome};
use programgen_sdk::Tree;
use programgen_sdk::testing::MemoryTree;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn catalog(tests: &[&str], ignored: &[&str]) -> Catalog {
    let ignored: Vec<_> = ignored.iter().map(|name| json!({"name": name})).collect();
    Catalog::parse(&json!({"branches": {"b": {"tests": tests, "ignored_tests": ignored}}}).to_string()).unwrap()
}

/// Each case is an ID and the name of its child element, if any.
fn xml(cases: &[(&str, &str)]) -> String {
    let case = |(id, child): &(&str, &str)| {
        let (class, name) = id.rsplit_once('.').unwrap();
        let child = if child.is_empty() { String::new() } else { format!("<{child}/>") };
        format!(r#"<testcase classname="{class}" name="{name}">{child}</testcase>"#)
    };
    format!("<testsuites><testsuite>{}</testsuite></testsuites>", cases.iter().map(case).collect::<String>())
}

fn fraction(passed: usize, total: usize) -> Fraction {
    Fraction { passed, total }
}

#[test]
fn each_way_of_miscounting_is_named() {
    let catalog = catalog(&["m.a", "m.b", "m.retried", "m.missing", "eval.m.moved", "m.skip", "m.off"], &["m.off"]);
    let report = xml(&[
        ("m.a", ""),
        ("m.b", ""),
        ("m.retried", ""),
        ("m.retried", ""),
        ("m.retried", ""),
        ("m.retried", "failure"),
        ("m.moved", ""),
        ("m.skip", "skipped"),
        ("m.off", ""),
        ("m.extra", ""),
    ]);
    let recount = BranchRecount::of_report(&catalog.branches[0], "r.xml", &report);
    let tally = recount.tally;
    assert_eq!(recount.unknown, ["m.extra"]);
    assert_eq!((tally.strict(), tally.explain(0.5)), (fraction(3, 6), Some(vec![])));
    for (cause, score) in [
        (Miscount::MissingDropped, fraction(3, 5)),
        (Miscount::RetriesCounted, fraction(6, 9)),
        (Miscount::UncataloguedCounted, fraction(5, 8)),
        (Miscount::PrefixMismatch, fraction(2, 6)),
        (Miscount::IgnoredCounted, fraction(4, 7)),
    ] {
        assert_eq!(tally.counted_with(&[cause]), score);
        assert_eq!(tally.explain((score.value() * 1e4).round() / 1e4), Some(vec![cause]));
    }
    assert_eq!(tally.counted_with(&Miscount::SDK), fraction(7, 11));
    assert_eq!(tally.explain(0.123), None);
}

#[test]
fn rounding_never_hides_a_test() {
    assert!(!fraction(99_999, 100_000).matches(1.0));
    assert!(fraction(1, 3).matches(0.3333) && !fraction(1, 3).matches(0.33));
}

#[test]
fn an_unreadable_report_leaves_its_tests_not_run_with_the_cause() {
    let catalog = catalog(&["m.a"], &[]);
    for (report, cause) in [(" \n", "is empty"), ("<testsuite>\n<testcase", "line 2"), ("<html/>", "<html>")] {
        let recount = BranchRecount::of_report(&catalog.branches[0], "r.xml", report);
        assert_eq!(recount.outcomes, [TestOutcome::NotRun]);
        assert!(recount.unreadable.as_ref().unwrap().contains(cause), "{:?}", recount.unreadable);
    }
}

#[test]
fn reports_are_found_wherever_a_path_names_their_branch() {
    let names = ["cli", "cli-help", "io", "net", "results"];
    let branches: serde_json::Map<_, _> =
        names.iter().map(|name| ((*name).into(), json!({"tests": ["m.a"]}))).collect();
    let catalog = Catalog::parse(&json!({"branches": branches}).to_string()).unwrap();
    let paths = ["", "v/cli-help.xml", "v/branches/io/results.xml", "v/out/junit-net.xml", ""];
    let tree = paths.iter().filter(|path| !path.is_empty()).fold(MemoryTree::new(), |tree, path| tree.file(path, ""));
    let recount = Recount::of_folder(&catalog, &Tree::from(tree), "v").unwrap();
    assert_eq!(recount.branches.iter().map(|branch| branch.path.as_str()).collect::<Vec<_>>(), paths);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_report_changes_the_denominator_or_turns_a_failure_into_a_pass(
        cases in prop::collection::vec(("(eval\\.)?m\\.[a-f]", "(failure|error|skipped)?"), 0..20),
    ) {
        let catalog = catalog(&["m.a", "m.b", "eval.m.c", "m.d"], &["m.d"]);
        let cases: Vec<_> = cases.iter().map(|(id, child)| (id.as_str(), child.as_str())).collect();
        let recount = BranchRecount::of_report(&catalog.branches[0], "r.xml", &xml(&cases));
        let passed: Vec<_> = recount.tests().filter(|(_, outcome)| outcome.passed()).map(|(test, _)| test.name).collect();
        prop_assert_eq!(recount.tally.strict(), fraction(passed.len(), 3));
        prop_assert!(cases.iter().all(|(id, child)| child.is_empty() || !passed.contains(id)));
    }

    #[test]
    fn damaged_files_never_panic(cut in 0usize..90, junk in "\\PC{0,6}") {
        let damage = |text: &str| format!("{}{junk}{}", &text[..cut.min(text.len())], &text[cut.min(text.len())..]);
        let text = damage(r#"{"branches": {"b": {"tests": ["m.a", "m.b"], "ignored_tests": [{"name": "m.a"}]}}}"#);
        if let Ok(catalog) = Catalog::parse(&text) {
            prop_assert_eq!(catalog.active().count(), catalog.active_count());
        }
        if let Err(error) = Descriptor::parse(&damage("commit: abc\neval_clean_hashes:\n- aa\n- bb\n")) {
            prop_assert!(!error.message.is_empty());
        }
    }
}
