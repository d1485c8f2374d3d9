use programgen_model::word_enum;
use serde::{Deserialize, Serialize};

/// Why something ended early.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
pub struct Stopped {
    pub cause: Cause,
    /// What happened, in words that a person can act on.
    pub message: String,
    /// The file that contains the output of what stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
}

word_enum! {
    #[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
    pub enum Cause {
        /// No engine answered.
        NoDocker = "no_docker",
        /// The engine lacks something that the task uses.
        EngineTooOld = "engine_too_old",
        /// The engine refused a request, went away or ran out of space, or someone stopped a container.
        EngineFailed = "engine_failed",
        /// An image isn't on this machine and can't be pulled.
        ImageUnavailable = "image_unavailable",
        BuildFailed = "build_failed",
        /// The task uses something that programgen does not run; the message names it.
        Unsupported = "unsupported",
        /// The task's files don't describe a trial.
        InvalidTask = "invalid_task",
        /// A `${VAR}` has no default and no `--env`.
        MissingVariable = "missing_variable",
        NoSolution = "no_solution",
        /// A container could not start or run a command, or ended by itself.
        ContainerFailed = "container_failed",
        /// A health check never passed.
        Unhealthy = "unhealthy",
        /// A step's `setup.sh` failed.
        SetupFailed = "setup_failed",
        TimedOut = "timed_out",
        /// A container produced more than programgen keeps.
        OutputLimit = "output_limit",
        Interrupted = "interrupted",
        /// The host could not read or write its own files.
        HostFailed = "host_failed",
    }
}

impl Stopped {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), log: None }
    }
}

impl std::fmt::Display for Stopped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Stopped {}

/// Whether a command failed to start because the image lacks the user, the working directory or the program. Any other
/// refusal by the runtime is the machine's fault.
pub fn is_fault_of_image(refusal: &str) -> bool {
    const SIGNS: &[&str] = &[
        "unable to find user",
        "unable to find group",
        "chdir",
        "exec: \"",
        "exec: \\\"",
        "executable file",
        "exec user process",
    ];
    SIGNS.iter().any(|sign| refusal.contains(sign))
}
