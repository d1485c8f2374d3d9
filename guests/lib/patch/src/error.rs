use programgen_sdk::Stop;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Malformed,
    /// A path leaves the workspace, enters `.git` or goes through a link.
    Escapes,
    /// The workspace is not as the patch expects.
    DoesNotApply,
    /// The patch expands to more than a check keeps in memory.
    TooLarge,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub problem: Problem,
    pub message: String,
    /// The line of the patch at which the change concerned starts.
    pub line: u32,
}

impl Error {
    pub(crate) fn new(problem: Problem, line: u32, message: impl Into<String>) -> Self {
        Self { problem, message: message.into(), line }
    }

    /// Turns this error into the stop of a check that judges the patch at `path`.
    pub fn stop(&self, path: &str) -> Stop {
        let (rule, verdict) = match self.problem {
            Problem::Malformed => (PATCH_MALFORMED, "is malformed"),
            Problem::Escapes => (PATCH_ESCAPES, "leaves the workspace"),
            Problem::DoesNotApply => (PATCH_DOES_NOT_APPLY, "does not apply"),
            Problem::TooLarge => return Stop::unverified(format!("{path} is too large: {self}")),
        };
        rule.error(format!("{path} {verdict}: {self}")).in_file(path).at_line(self.line).into()
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A patch does not parse.
    ///
    /// `git apply` would refuse it, so the solution or the hidden tests could not be put in place.
    ///
    /// ### Example
    /// A line was deleted from the patch by hand, so a hunk is shorter than its `@@` header says.
    ///
    /// ### Fix
    /// Make the patch with `git diff --binary --output=FILE`. Don't let an editor or a conversion of line ends change
    /// it.
    #[rule(id = "patch_malformed")]
    const PATCH_MALFORMED: Rule;

    /// A patch does not fit the workspace.
    ///
    /// The solution's patch must apply to the files in `environment/workspace/`, or to an empty folder if there are
    /// none. The hidden tests' patch must apply after it.
    ///
    /// ### Example
    /// The solution changes `setup.py`, and the starting workspace has no such file.
    ///
    /// ### Fix
    /// Make the patch again, from the state that it must apply to.
    #[rule(id = "patch_does_not_apply")]
    const PATCH_DOES_NOT_APPLY: Rule;

    /// A patch writes or links outside the workspace.
    ///
    /// Git refuses a path that has `..`, lies inside `.git` or goes through a link. Harbor drops a link that leaves the
    /// workspace.
    ///
    /// ### Example
    /// The solution adds `config`, a link to `/etc/tool/config`.
    ///
    /// ### Fix
    /// Keep every file, and the target of every link, inside the workspace.
    #[rule(id = "patch_escapes")]
    pub const PATCH_ESCAPES: Rule;
}
