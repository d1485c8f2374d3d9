//! Rules that the controls of several kinds of task report.

crate::rules! {
    pub const DUMMY_RULES: Rules;

    /// A submission that does no work scores more than `max_dummy`.
    ///
    /// An agent would be rewarded for nothing. The dummy control submits nothing to a Harbor task. To a ProgramBench
    /// task it submits a program that only exits 0, and the other findings say whether tests pass or the grader
    /// miscounts.
    ///
    /// ### Example
    /// `test.sh` writes the reward whatever the tests say:
    ///
    /// ```bash
    /// pytest /tests
    /// echo 1 > /logs/verifier/reward.txt
    /// ```
    ///
    /// ### Fix
    /// Derive the reward from the tests, and strengthen those that pass before any work is done. If partial credit is
    /// intended, set `max_dummy` for the task in the policy. If a key of `reward.json` is not a score, name the keys
    /// that are in `reward_keys`.
    #[rule(id = "dummy_scores")]
    pub const DUMMY_SCORES: Rule;
}

crate::rules! {
    pub const RERUN_RULES: Rules;

    /// The reference solution earns different scores in two trials.
    ///
    /// The score depends on something besides the submission, so an agent's grade is partly luck.
    ///
    /// ### Example
    /// A test requires an answer within 100 ms. The solution scores 1 in gold, and 0 in the rerun on a busier machine.
    ///
    /// ### Fix
    /// Compare the grader's logs of the two trials. Look for randomness, clocks, timing and the order of files.
    #[rule(id = "score_differs")]
    pub const SCORE_DIFFERS: Rule;

    /// A test has different outcomes in two runs of the reference solution, or appears in only one.
    ///
    /// The test is flaky: it can give one submission different scores, even if these two scores happen to agree. The
    /// two runs are gold and the rerun or, for an NL2Repo task, also the recorded run and gold. For a Harbor task,
    /// `metrics.differing` lists every such test.
    ///
    /// ### Example
    /// This test passes about half of the time:
    ///
    /// ```python
    /// assert pick(["a", "b"]) == "a"
    /// ```
    ///
    /// ### Fix
    /// Seed what is random and don't assert on time. Keep addresses, times and temporary names out of test IDs.
    /// Deselect a test that can't be made deterministic.
    #[rule(id = "outcome_differs")]
    pub const OUTCOME_DIFFERS: Rule;
}
