//! The part of a record that describes an NL2Repo task. What was not measured is absent, never zero.

use std::collections::BTreeMap;

use programgen_model::language::Language;
pub use programgen_model::task::HIDDEN_PATCH;
use programgen_model::word_enum;
use serde::{Deserialize, Serialize};

pub const SOLUTION_PATCH: &str = "solution/solution.patch";
/// The files that the agent starts with. Without this folder the workspace starts empty.
pub const STARTER_FOLDER: &str = "environment/workspace";
/// The [`Denominator`] that the task's grader scores against.
pub const DENOMINATOR: &str = "tests/expected.json";
/// This file exists only in a grader that `import` wrote.
pub const GRADER_SETTINGS: &str = "tests/grader/settings.json";
/// The files and folders that the grader replaces with those of the hidden patch, one a line.
pub const HIDDEN_PATHS: &str = "tests/grader/hidden-paths.txt";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Measured {
    /// The task's language. It may be any name, so that a check can say which language it can't read. See
    /// [`Measured::known_language`].
    pub language: String,
    /// The names under which the target is published, such as `PyYAML` or `@scope/name`.
    pub packages: Vec<String>,
    /// The names by which the target is imported, such as `yaml`.
    pub modules: Vec<String>,
    /// The number of tests that a submission is scored against.
    pub declared_tests: Option<u64>,
    /// The IDs that the reference solution skips. They are no part of the declared count.
    pub reference_skips: Vec<String>,
    pub metrics: Metrics,
    /// Whether the solution had `hard_min_source_lines` under the recorded configuration.
    pub hard_pool: Option<bool>,
    /// The retained file that plays each [`FileRole`].
    pub roles: BTreeMap<String, String>,
}

/// The summary of the raw files. Checks recompute every figure and compare.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Metrics {
    pub tests: Option<TestMetrics>,
    pub coverage: Option<CoverageMetrics>,
    /// Lines of the solution's source files that are not blank.
    pub source_lines: Option<u64>,
    /// How long the reference solution's test run took.
    pub test_seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct TestMetrics {
    pub total: u64,
    pub passed: u64,
    pub failed: u64,
    pub errors: u64,
    pub skipped: u64,
    /// The share of tests that passed, among those that the reference does not skip.
    pub pass_rate: f64,
}

/// Line coverage of the solution's files alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct CoverageMetrics {
    pub covered_lines: u64,
    pub total_lines: u64,
    pub line_coverage: f64,
}

/// The fixed set of tests that a grader scores against, written by `record`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denominator {
    pub tests: Vec<String>,
    #[serde(default)]
    pub reference_skips: Vec<String>,
    /// The tests that are not scored because the reference solution does not pass them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reference_failures: Vec<String>,
}

/// The answer of the `derive` tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Derived {
    /// The measurement with its metrics, skips and class recomputed. The declared count is a claim, so it stays
    /// unchanged.
    pub measured: Measured,
    pub denominator: Option<Denominator>,
    /// Why each absent part is absent.
    pub gaps: Vec<String>,
}

word_enum! {
    /// What a retained file is for.
    pub enum FileRole {
        /// The test report of the reference solution.
        Measurement = "measurement",
        /// The IDs that the runner collects.
        Enumeration = "enumeration",
        Coverage = "coverage",
        /// How the measured run went: `{"seconds": …}`.
        Timing = "timing",
        /// The names and signatures that the hidden tests use.
        Profile = "profile",
        /// The ID and inventory of the image in which the task was measured.
        FinalImage = "final-image",
    }
}

impl Measured {
    pub fn known_language(&self) -> Option<Language> {
        Language::named(&self.language)
    }

    /// The path of the retained file that plays a role.
    pub fn role(&self, role: FileRole) -> Option<&str> {
        self.roles.get(role.as_str()).map(String::as_str)
    }
}
