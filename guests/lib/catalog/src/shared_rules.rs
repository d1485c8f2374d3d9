//! Rules about ProgramBench tasks that more than one component reports.

programgen_sdk::rules! {
    pub const REFERENCE_RULES: Rules;

    /// The agent can get the bytes of the reference program.
    ///
    /// The agent is meant to run the reference and write its own version. With the bytes it can decompile the program,
    /// or submit a padded copy, which no hash guard stops.
    ///
    /// ### Example
    /// The Dockerfile leaves the reference readable to every user:
    ///
    /// ```dockerfile
    /// COPY --chmod=755 reference /workspace/executable
    /// ```
    ///
    /// ### Fix
    /// The message says how the agent gets the bytes.
    ///
    /// - If a copy lies in the agent's container, or on a volume that it shares, remove the copy.
    /// - If the agent must run the file, make root its owner, give it mode 0111, and run the agent as another user. An
    ///   owner can change a file's mode, so ownership counts as access. Or serve the reference from a sidecar
    ///   container.
    /// - If the process that serves a query can open the reference, a program that prints its input file can print
    ///   itself. Serve queries as an ordinary user, with the file at mode 0111.
    #[rule(id = "reference_readable")]
    pub const REFERENCE_READABLE: Rule;
}

programgen_sdk::rules! {
    pub const REPEAT_RULES: Rules;

    /// A list of tests names one ID twice.
    ///
    /// No test may count twice. Two checks report this:
    ///
    /// - `layout` finds the repeat in one branch of `tests.json`. programgen counts the test once, but the ProgramBench
    ///   SDK counts it twice whenever it is missing from a report.
    /// - `semantic-review` finds it in the reviewer's answer, and rejects that answer. The task is not at fault. After
    ///   three rejected answers the check is `unverified`.
    ///
    /// ### Example
    /// ```json
    /// {"tests": ["test_cli.test_help", "test_cli.test_help"]}
    /// ```
    ///
    /// ### Fix
    /// Remove the repeat from `tests.json`. If it is the reviewer's, run the review again, or choose a stronger model.
    #[rule(id = "repeated_id")]
    pub const REPEATED_ID: Rule;
}
