use programgen_test_support::Scratch;
use programgen_test_support::roxmltree::{Document, Node};

use super::{dataset, verify};

/// The element inside a task's case for a check.
fn inside<'a>(document: &'a Document, task: &str, check: &str) -> Option<Node<'a, 'a>> {
    let mut cases = document.descendants().filter(|node| node.attribute("classname") == Some(task));
    cases.find(|case| case.attribute("name") == Some(check)).unwrap().first_element_child()
}

#[test]
fn failed_unverified_and_not_asked_for_stay_apart() {
    let scratch = Scratch::new();
    let output = verify(&scratch, &dataset(&scratch), &["--format", "junit"]);
    let document = Document::parse(&output.exits(1).stdout).unwrap();
    let element = |task, check| inside(&document, task, check).map(|node| node.tag_name().name());
    assert_eq!(element("crlf-1", "layout"), None);
    assert_eq!(element("crlf-1", "gold"), Some("skipped"));
    assert_eq!(element("bare", "task-health"), Some("error"));
    let failure = inside(&document, "crlf-1", "task-health").unwrap();
    assert_eq!((failure.tag_name().name(), failure.attribute("type")), ("failure", Some("script_crlf")));
    assert!(failure.text().unwrap().starts_with("error[script_crlf] solution/solve.sh:1: "));

    let warnings = inside(&document, "warned <b>é", "task-health").unwrap();
    assert!(
        warnings.has_tag_name("system-out")
            && warnings.text().unwrap().contains("<img src=x onerror=document.title=1>]]>\\u{1b}")
    );
    let suites: Vec<_> = document.descendants().filter(|node| node.has_tag_name("testsuite")).collect();
    assert_eq!(suites.len(), 4);
    for (attribute, tag) in
        [("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")]
    {
        for suite in &suites {
            assert_eq!(
                suite.attribute(attribute).unwrap(),
                suite.descendants().filter(|node| node.has_tag_name(tag)).count().to_string()
            );
        }
    }
}
