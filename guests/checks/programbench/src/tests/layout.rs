use programgen_sdk::Status::{Failed, Passed};

use super::*;

#[test]
fn both_forms_pass() {
    for task in [official(), harbor()] {
        assert_eq!(expect("layout", &subject(task), Passed, &[]).metrics["active"], 10);
    }
}

#[test]
fn each_fault_of_the_catalog_has_its_rule() {
    let reasons = json!([{"id": "gold_fail"}]);
    for (branch, status, rule) in [
        (json!({"tests": ["x", " "]}), Failed, "blank_id"),
        (json!({"tests": ["x", "x"]}), Passed, "repeated_id"),
        (json!({"tests": ["x"], "ignored_tests": [{"name": "y", "reasons": reasons}]}), Passed, "stray_ignore"),
        (json!({"tests": ["x", "y"], "ignored_tests": [{"name": "y"}]}), Passed, "unexplained_ignore"),
        (json!({"tests": []}), Passed, "idle_branch"),
        (json!({"tests": "x"}), Failed, "invalid_catalog"),
    ] {
        let mut catalog = catalog();
        catalog["branches"]["b"] = branch;
        expect("layout", &subject(official().file("tests.json", catalog.to_string())), status, &[rule]);
    }
    expect("layout", &subject(official().file("tests.json", r#"{"branches": {}}"#)), Failed, &["no_active_tests"]);
    expect("layout", &subject(harbor().without("tests/branches/b.tar.gz")), Failed, &["missing_archive"]);
}

#[test]
fn each_fault_of_the_descriptor_has_its_rule() {
    let with = |yaml: &str| subject(official().file("task.yaml", yaml));
    expect("layout", &with("language: c\n"), Passed, &["no_guard_hash"]);
    let shouted = format!("language: c\neval_clean_hashes:\n- {}\n", "AB".repeat(32));
    assert_eq!(expect("layout", &with(&shouted), Failed, &["malformed_guard_hash"]).findings[0].line, Some(3));
    let broken = expect("layout", &with("language: c\ncommit: a: b\n"), Failed, &["invalid_descriptor"]);
    assert_eq!(broken.findings[0].line, Some(2));
    let misnamed = subject(official().without("task.yaml").file("Task.YAML", descriptor()));
    assert!(expect("layout", &misnamed, Failed, &["missing_suite_file"]).findings[0].message.contains("Task.YAML"));
}

#[test]
fn a_byte_order_mark_is_a_fault_only_where_the_sdk_refuses_it() {
    let marked = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    expect("layout", &subject(official().file("task.yaml", marked(descriptor()))), Passed, &[]);
    let catalog = marked(catalog().to_string());
    expect("layout", &subject(harbor().file("tests/tests.json", catalog.as_str())), Passed, &[]);
    let wide: Vec<u8> = catalog.encode_utf16().flat_map(u16::to_le_bytes).collect();
    expect("layout", &subject(harbor().file("tests/tests.json", wide)), Failed, &["unreadable_encoding"]);
    expect("layout", &subject(official().file("tests.json", catalog)), Failed, &["unreadable_encoding"]);
}
