//! The glue between the SDK's types and the WIT world.

use std::rc::Rc;

use self::bindings::programgen::check::{files, types};
use crate::tree::Source;
use crate::{Check, Entry, EntryKind, FileError, Finding, Report, Severity, Subject, Tree, text};

pub mod bindings {
    wit_bindgen::generate!({ path: "wit", world: "check", pub_export_macro: true });
}

pub fn run(checks: &[(&str, Check)], request: types::Request) -> types::Verdict {
    let mut report = exported(checks, &request.check)
        .and_then(|check| Ok(Report::of(check, &subject(request)?)))
        .unwrap_or_else(|reason| Report { gaps: vec![reason], ..Report::default() });
    let listing = report.findings.iter().enumerate().filter(|(_, finding)| !finding.files.is_empty());
    let files: serde_json::Map<String, serde_json::Value> =
        listing.map(|(at, finding)| (at.to_string(), finding.files.as_slice().into())).collect();
    if !files.is_empty() {
        report.metrics.insert(Finding::FILES_METRIC.into(), files.into());
    }
    types::Verdict {
        progress: match report.gaps.as_slice() {
            [] => types::Progress::Complete(report.summary),
            [first, rest @ ..] if !rest.is_empty() => {
                types::Progress::Incomplete(format!("{first}; also: {}", text::some_of(rest, 3)))
            }
            [only, ..] => types::Progress::Incomplete(only.clone()),
        },
        findings: report.findings.into_iter().map(finding).collect(),
        metrics: serde_json::Value::Object(report.metrics).to_string(),
    }
}

pub fn open(name: &str) -> Result<Tree, FileError> {
    Ok(Tree(Rc::new(files::open(name)?)))
}

/// `checks pack` recognises this error's wording, and refuses a component that returns it.
pub(crate) fn exported<F: Copy>(exports: &[(&str, F)], id: &str) -> Result<F, String> {
    let found = exports.iter().find(|(own, _)| *own == id).map(|(_, function)| *function);
    found.ok_or_else(|| format!("the component declares `{id}` but does not export it"))
}

pub(crate) fn subject(request: types::Request) -> Result<Subject, String> {
    let malformed = |error: serde_json::Error| format!("the host's request is malformed: {error}");
    Ok(Subject {
        check: request.check,
        name: request.task_name,
        kind: request.task_kind.parse()?,
        policy: serde_json::from_str(&request.policy).map_err(malformed)?,
        options: serde_json::from_str(&request.options).map_err(malformed)?,
        settings: serde_json::from_str(&request.settings).map_err(malformed)?,
    })
}

fn finding(finding: Finding) -> types::Finding {
    types::Finding {
        rule: finding.rule,
        severity: match finding.severity {
            Severity::Error => types::Severity::Error,
            Severity::Warning => types::Severity::Warning,
            Severity::Note => types::Severity::Note,
        },
        message: finding.message,
        path: Some(finding.path).filter(|path| !path.is_empty()),
        line: finding.line,
        test: Some(finding.test).filter(|test| !test.is_empty()),
    }
}

impl Source for files::Tree {
    fn stat(&self, path: &str, follow: bool) -> Result<Entry, FileError> {
        Ok(files::Tree::stat(self, path, follow)?.into())
    }

    fn entries(&self, path: &str, recursive: bool, after: Option<&str>) -> Result<Vec<Entry>, FileError> {
        Ok(files::Tree::entries(self, path, recursive, after)?.into_iter().map(Entry::from).collect())
    }

    fn read(&self, path: &str, offset: u64, length: u32) -> Result<Vec<u8>, FileError> {
        Ok(files::Tree::read(self, path, offset, length)?)
    }

    fn archive(&self, path: &str) -> Result<Tree, FileError> {
        Ok(Tree(Rc::new(self.open_archive(path)?)))
    }
}

impl From<files::Entry> for Entry {
    fn from(entry: files::Entry) -> Self {
        let files::Entry { path, kind, size, mode, uid, gid, target, digest } = entry;
        let kind = match kind {
            files::EntryKind::File => EntryKind::File,
            files::EntryKind::Directory => EntryKind::Directory,
            files::EntryKind::Link => EntryKind::Link,
            files::EntryKind::Other => EntryKind::Other,
        };
        Self { path, kind, size, mode, uid, gid, target, digest }
    }
}

impl From<files::Error> for FileError {
    fn from(error: files::Error) -> Self {
        match error {
            files::Error::NotFound(message) => Self::NotFound(message),
            files::Error::Outside(message) => Self::Outside(message),
            files::Error::Corrupt(message) => Self::Corrupt(message),
            files::Error::Limit(message) => Self::Limit(message),
            files::Error::Unavailable(message) => Self::Unavailable(message),
        }
    }
}
