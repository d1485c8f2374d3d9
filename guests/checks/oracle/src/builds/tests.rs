use programgen_sdk::Status;

use super::*;

fn original(name: &str, symbols: usize) -> Original {
    let symbols = vec![String::new(); symbols];
    let digest = "sha256:aa".into();
    Original {
        name: name.into(),
        is_library: name.starts_with("lib"),
        digest,
        stride: 1,
        symbols,
        ..Original::default()
    }
}

fn row(path: &str, original: &str, symbols: usize, texts: usize, texts_sought: usize) -> Row {
    let is_named = path.contains("jq");
    let (path, original) = (path.into(), original.into());
    Row { path, original, is_named, is_copy: false, symbols, texts, texts_sought, texts_in_file: 1000 }
}

fn judged(original: Original, row: Row, reader: Reader) -> (Status, Vec<String>) {
    let mut report = Report::default();
    let sought = Sought { names: BTreeSet::new(), under_any_name: true, originals: vec![original] };
    sought.judge(&[row.clone(), row], reader, &mut BTreeSet::new(), &mut report);
    programgen_sdk::testing::assert_rules_listed(crate::RULES_BY_CHECK, "oracle-access", &report);
    (report.status(), report.findings.into_iter().map(|finding| finding.rule).collect())
}

#[test]
fn a_build_is_known_by_two_of_its_name_its_texts_and_its_symbols() {
    for (path, symbols, texts, is_build) in [
        ("/usr/lib/libjq.so.2", 30, 5, true),
        ("/usr/lib/libjq.a", 40, 200, true),
        ("/opt/data.bin", 35, 150, true),
        ("/site-packages/jq.cpython-311.so", 0, 150, true),
        ("/usr/lib/libjq.so.7", 2, 0, false),
        ("/usr/bin/client", 40, 0, false),
        ("/usr/lib/libbundled.so", 0, 150, false),
    ] {
        let found = judged(original("libjq.so.1", 40), row(path, "libjq.so.1", symbols, texts, 200), Reader::Agent);
        let expected =
            if is_build { (Status::Failed, vec!["other_build_readable".into()]) } else { (Status::Passed, vec![]) };
        assert_eq!(found, expected, "{path}");
    }
}

#[test]
fn a_library_without_texts_is_known_by_its_symbols_or_its_digest() {
    let status = |symbols, row| judged(original("libjq.so.1", symbols), row, Reader::Submission).0;
    assert_eq!(status(3, row("/opt/x", "libjq.so.1", 3, 0, 0)), Status::Failed);
    assert_eq!(status(1, row("/opt/x", "libjq.so.1", 1, 0, 0)), Status::Passed);
    assert_eq!(status(0, Row { is_copy: true, ..row("/opt/x", "libjq.so.1", 0, 0, 0) }), Status::Failed);
}

#[test]
fn a_library_that_the_task_does_not_carry_is_known_by_its_name() {
    let status = |path| {
        let uncarried = Original { digest: String::new(), ..original("libjq.so.1", 0) };
        judged(uncarried, row(path, "libjq.so.1", 0, 0, 0), Reader::Agent).0
    };
    assert_eq!([status("/usr/lib/libjq.so.1.0.4"), status("/usr/lib/libjquery.so")], [Status::Failed, Status::Passed]);
}

#[test]
fn a_static_reference_has_its_library_inside() {
    let part = Row { texts_in_file: 220, ..row("/usr/lib/libjq.so.1", "jq", 0, 200, 900) };
    assert_eq!(judged(original("jq", 0), part, Reader::Agent).0, Status::Failed);
}

#[test]
fn an_unlike_command_of_the_same_name_is_a_warning_where_it_can_be_used() {
    let found = |reader| judged(original("jq-1.6", 0), row("/usr/bin/jq", "jq-1.6", 0, 1, 90), reader);
    assert_eq!(found(Reader::Agent), (Status::Passed, vec!["namesake_in_image".into()]));
    assert_eq!(found(Reader::Query), (Status::Passed, vec![]));
}

#[test]
fn a_search_that_gave_no_answer_is_not_taken_for_an_empty_one() {
    assert!(rows("noise\nprogramgen-builds:[]\n", Reader::Agent).is_ok_and(|rows| rows.is_empty()));
    for output in ["", "sh: python3: not found", "programgen-builds:[{\"path\": "] {
        assert!(rows(output, Reader::Agent).is_err());
    }
}
