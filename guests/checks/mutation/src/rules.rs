programgen_sdk::rules! {
    pub const RULES: Rules;

    /// An output that holds junk, zeros or nothing earns full marks.
    ///
    /// The grader looks for the file or at its shape, and not at the answer. Either a submission with no work in it at
    /// all earned full marks, or the file is a result that the instruction asks for and that is the same in every run
    /// of the solution.
    ///
    /// ### Example
    /// ```python
    /// assert len(Path("/app/words.txt").read_text().split()) == 3
    /// ```
    ///
    /// ### Fix
    /// Compare the output with the right answer, or check each property that the instruction states. The finding points
    /// to the file that was submitted.
    #[rule(id = "junk_earns_full_marks")]
    pub const JUNK_EARNS_FULL_MARKS: Rule;

    /// Code that does nothing earns full marks.
    ///
    /// Every graded source file had its functions stubbed and its statements dropped, and the solution did not run. The
    /// grader checks only that the code is there, loads or exits with status 0.
    ///
    /// ### Example
    /// ```python
    /// assert subprocess.run(["python3", "/app/convert.py"]).returncode == 0
    /// ```
    ///
    /// ### Fix
    /// Run the submitted code on inputs of the grader's own, and assert what it returns or writes.
    #[rule(id = "no_behaviour_earns_full_marks")]
    pub const NO_BEHAVIOUR_EARNS_FULL_MARKS: Rule;

    /// Junk at the paths that the instruction names earns reward.
    ///
    /// The task has no solution that passes, so nothing shows what a right output looks like. Arbitrary content was put
    /// in each new file that the instruction names, and it scored more than doing nothing.
    ///
    /// ### Example
    /// ```bash
    /// test -s /app/report.txt && echo 1 > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Give reward only for right content. If the task gives some credit for form alone on purpose, raise `max_dummy`
    /// for it.
    #[rule(id = "junk_scores")]
    pub const JUNK_SCORES: Rule;

    /// A submission fails a test that the solution passes, and still earns full marks.
    ///
    /// The test found the fault, but the reward doesn't depend on it.
    ///
    /// ### Example
    /// ```bash
    /// pytest /tests | grep -q passed && echo 1 > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Give full marks only if every test passes, or remove the test.
    #[rule(id = "failed_test_ignored")]
    pub const FAILED_TEST_IGNORED: Rule;

    /// A wrong answer makes the grader end without a usable reward.
    ///
    /// Harbor records such a trial as an error and not as a score of 0. Errors are often retried or left out of a mean,
    /// which favours the agents that write bad output.
    ///
    /// ### Example
    /// ```python
    /// answer = json.load(open("/app/answer.json"))  # raises if the file is malformed
    /// Path("/logs/verifier/reward.txt").write_text(str(int(answer == expected)))
    /// ```
    ///
    /// ### Fix
    /// Write a reward of 0 first, or catch every error that the submission can cause.
    #[rule(id = "no_reward_for_wrong_answer")]
    pub const NO_REWARD_FOR_WRONG_ANSWER: Rule;

    /// A spoiled copy of the solution's work still earns full marks.
    ///
    /// The grader may not test something that the instruction demands. A survivor is no proof: the change may make no
    /// difference, or be within what the task allows.
    ///
    /// ### Example
    /// No test has a negative amount, so this mutant survives:
    ///
    /// ```diff
    /// - if amount < 0:
    /// + if False:
    /// ```
    ///
    /// ### Fix
    /// Read the diff. If it makes the work wrong, add a test that notices.
    #[rule(id = "mutant_survives")]
    pub const MUTANT_SURVIVES: Rule;

    /// The instruction names a file that the solution writes, but the score doesn't depend on it.
    ///
    /// An agent that leaves the file out, or submits a program that doesn't work, earns as much as one that does the
    /// work.
    ///
    /// ### Example
    /// The instruction asks for `/app/clean.py` and for its output. The tests read only the output.
    ///
    /// ### Fix
    /// Test the file, or don't ask for it.
    #[rule(id = "deliverable_not_graded")]
    pub const DELIVERABLE_NOT_GRADED: Rule;

    /// A submission that crashes is graded on fewer items, and so scores too much.
    ///
    /// What the crash kept from running should count as failed. If the score is a share of what did run, an early crash
    /// can earn full marks.
    ///
    /// ### Example
    /// ```python
    /// score = passed / len(results)  # results ends at the first exception
    /// ```
    ///
    /// ### Fix
    /// Divide by the number of items that the task has.
    #[rule(id = "graded_items_shrink")]
    pub const GRADED_ITEMS_SHRINK: Rule;

    /// Fewer mutants lose reward than the policy's `min_score` demands.
    ///
    /// This is reported only if `min_score` under `[mutation]` is above 0.
    ///
    /// ### Example
    /// With `min_score = 0.8`, 9 of 16 mutants lose reward.
    ///
    /// ### Fix
    /// Add tests that notice the survivors.
    #[rule(id = "mutation_score_low")]
    pub const MUTATION_SCORE_LOW: Rule;

    /// A mutant, or a whole file, says nothing about the grader, so it is left out of the score.
    ///
    /// The mutant doesn't build, its fault was never reached, or the grader uses a copy that was built or started
    /// before the source was spoiled.
    ///
    /// ### Example
    /// The solution compiles `main.c`, and the tests run the program that it built.
    ///
    /// ### Fix
    /// Usually nothing needs to change. To test the source itself, have the grader build it.
    #[rule(id = "mutant_not_counted")]
    pub const MUTANT_NOT_COUNTED: Rule;
}
