//! JUnit XML.

use super::node;
use crate::xml::{self, Element};
use crate::{Case, ParseError, TestFormat, TestOutcome, TestReport};

const COLLECTION_FAILURE: &str = "collection failure";

pub fn parse(text: &str) -> Result<TestReport, ParseError> {
    // pytest gives the cause of a collection error only in the element's text.
    let root = if text.contains(COLLECTION_FAILURE) { xml::read_with_text(text)? } else { xml::read(text)? };
    if !matches!(root.name.as_str(), "testsuites" | "testsuite") {
        let message = format!("a JUnit report starts with <testsuites> or <testsuite>, not <{}>", root.name);
        return Err(ParseError::at_offset(text, root.offset, message));
    }
    let mut report = TestReport::new(TestFormat::Junit);
    // node:test gives every case the class name `test`, and signs off with these comments.
    if text.contains("<!-- cancelled ") && text.contains("<!-- duration_ms ") {
        node::flatten(root.children.iter().filter_map(node_test).collect(), &mut report);
        return Ok(report.numbered());
    }
    read_suite(&root, &mut report);
    Ok(report)
}

fn read_suite(suite: &Element, report: &mut TestReport) {
    for element in &suite.children {
        match (element.name.as_str(), element.attribute("name")) {
            ("testsuite" | "testsuites", _) => read_suite(element, report),
            // An interrupted pytest leaves a case with no name.
            ("testcase", Some(name)) => {
                let case = match element.attribute("classname").unwrap_or_default() {
                    "" => case(element, name),
                    class => case(element, &format!("{class}.{name}")),
                };
                let from_collection = matches!(case.message.as_str(), COLLECTION_FAILURE | "collection skipped")
                    || (case.id == "pytest.internal" && case.outcome == TestOutcome::Error);
                match element.named("error").find_map(|error| last_exception(&error.text)) {
                    _ if !from_collection => report.cases.push(case),
                    Some(cause) => report.collection.push(Case::new(case.id, case.outcome, cause)),
                    None => report.collection.push(case),
                }
            }
            _ => {}
        }
    }
}

/// The line of a traceback that names its last exception. pytest starts an exception's lines with `E`.
fn last_exception(traceback: &str) -> Option<&str> {
    let marked = traceback.lines().filter_map(|line| line.strip_prefix("E   "));
    let names_one = |line: &&str| line.split(':').next().is_some_and(|name| name.ends_with("Error"));
    marked.clone().rfind(names_one).or(marked.clone().next()).or(traceback.lines().find(|line| !line.trim().is_empty()))
}

fn case(element: &Element, id: &str) -> Case {
    let child = |name| element.named(name).next();
    let todo = child("skipped").filter(|skip| skip.attribute("type") == Some("todo"));
    let reasons = [
        (todo, TestOutcome::Skipped),
        (child("failure"), TestOutcome::Failed),
        (child("error"), TestOutcome::Error),
        (child("skipped"), TestOutcome::Skipped),
    ];
    match reasons.into_iter().find_map(|(reason, outcome)| Some((reason?, outcome))) {
        Some((reason, outcome)) => Case::new(id, outcome, reason.attribute("message").unwrap_or_default()),
        // GoogleTest and CTest mark a disabled test by an attribute alone.
        None if matches!(element.attribute("status"), Some("notrun" | "disabled" | "skipped")) => {
            Case::new(id, TestOutcome::Skipped, "")
        }
        None => Case::new(id, TestOutcome::Passed, ""),
    }
}

fn node_test(element: &Element) -> Option<node::Test> {
    let is_suite = element.name == "testsuite";
    (is_suite || element.name == "testcase").then(|| node::Test {
        case: case(element, element.attribute("name").unwrap_or_default()),
        children: element.children.iter().filter_map(node_test).collect(),
        is_suite,
    })
}
