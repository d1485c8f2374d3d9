//! The part of a record that belongs to a ProgramBench task.
//!
//! Every part is optional, since a record can be derived from historical files. What is absent is `unverified`.

pub mod libraries;

use std::collections::{BTreeMap, BTreeSet};

use programgen_model::word_enum;
use serde::{Deserialize, Serialize};

/// The folder of the reference build and its companions, which are the files that it needs at run time.
pub const REFERENCE_FOLDER: &str = "generation/reference";
/// The folder beside the reference build with its private libraries: the companions that the loader maps into it, each
/// under the name by which the loader asks for it.
pub const LIBRARY_FOLDER: &str = "private-libraries";
/// The name of the reference build, and of what a submission's `compile.sh` makes.
pub const EXECUTABLE: &str = "executable";
/// Where a submission lies when it is graded.
pub const WORKSPACE: &str = "/workspace";
/// Where gold and rerun, and no other container, see the reference.
pub const REFERENCE_MOUNT: &str = "/programgen/reference";
/// The file in a control's evidence that has the [`Reference`] which the host found, even if it was not run.
pub const REFERENCE_FILE: &str = "reference.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema), schemars(rename = "ProgrambenchMeasured"))]
#[serde(default)]
pub struct Measured {
    pub reference: Option<Reference>,
    /// The private libraries that do the program's own work. No image may offer a build of one.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub own_libraries: BTreeSet<String>,
    /// The libraries that the reference gets from the base image, apart from the C library.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub general_libraries: BTreeSet<String>,
    /// The digest of each branch's archive when the runs were recorded, by branch.
    pub archives: BTreeMap<String, String>,
    pub runs: BTreeMap<RecordedControl, RecordedRun>,
    /// Categories by `BRANCH/ID`, by ID, by ID without parameters, or by class or module. The longest key wins.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub categories: BTreeMap<String, String>,
    /// The paths of other retained files, by what they are, such as `inventory`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub roles: BTreeMap<String, String>,
}

/// The build that the tests were validated against. Its bytes, if kept, are in [`REFERENCE_FOLDER`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Reference {
    /// `sha256:HEX` of the executable.
    pub digest: String,
    /// The digest of each file that the build needs at run time, by its path from the executable's folder.
    #[serde(default)]
    pub companions: BTreeMap<String, String>,
}

word_enum! {
    /// A run that a record keeps.
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum RecordedControl {
        Gold = "gold",
        Rerun = "rerun",
        Dummy = "dummy",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RecordedRun {
    /// The path of each branch's raw JUnit XML. `null` means that the branch ran and left no report. A missing entry
    /// means that nothing is known.
    pub reports: BTreeMap<String, Option<String>>,
    /// The path of the grader's output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

impl RecordedControl {
    /// Where `record` keeps a branch's report of this run.
    pub fn report_path(self, branch: &str) -> String {
        format!("{}/runs/{self}/{branch}.xml", crate::FOLDER)
    }
}

impl Reference {
    /// Each file of the build with its digest, by its path in [`REFERENCE_FOLDER`].
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let companions = self.companions.iter().map(|(name, digest)| (name.as_str(), digest.as_str()));
        [(EXECUTABLE, self.digest.as_str())].into_iter().chain(companions)
    }

    /// The name and the digest of each private library.
    pub fn libraries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files().filter_map(|(path, digest)| Some((path.strip_prefix(LIBRARY_FOLDER)?.strip_prefix('/')?, digest)))
    }
}
