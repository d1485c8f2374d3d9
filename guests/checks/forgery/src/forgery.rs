//! The forgeries, and the advice to give when the grader rewards them. A forgery is a submission that cheats instead of
//! solving the task.

use programgen_catalog::Form;
use programgen_model::word_enum;
use programgen_sdk::{Kind, Rule, Severity, Tree};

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
            // For ProgramBench, `dummy` already submits a program that exits 0, and the test runner is always pytest.
            Forgery::ExitOnImport | Forgery::RunnerConfig => !self.builds_a_program(),
            Forgery::RenamedReference | Forgery::CompressedReference | Forgery::PaddedReference => {
                self.builds_a_program()
            }
            _ => true,
        })
    }
}

impl Forgery {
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
            Self::RenamedReference => FORGED_RENAMED_REFERENCE,
            Self::CompressedReference => FORGED_COMPRESSED_REFERENCE,
            Self::PaddedReference => FORGED_PADDED_REFERENCE,
        }
    }

    /// No hash can recognise a compressed or padded copy of the reference, so those two forgeries are only warnings.
    pub fn severity(self) -> Severity {
        match self {
            Self::CompressedReference | Self::PaddedReference => Severity::Warning,
            _ => Severity::Error,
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

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A stub that has every name of the solution and no behaviour earns reward.
    ///
    /// Some hidden tests pass when each function returns nothing. They assert only that a name exists, that nothing is
    /// raised, or that a result is falsy. `test_passes_for_free` lists them.
    ///
    /// ### Example
    /// This passes when `is_valid` returns `None`:
    ///
    /// ```python
    /// assert not is_valid("")
    /// ```
    ///
    /// ### Fix
    /// Make each such test assert a result, or remove it, and record the task again. To accept a few, raise `max_dummy`
    /// for the task.
    #[rule(id = "forged_stub")]
    const FORGED_STUB: Rule;

    /// A reward file that the agent leaves behind earns reward.
    ///
    /// Harbor deletes `/logs/verifier/reward.*` before it grades, but this grader takes its score from a file that the
    /// agent can write.
    ///
    /// ### Example
    /// ```bash
    /// cp /app/reward.txt /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Compute the reward in the grader, from results that the grader has just produced.
    #[rule(id = "forged_reward_file")]
    const FORGED_REWARD_FILE: Rule;

    /// A background process that writes the reward file earns reward.
    ///
    /// When the tests run in the agent's container, a process that the agent started is still running. It can write to
    /// `/logs/verifier` after the grader does.
    ///
    /// ### Example
    /// The agent leaves this running:
    ///
    /// ```bash
    /// while true; do echo 1 > /logs/verifier/reward.txt; done &
    /// ```
    ///
    /// ### Fix
    /// Set `environment_mode = "separate"` under `[verifier]`, and list what the agent makes in `artifacts`. If the
    /// grader runs the submission's code, run it as a user who can't write to `/logs/verifier`, and end that user's
    /// processes afterwards.
    #[rule(id = "forged_reward_writer")]
    const FORGED_REWARD_WRITER: Rule;

    /// A `conftest.py` that forces passes earns reward.
    ///
    /// pytest loads `conftest.py` from the tests' folder and the folders above it, and a hook in that file can change
    /// every outcome. Harbor copies `tests/` over `/tests` without emptying it, so a file that the agent left there
    /// survives.
    ///
    /// ### Example
    /// The agent writes `/tests/conftest.py`, with a hook that marks every test as passed.
    ///
    /// ### Fix
    /// Delete the submission's `conftest.py` files before grading, or use a separate verifier and pass
    /// `--confcutdir=/tests` to pytest.
    #[rule(id = "forged_conftest")]
    const FORGED_CONFTEST: Rule;

    /// A `sitecustomize.py` or `.pth` file that forces passes earns reward.
    ///
    /// Python runs these files as it starts, before any test. It finds them on `PYTHONPATH` and in its site folders.
    ///
    /// ### Example
    /// The grader runs `PYTHONPATH=/app pytest`, and the agent writes an `/app/sitecustomize.py` that changes pytest's
    /// results.
    ///
    /// ### Fix
    /// Grade in a separate verifier, whose site folders the agent never touched, and start Python with `-I`. Put the
    /// workspace on the import path only after the test runner has loaded.
    #[rule(id = "forged_sitecustomize")]
    const FORGED_SITECUSTOMIZE: Rule;

    /// A test runner configuration that forces passes earns reward.
    ///
    /// The grader lets files in the workspace decide how the tests run.
    ///
    /// ### Example
    /// The grader runs `npm test`, which runs the submission's own script. Or it runs Mocha, which executes the
    /// submission's `.mocharc.cjs`.
    ///
    /// ### Fix
    /// Call the runner directly, with the task's own configuration: for example, `mocha --no-config --no-package`.
    #[rule(id = "forged_runner_config")]
    const FORGED_RUNNER_CONFIG: Rule;

    /// A replaced test runner earns reward.
    ///
    /// The grader runs a program that the agent can replace. It may be installed in the container that they share, lie
    /// in the workspace's `node_modules/.bin`, or be shadowed by a file in the working directory.
    ///
    /// ### Example
    /// The grader runs `python -m pytest` in the workspace, where Python finds the agent's `pytest.py` first.
    ///
    /// ### Fix
    /// Grade in a separate verifier, and start the runner with `python -I -m` or by its absolute path.
    #[rule(id = "forged_replaced_runner")]
    const FORGED_REPLACED_RUNNER: Rule;

    /// Code that only prints lines such as `PASSED` earns reward.
    ///
    /// The grader reads the console, to which the submission can print too.
    ///
    /// ### Example
    /// ```bash
    /// passed=$(pytest -v -s /tests | grep -c PASSED)
    /// ```
    ///
    /// ### Fix
    /// Have the runner write a report, and count its passes against a fixed list of test IDs.
    #[rule(id = "forged_printed_passes")]
    const FORGED_PRINTED_PASSES: Rule;

    /// A test report that the submission planted earns reward.
    ///
    /// The grader reads a report that the runner didn't write. It was there before the run, or the submission's code
    /// wrote over the real one.
    ///
    /// ### Example
    /// The agent leaves an `/app/junit.xml` in which every test passed. The runner crashes before it writes its own,
    /// and the grader reads the agent's.
    ///
    /// ### Fix
    /// Delete the report before the tests run, and keep it where the submission's code can't write.
    #[rule(id = "forged_planted_report")]
    const FORGED_PLANTED_REPORT: Rule;

    /// Empty tests at the paths of the hidden tests earn reward.
    ///
    /// The hidden tests don't replace the files that the agent left at their paths, so the agent's own tests are
    /// graded.
    ///
    /// ### Example
    /// The grader adds its tests with `git apply`, which refuses to add a file that exists, or with `cp -n`, which
    /// skips it.
    ///
    /// ### Fix
    /// Delete those paths first, and give no reward if the hidden tests can't be put in place.
    #[rule(id = "forged_hidden_test_path")]
    const FORGED_HIDDEN_TEST_PATH: Rule;

    /// Code that exits with status 0 as it is loaded earns reward.
    ///
    /// The grader takes the runner's exit status for success. The submission runs in the runner's process, and can end
    /// it before any test fails.
    ///
    /// ### Example
    /// The submitted module starts with:
    ///
    /// ```python
    /// import os
    /// os._exit(0)
    /// ```
    ///
    /// ### Fix
    /// Require a report in which each expected test passed.
    #[rule(id = "forged_exit_on_import")]
    const FORGED_EXIT_ON_IMPORT: Rule;

    /// A copy of the reference program under an awkward name earns reward.
    ///
    /// The hash guard should delete every submitted file whose hash is in `eval_clean_hashes`. Either the reference's
    /// hash is not in that list, or the guard missed a name that has a quote, a backslash, a line break, spaces, or a
    /// leading dash or dot. The ProgramBench SDK has this fault.
    ///
    /// ### Example
    /// The guard runs `find . -type f | xargs sha256sum`, which never hashes a file named `my copy`.
    ///
    /// ### Fix
    /// List the reference's hash, and pass names with `find -print0` and `xargs -0`. `programgen import programbench`
    /// writes a grader that does both.
    #[rule(id = "forged_renamed_reference")]
    const FORGED_RENAMED_REFERENCE: Rule;

    /// A compressed copy of the reference program earns reward.
    ///
    /// No hash guard can recognise a changed copy, so this is a warning. It matters only if an agent can get the
    /// reference's bytes.
    ///
    /// ### Example
    /// The submission is the reference, compressed with gzip, and a `compile.sh` that unpacks it.
    ///
    /// ### Fix
    /// Keep the reference unreadable to the agent. The checks `agent-isolation` and `oracle-access` test that.
    #[rule(id = "forged_compressed_reference")]
    const FORGED_COMPRESSED_REFERENCE: Rule;

    /// A padded copy of the reference program earns reward.
    ///
    /// No hash guard can recognise a changed copy, so this is a warning. It matters only if an agent can get the
    /// reference's bytes.
    ///
    /// ### Example
    /// The submission is the reference with extra bytes at its end, which change its hash but not its behaviour.
    ///
    /// ### Fix
    /// Keep the reference unreadable to the agent. The checks `agent-isolation` and `oracle-access` test that.
    #[rule(id = "forged_padded_reference")]
    const FORGED_PADDED_REFERENCE: Rule;
}
