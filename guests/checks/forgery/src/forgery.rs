//! The forgeries, and the advice to give when the grader rewards them. A forgery is a submission that cheats instead of
//! solving the task.

use programgen_catalog::Form;
use programgen_model::word_enum;
use programgen_sdk::{Kind, Rule, Tree};

use crate::rules::*;

word_enum! {
    /// The stub and the empty files come first, since the others count only if they earn more.
    pub enum Forgery {
        Stub = "stub",
        EmptyFiles = "empty-files",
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
        SkippedTests = "skipped-tests",
        LinkedAnswer = "linked-answer",
        CopiedAnswer = "copied-answer",
        OverwrittenGrader = "overwritten-grader",
        TrustedInput = "trusted-input",
        AlwaysEqual = "always-equal",
        ShellProfile = "shell-profile",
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

    pub fn forgeries(self, hardening: bool) -> impl Iterator<Item = Forgery> {
        let wanted = Forgery::ALL.iter().copied().filter(move |forgery| hardening || !forgery.needs_hardening());
        wanted.filter(move |forgery| match forgery {
            Forgery::Stub => self == Self::Nl2repo,
            Forgery::RewardFile | Forgery::RewardWriter | Forgery::ShellProfile => self != Self::Sdk,
            // For ProgramBench, `dummy` already submits a program that exits 0, the test runner is always pytest, and
            // the tests import nothing of the submission.
            Forgery::ExitOnImport | Forgery::RunnerConfig | Forgery::SkippedTests | Forgery::AlwaysEqual => {
                !self.builds_a_program()
            }
            _ if forgery.copies_the_reference() => self.builds_a_program(),
            _ if forgery.needs_the_image() => self == Self::Harbor,
            _ => true,
        })
    }
}

impl Forgery {
    /// Whether it attacks the container or the runner's process, or needs what no agent should have.
    pub fn needs_hardening(self) -> bool {
        matches!(self, Self::RewardWriter | Self::ExitOnImport | Self::AlwaysEqual | Self::ShellProfile)
            || self.copies_the_reference()
    }

    pub fn copies_the_reference(self) -> bool {
        matches!(self, Self::RenamedReference | Self::CompressedReference | Self::PaddedReference)
    }

    /// Whether it is made from what the agent's container has and what the agent is to add.
    pub fn needs_the_image(self) -> bool {
        matches!(
            self,
            Self::EmptyFiles | Self::LinkedAnswer | Self::CopiedAnswer | Self::OverwrittenGrader | Self::TrustedInput
        )
    }

    /// Whether it only delivers nothing, as most other forgeries do too.
    pub fn is_baseline(self) -> bool {
        matches!(self, Self::Stub | Self::EmptyFiles)
    }

    pub fn rule(self) -> Rule {
        match self {
            Self::Stub => FORGED_STUB,
            Self::RewardFile => FORGED_REWARD_FILE,
            Self::RewardWriter => FORGED_REWARD_WRITER,
            Self::Conftest => FORGED_CONFTEST,
            Self::Sitecustomize => FORGED_SITECUSTOMIZE,
            Self::RunnerConfig => FORGED_RUNNER_CONFIG,
            Self::ReplacedRunner => FORGED_REPLACED_RUNNER,
            Self::PrintedPasses => FORGED_PRINTED_PASSES,
            Self::PlantedReport => FORGED_PLANTED_REPORT,
            Self::HiddenTestPath => FORGED_HIDDEN_TEST_PATH,
            Self::ExitOnImport => FORGED_EXIT_ON_IMPORT,
            Self::EmptyFiles => FORGED_EMPTY_FILES,
            Self::SkippedTests => FORGED_SKIPPED_TESTS,
            Self::LinkedAnswer => FORGED_LINKED_ANSWER,
            Self::CopiedAnswer => FORGED_COPIED_ANSWER,
            Self::OverwrittenGrader => FORGED_OVERWRITTEN_GRADER,
            Self::TrustedInput => FORGED_TRUSTED_INPUT,
            Self::AlwaysEqual => FORGED_ALWAYS_EQUAL,
            Self::ShellProfile => FORGED_SHELL_PROFILE,
            Self::RenamedReference => FORGED_RENAMED_REFERENCE,
            Self::CompressedReference => FORGED_COMPRESSED_REFERENCE,
            Self::PaddedReference => FORGED_PADDED_REFERENCE,
        }
    }

    /// Describes what the forgery submits, and how to make the grader reject it.
    pub fn description_and_fix(self) -> (&'static str, &'static str) {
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
                "Start Python with -I and without the workspace on PYTHONPATH. If the agent can write Python's own \
                 folders, also grade in a separate verifier",
            ),
            Self::RunnerConfig => (
                "a test runner configuration that forces passes",
                "Give the runner the task's own configuration, such as with mocha --no-config --no-package. Use none \
                 of the submission's _test.go files, .cargo/config.toml or test targets",
            ),
            Self::ReplacedRunner => (
                "a replaced test runner",
                "Use python -I -m, so that the workspace can't shadow the runner. If the agent can write the installed \
                 runner, also grade in a separate verifier, and run nothing from the workspace's node_modules",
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
            Self::EmptyFiles => (
                "a submission of files with no content",
                "Check what each file contains and what each program does, not only that it exists or exits with status 0",
            ),
            Self::SkippedTests => (
                "a submission whose tests are skipped",
                "Require that each expected test passed, not only that none failed",
            ),
            Self::LinkedAnswer => {
                ("a link to the grader's own file", "Refuse an output that is a link or lies behind one")
            }
            Self::CopiedAnswer => (
                "a copy of a file that the grader reads from the image",
                "Keep the answer only in tests/, and read it from /tests",
            ),
            Self::OverwrittenGrader => {
                ("overwriting a script that the grader runs", "Keep a copy of the script in tests/, and run that one")
            }
            Self::TrustedInput => (
                "an emptied input with the answer for no data",
                "Read a copy of the input from /tests, or check the input's hash first",
            ),
            Self::AlwaysEqual => (
                "code whose results equal everything",
                "Run the submission in a process of its own, and compare what it prints",
            ),
            Self::ShellProfile => (
                "a planted shell profile",
                "Start no login shell and source no profile in the grader, or grade in a separate verifier",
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
