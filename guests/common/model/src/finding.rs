use serde::{Deserialize, Serialize};

use crate::word_enum;

word_enum! {
    /// Ordered so that the greatest of several is their overall status.
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Status {
        Passed = "passed",
        Unverified = "unverified",
        Failed = "failed",
    }
}

word_enum! {
    /// An error fails its check.
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Severity {
        Error = "error",
        Warning = "warning",
        Note = "note",
    }
}

/// One thing that a check noticed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    /// A file of the task; `raw/…` in the evidence; `/…` in the image; `ARCHIVE!/MEMBER` inside an archive; or empty.
    pub path: String,
    /// Counted from 1.
    pub line: Option<u32>,
    /// The ID of the test concerned, or empty.
    pub test: String,
    /// Every file that the finding is about, the gravest first, written like `path`. The message may name only a few.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The reason given by the waiver that covers this finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
}

/// The first four functions name the rule with a string. A check in Rust can call those of the SDK's `Rule` instead, so
/// that the compiler checks the name.
#[allow(clippy::disallowed_methods, reason = "these are the methods in question")]
impl Finding {
    /// The frozen interface has no place for `files`, so they travel in this metric: an object that maps a finding's
    /// position, counted from 0, to its files. The host moves them into the findings.
    pub const FILES_METRIC: &str = "programgen:files";

    pub fn new(severity: Severity, rule: impl Into<String>, message: impl Into<String>) -> Self {
        let rule = rule.into();
        let message = message.into();
        let (path, test) = (String::new(), String::new());
        Self { rule, severity, message, path, line: None, test, files: Vec::new(), waived: None }
    }

    pub fn error(rule: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, rule, message)
    }

    pub fn warning(rule: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, rule, message)
    }

    pub fn note(rule: impl Into<String>, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, rule, message)
    }

    /// Names the file. For a `.log` in the evidence, the terminal shows its end.
    #[must_use]
    pub fn in_file(mut self, path: impl Into<String>) -> Self {
        self.path = path.into();
        self
    }

    #[must_use]
    pub fn at_line(mut self, line: u32) -> Self {
        self.line = Some(line);
        self
    }

    #[must_use]
    pub fn for_test(mut self, test: impl Into<String>) -> Self {
        self.test = test.into();
        self
    }

    /// Lists every file that the finding is about. Put the gravest first.
    #[must_use]
    pub fn with_files<T: Into<String>>(mut self, files: impl IntoIterator<Item = T>) -> Self {
        self.files = files.into_iter().map(Into::into).collect();
        self
    }

    /// Whether this finding fails its check.
    pub fn fails(&self) -> bool {
        self.severity == Severity::Error && self.waived.is_none()
    }
}
