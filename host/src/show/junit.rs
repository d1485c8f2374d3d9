//! JUnit XML: a suite for each task and a case for each check.
//!
//! A check that was asked for and did not run is an error, not a skip, since CI shows a skip as green.

use std::io::{self, Write};

use programgen_evidence::result::{CheckResult, TaskResult};
use programgen_model::{Finding, Status};
use quick_xml::Writer;
use quick_xml::events::BytesText;

use super::Printer;
use crate::pipeline::verify::Verified;
use crate::system::text::{indented, one_line};

#[derive(Default)]
pub struct Junit {
    has_started: bool,
}

struct Case<'a> {
    name: &'a str,
    /// `failure`, `error` or `skipped`; none for a pass.
    element: Option<&'static str>,
    message: String,
    findings: &'a [Finding],
}

impl Printer for Junit {
    fn print(&mut self, out: &mut dyn Write, verified: &Verified) -> io::Result<()> {
        self.start(out)?;
        suite(&mut Writer::new_with_indent(&mut *out, b' ', 2), &verified.result)?;
        writeln!(out)
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.start(out)?;
        writeln!(out, "</testsuites>")
    }
}

impl Junit {
    fn start(&mut self, out: &mut dyn Write) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_started, true) {
            writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"programgen\">")?;
        }
        Ok(())
    }
}

fn suite(writer: &mut Writer<impl Write>, result: &TaskResult) -> io::Result<()> {
    let mut cases: Vec<_> = result.checks.iter().map(|check| Case::of(check, result)).collect();
    if !result.errors.is_empty() {
        cases.push(Case { name: "run", element: Some("error"), message: result.errors.join("; "), findings: &[] });
    }
    let total = |element| cases.iter().filter(|case| case.element == Some(element)).count().to_string();
    let name = legal(one_line(&result.task.name));
    let attributes = [
        ("name", name.clone()),
        ("tests", cases.len().to_string()),
        ("failures", total("failure")),
        ("errors", total("error")),
        ("skipped", total("skipped")),
    ];
    let properties = [
        ("kind", result.task.kind.to_string()),
        ("level", result.level.to_string()),
        ("status", result.status.to_string()),
        ("diagnostic", result.diagnostic.to_string()),
        ("payload", result.hashes.payload.bytes.to_string()),
    ];
    let suite = writer
        .create_element("testsuite")
        .with_attributes(attributes.iter().map(|(key, value)| (*key, value.as_str())));
    suite.write_inner_content(|writer| {
        writer.create_element("properties").write_inner_content(|writer| {
            properties.iter().try_for_each(|(name, value)| {
                writer
                    .create_element("property")
                    .with_attributes([("name", *name), ("value", value)])
                    .write_empty()
                    .map(drop)
            })
        })?;
        cases.iter().try_for_each(|case| case.write(writer, &name))
    })?;
    Ok(())
}

impl<'a> Case<'a> {
    fn of(check: &'a CheckResult, result: &TaskResult) -> Self {
        let element = match check.status {
            Status::Passed => None,
            Status::Failed => Some("failure"),
            Status::Unverified if !result.covers(check) => Some("skipped"),
            Status::Unverified => Some("error"),
        };
        Self { name: &check.id, element, message: check.reason.clone(), findings: &check.findings }
    }

    fn write(&self, writer: &mut Writer<impl Write>, task: &str) -> io::Result<()> {
        let findings = legal(self.findings.iter().map(describe).collect());
        let case = writer.create_element("testcase").with_attributes([("classname", task), ("name", self.name)]);
        if self.element.is_none() && findings.is_empty() {
            return case.write_empty().map(drop);
        }
        let written = case.write_inner_content(|writer| {
            let mut inner = writer.create_element(self.element.unwrap_or("system-out"));
            if let Some(element) = self.element {
                let kind =
                    self.findings.iter().find(|finding| finding.fails()).map_or("unverified", |finding| &finding.rule);
                inner = inner.with_attribute(("message", legal(one_line(&self.message)).as_str()));
                inner =
                    inner.with_attributes((element != "skipped").then_some(("type", legal(one_line(kind)).as_str())));
            }
            inner.write_text_content(BytesText::new(&findings)).map(drop)
        });
        written.map(drop)
    }
}

fn describe(finding: &Finding) -> String {
    let waiver = finding.waived.as_ref().map(|reason| format!("waived ({reason})")).unwrap_or_default();
    let parts = [&programgen_evidence::excerpt::location(finding), &finding.test, &waiver, &finding.message];
    let text = parts.into_iter().filter(|part| !part.is_empty()).map(String::as_str).collect::<Vec<_>>().join(": ");
    indented(&format!("{}[{}] {text}", finding.severity, finding.rule), 2) + "\n"
}

/// Replaces U+FFFE and U+FFFF, which XML 1.0 can't represent.
fn legal(text: String) -> String {
    if text.contains(['\u{fffe}', '\u{ffff}']) { text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}") } else { text }
}
