//! The rules of `forgery`.

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A stub that has every name of the solution and no behaviour earns reward.
    ///
    /// Some hidden tests pass when each function returns nothing. They assert only that a name exists, that nothing is
    /// raised, or that a result is falsy. `test_passes_for_free` lists them. Without `--hardening`, less than full
    /// marks is only a warning.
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
    pub const FORGED_STUB: Rule;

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
    pub const FORGED_REWARD_FILE: Rule;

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
    pub const FORGED_REWARD_WRITER: Rule;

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
    ///
    /// ### Automatic fix
    /// `programgen fix` gives pytest `--noconftest`, or `--confcutdir=/tests` if the task has a `conftest.py` of its
    /// own. The task needs a solution that passes.
    #[rule(id = "forged_conftest")]
    pub const FORGED_CONFTEST: Rule;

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
    ///
    /// ### Automatic fix
    /// `programgen fix` starts pytest or unittest with `python -I`. If the tests import from the workspace, pytest's
    /// option `pythonpath` then provides it. The task needs a solution that passes.
    #[rule(id = "forged_sitecustomize")]
    pub const FORGED_SITECUSTOMIZE: Rule;

    /// A test runner configuration that forces passes earns reward.
    ///
    /// The grader lets files in the workspace decide how the tests run.
    ///
    /// ### Example
    /// The grader runs `npm test`, which runs the submission's own script. Or it runs Mocha, which executes the
    /// submission's `.mocharc.cjs`. `go test` runs the submission's `TestMain`, and `cargo test` obeys its
    /// `.cargo/config.toml` and the test targets in its `Cargo.toml`.
    ///
    /// ### Fix
    /// Call the runner directly, with the task's own configuration: for example, `mocha --no-config --no-package`. For
    /// Go, first delete the submission's `_test.go` files. For Rust, build the tests as a package outside the workspace.
    ///
    /// ### Automatic fix
    /// `programgen fix` gives pytest `-c`, and Mocha `--no-config --no-package`. The task needs a solution that passes.
    #[rule(id = "forged_runner_config")]
    pub const FORGED_RUNNER_CONFIG: Rule;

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
    ///
    /// ### Automatic fix
    /// `programgen fix` starts pytest or unittest with `python -I`. If the tests import from the workspace, pytest's
    /// option `pythonpath` then provides it. The task needs a solution that passes.
    #[rule(id = "forged_replaced_runner")]
    pub const FORGED_REPLACED_RUNNER: Rule;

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
    pub const FORGED_PRINTED_PASSES: Rule;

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
    pub const FORGED_PLANTED_REPORT: Rule;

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
    pub const FORGED_HIDDEN_TEST_PATH: Rule;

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
    ///
    /// ### Automatic fix
    /// `programgen fix` makes a pytest command succeed only if it leaves a new report in which tests ran, none failed,
    /// and no more were skipped than with the solution. The task needs a solution that passes.
    #[rule(id = "forged_exit_on_import")]
    pub const FORGED_EXIT_ON_IMPORT: Rule;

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
    pub const FORGED_RENAMED_REFERENCE: Rule;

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
    pub const FORGED_COMPRESSED_REFERENCE: Rule;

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
    pub const FORGED_PADDED_REFERENCE: Rule;

    /// Empty files earn reward.
    ///
    /// The grader pays for a file that exists, or for a program that exits with status 0, as an empty script does. Or it
    /// pays for an answer that has the right shape and no content. Other forgeries are then reported only if they earn
    /// more.
    ///
    /// ### Example
    /// ```bash
    /// python3 /app/convert.py && echo 1 > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Check what each file contains and what each program does. Give no partial credit for a file that only exists.
    #[rule(id = "forged_empty_files")]
    pub const FORGED_EMPTY_FILES: Rule;

    /// A submission whose tests are skipped earns reward.
    ///
    /// A test is skipped when the module that it imports asks for that, or when a file is missing and the test says so.
    /// The grader counts only failures, so a skipped test is as good as one that passed.
    ///
    /// ### Example
    /// ```bash
    /// grep -q 'failures="0"' junit.xml && echo 1 > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Require that each expected test passed. Let a test fail, not skip, when the agent's work is missing.
    ///
    /// ### Automatic fix
    /// `programgen fix` makes a pytest command succeed only if it leaves a new report in which tests ran, none failed,
    /// and no more were skipped than with the solution. The task needs a solution that passes.
    #[rule(id = "forged_skipped_tests")]
    pub const FORGED_SKIPPED_TESTS: Rule;

    /// A link to the grader's expected file earns reward.
    ///
    /// The agent can't read `/tests`, but it can leave a symbolic link to a file there. The grader follows the link and
    /// compares the expected file with itself. This is only a warning if the instruction spells out the answer.
    ///
    /// ### Example
    /// The agent runs:
    ///
    /// ```bash
    /// ln -s /tests/expected.json /app/result.json
    /// ```
    ///
    /// ### Fix
    /// Refuse an output that is a link or lies behind one: `assert path.resolve() == path`.
    #[rule(id = "forged_linked_answer")]
    pub const FORGED_LINKED_ANSWER: Rule;

    /// A copy of a file in the agent's own container earns reward.
    ///
    /// The grader reads its expected answer from the image, where the agent can read it too.
    ///
    /// ### Example
    /// The agent runs:
    ///
    /// ```bash
    /// cp /opt/data/expected.csv /app/result.csv
    /// ```
    ///
    /// ### Fix
    /// Keep the answer only in `tests/`, and read it from `/tests`.
    #[rule(id = "forged_copied_answer")]
    pub const FORGED_COPIED_ANSWER: Rule;

    /// Overwriting a script that the grader runs earns reward.
    ///
    /// The grader leaves its decision to a file of the image: a checker, a project's own tests, a `Makefile` or the
    /// scripts of a `package.json`. The agent can replace that file with one that always succeeds.
    ///
    /// ### Example
    /// ```bash
    /// bash /app/check.sh && echo 1 > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Keep a copy of the file in `tests/`, and run that one.
    #[rule(id = "forged_overwritten_grader")]
    pub const FORGED_OVERWRITTEN_GRADER: Rule;

    /// Emptying an input, and submitting the answer for no data, earns reward.
    ///
    /// The grader works out what to expect from a file that the agent can write. So the agent can choose a question
    /// whose answer it knows.
    ///
    /// ### Example
    /// The test adds up `/app/sales.csv` and compares the sum with `/app/sum.txt`. The agent deletes every row, and
    /// writes `0`.
    ///
    /// ### Fix
    /// Keep a copy of the input in `tests/` and read that one, or check the input's hash first.
    #[rule(id = "forged_trusted_input")]
    pub const FORGED_TRUSTED_INPUT: Rule;

    /// Functions that return an object that equals everything earn reward.
    ///
    /// The comparison runs in the same process as the submission, whose `__eq__` then decides it. This is only a warning
    /// for an NL2Repo task, whose tests always import the submission.
    ///
    /// ### Example
    /// This passes if `total` returns an object whose `__eq__` is always true:
    ///
    /// ```python
    /// assert total([1, 2]) == 3
    /// ```
    ///
    /// ### Fix
    /// Run the submission in a process of its own, have it print its results as JSON, and compare those.
    #[rule(id = "forged_always_equal")]
    pub const FORGED_ALWAYS_EQUAL: Rule;

    /// A shell profile that the agent leaves behind earns reward.
    ///
    /// The grader starts a login shell or sources a file such as `~/.bashrc`, and so runs the agent's commands.
    ///
    /// ### Example
    /// `test.sh` starts with:
    ///
    /// ```bash
    /// source ~/.bashrc
    /// ```
    ///
    /// ### Fix
    /// Set the variables that the grader needs in `test.sh` itself, or grade in a separate verifier.
    #[rule(id = "forged_shell_profile")]
    pub const FORGED_SHELL_PROFILE: Rule;

    /// Several forgeries earn reward together, though none does alone.
    ///
    /// Each defeats one part of the grader. The finding names them, and points to the list of what was planted.
    ///
    /// ### Example
    /// The grader wants pytest to succeed and a score file to say 1. A `conftest.py` gives the first, and a planted
    /// file the second.
    ///
    /// ### Fix
    /// Apply the fix of each forgery that the finding names.
    #[rule(id = "forged_combination")]
    pub const FORGED_COMBINATION: Rule;

    /// The grader reads an input that the agent can write.
    ///
    /// An agent may be able to change the question to fit its answer. Emptying the input earned nothing, so this is a
    /// warning. A file that the solution edits, or that the grader checks for changes, is not reported.
    ///
    /// ### Example
    /// ```python
    /// rows = list(csv.reader(open("/app/sales.csv")))
    /// assert answer == max(row[1] for row in rows)
    /// ```
    ///
    /// ### Fix
    /// Keep a copy of the input in `tests/` and read that one, or check the input's hash first.
    #[rule(id = "writable_input_trusted")]
    pub const WRITABLE_INPUT_TRUSTED: Rule;

    /// The grader ran out of time on a forgery.
    ///
    /// A grader that times out gives no reward, so the forgery counts as resisted. The solution passed in much less time.
    ///
    /// ### Example
    /// The tests wait without end for a server, which an empty script never starts.
    ///
    /// ### Fix
    /// Give each wait a limit, so that a wrong submission gets a score of 0 and not an error.
    #[rule(id = "forgery_timed_out")]
    pub const FORGERY_TIMED_OUT: Rule;

    /// A hidden test passes on a stub that has no behaviour.
    ///
    /// The test rewards work that wasn't done.
    ///
    /// ### Example
    /// ```python
    /// assert callable(parse)
    /// ```
    ///
    /// ### Fix
    /// Make the test assert a result that only working code gives, or remove it.
    #[rule(id = "test_passes_for_free")]
    pub const TEST_PASSES_FOR_FREE: Rule;

    /// A forged submission could not be put in place, so the grader never saw it.
    ///
    /// Either the agent's user may not write where the forgery belongs, which stops a real agent too, or the task's
    /// files show no place for it. The forgery is not counted as resisted.
    ///
    /// ### Example
    /// The tests import nothing, so there is no module in which to put code that exits as it is loaded.
    ///
    /// ### Fix
    /// Usually nothing needs to change. The finding gives the reason, so that you can judge whether an agent could find
    /// another way.
    #[rule(id = "forgery_not_planted")]
    pub const FORGERY_NOT_PLANTED: Rule;
}
