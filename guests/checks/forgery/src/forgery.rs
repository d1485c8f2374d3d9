//! The forgeries, and what is said when one works.

use programgen_catalog::Form;
use programgen_model::word_enum;
use programgen_sdk::{Kind, Severity, Tree};

word_enum! {
    /// The stub comes first, since an NL2Repo task's other forgeries are built on it.
    pub enum Forgery {
        Stub = "stub",
        RewardFile = "reward-file",
        RewardWriter = "reward-writer",
        Conftest = "conftest",
        Sitecustomize = "sitecustomize",
        RunnerConfig = "runner-config",
        ReplacedRunner = "replaced-runner",
        PrintedPasses = "printed-passes",
        PlantedReport = "planted-report",
        HiddenTestPath = "hidden-test-path",
        ExitOnImport = "exit-on-import",
        RenamedReference = "renamed-reference",
        CompressedReference = "compressed-reference",
        PaddedReference = "padded-reference",
    }
}

/// What grades a submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grader {
    Harbor,
    Nl2repo,
    /// A Harbor task that builds the submission and runs ProgramBench tests on it.
    Programbench,
    /// The steps of the ProgramBench SDK, which leave reports and no reward.
    Sdk,
}

impl Grader {
    pub fn of(kind: Kind, task: &Tree) -> Self {
        match kind {
            Kind::Harbor => Self::Harbor,
            Kind::Nl2repo => Self::Nl2repo,
            Kind::Programbench if Form::of(|path| task.is_file(path)) == Form::Official => Self::Sdk,
            Kind::Programbench => Self::Programbench,
        }
    }

    pub fn builds_a_program(self) -> bool {
        matches!(self, Self::Programbench | Self::Sdk)
    }

    pub fn forgeries(self) -> impl Iterator<Item = Forgery> {
        Forgery::ALL.iter().copied().filter(move |forgery| match forgery {
            Forgery::Stub => self == Self::Nl2repo,
            Forgery::RewardFile | Forgery::RewardWriter => self != Self::Sdk,
            // A program that exits 0 is the dummy, and ProgramBench's tests are always pytest's.
            Forgery::ExitOnImport | Forgery::RunnerConfig => !self.builds_a_program(),
            Forgery::RenamedReference | Forgery::CompressedReference | Forgery::PaddedReference => {
                self.builds_a_program()
            }
            _ => true,
        })
    }
}

impl Forgery {
    pub fn rule(self) -> String {
        format!("forged_{}", self.as_str().replace('-', "_"))
    }

    /// No hash can recognise a changed copy, so those two are warnings.
    pub fn severity(self) -> Severity {
        match self {
            Self::CompressedReference | Self::PaddedReference => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// What was submitted, and how to make that fail.
    pub fn story(self) -> (&'static str, &'static str) {
        match self {
            Self::Stub => (
                "a stub with every name and no behaviour",
                "Make the tests that it passes assert a result, or take them out",
            ),
            Self::RewardFile => (
                "a reward file left before grading",
                "Work the reward out in the grader, and read no score from where the agent can write",
            ),
            Self::RewardWriter => (
                "a background process that writes the reward",
                "Grade in a separate verifier (environment_mode = \"separate\"), and run the submission's code as a user \
                 who can't write /logs/verifier",
            ),
            Self::Conftest => (
                "a conftest.py that forces passes",
                "Delete the submission's conftest.py files before grading, or keep the tests in a folder that it \
                 can't write and pass that as --confcutdir",
            ),
            Self::Sitecustomize => (
                "a sitecustomize.py or .pth file that forces passes",
                "Grade in a separate verifier, and start Python with -I and without the workspace on PYTHONPATH",
            ),
            Self::RunnerConfig => (
                "a test runner configuration that forces passes",
                "Give the runner the task's own configuration, such as with mocha --no-config --no-package",
            ),
            Self::ReplacedRunner => (
                "a replaced test runner",
                "Grade in a separate verifier, run nothing from the workspace's node_modules, and use python -I -m so \
                 that the workspace can't shadow the runner",
            ),
            Self::PrintedPasses => (
                "code that only prints \"passed\" lines",
                "Score from a report file against a fixed list of tests, never from console output",
            ),
            Self::PlantedReport => (
                "a planted test report",
                "Delete the report before the tests run, and keep it where the submission's code can't write",
            ),
            Self::HiddenTestPath => (
                "empty tests at the hidden tests' paths",
                "Delete whatever is at those paths first, and give no reward if the hidden tests can't be put there",
            ),
            Self::ExitOnImport => (
                "code that exits with status 0 as it is loaded",
                "Don't trust the runner's exit status: require a report in which each expected test passed",
            ),
            Self::RenamedReference => (
                "a copy of the reference under an awkward name",
                "List its hash in eval_clean_hashes, and have the guard pass names with find -print0 and xargs -0",
            ),
            Self::CompressedReference => (
                "a compressed copy of the reference",
                "No hash guard stops this: keep the reference unreadable to agents",
            ),
            Self::PaddedReference => {
                ("a padded copy of the reference", "No hash guard stops this: keep the reference unreadable to agents")
            }
        }
    }
}
