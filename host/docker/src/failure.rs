use bytes::Bytes;
use programgen_tree::{TreeError, without_local_paths};
use programgen_trial::{Cause, Stopped, is_fault_of_image};

pub type Result<T> = std::result::Result<T, Failure>;

/// Why something did not run to its end. It is evidence, not a verdict.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub cause: Cause,
    pub message: String,
    /// What the failing build or command printed.
    pub output: Bytes,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), output: Bytes::new() }
    }

    #[must_use]
    pub fn with_output(mut self, output: impl Into<Bytes>) -> Self {
        self.output = output.into();
        self
    }

    pub fn unsupported(feature: impl std::fmt::Display) -> Self {
        Self::new(Cause::Unsupported, format!("programgen does not run {feature}"))
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Cause::InvalidTask, message)
    }

    pub fn missing_variables(names: &[impl AsRef<str>]) -> Self {
        let flags: Vec<_> = names.iter().map(|name| format!("--env {}", name.as_ref())).collect();
        Self::new(Cause::MissingVariable, format!("the task takes a value from its runner; pass {}", flags.join(" ")))
    }

    pub fn host(what: &str, error: impl std::fmt::Display) -> Self {
        Self::new(Cause::HostFailed, format!("could not {what}: {error}"))
    }

    pub(crate) fn engine(what: &str, error: &bollard::errors::Error) -> Self {
        Self::new(Cause::EngineFailed, format!("Docker could not {what}: {}", explain(error)))
    }
}

impl From<TreeError> for Failure {
    fn from(error: TreeError) -> Self {
        let cause = match error {
            TreeError::NotFound(_) | TreeError::Outside(_) => Cause::InvalidTask,
            TreeError::Corrupt(_) | TreeError::Limit(_) | TreeError::Unavailable(_) => Cause::HostFailed,
        };
        Self::new(cause, error.to_string())
    }
}

impl From<Failure> for Stopped {
    fn from(failure: Failure) -> Self {
        let is_about_this_machine = matches!(failure.cause, Cause::NoDocker | Cause::HostFailed);
        let message = if is_about_this_machine { without_local_paths(&failure.message) } else { failure.message };
        Self::new(failure.cause, message)
    }
}

/// Returns the engine's error message, or the innermost reason why the engine could not be reached.
pub(crate) fn explain(error: &bollard::errors::Error) -> String {
    use bollard::errors::Error::{DockerResponseServerError, DockerStreamError};
    match error {
        DockerResponseServerError { message, .. } | DockerStreamError { error: message } => message.trim().to_owned(),
        other => {
            let chain = std::iter::successors(Some(other as &dyn std::error::Error), |error| error.source());
            chain.last().map(ToString::to_string).unwrap_or_default()
        }
    }
}

/// The HTTP status with which the engine refused a request.
pub(crate) fn status(error: &bollard::errors::Error) -> Option<u16> {
    match error {
        bollard::errors::Error::DockerResponseServerError { status_code, .. } => Some(*status_code),
        _ => None,
    }
}

/// Whether the engine refused to make or start a container because of what the task asked for.
///
/// Status 400 alone doesn't show that. The engine also gives it to runtime errors that say "no such file" or
/// "permission denied".
pub(crate) fn is_fault_of_task(error: &bollard::errors::Error) -> bool {
    let said = explain(error);
    let is_runtimes = ["runtime", "runc", "shim", "cgroup"].iter().any(|word| said.contains(word));
    is_fault_of_image(&said) || (status(error) == Some(400) && !is_runtimes)
}

/// Turns the engine's "no such thing" into `None`.
pub(crate) fn found<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(error) if status(&error) == Some(404) => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) type Answer<T> = std::result::Result<T, bollard::errors::Error>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_the_tasks_only_if_it_names_something_of_the_tasks() {
        let runtime = "failed to create shim task: OCI runtime create failed: unable to start container process";
        let cases = [
            (400, format!("{runtime}: exec: \"/absent\": stat /absent: no such file or directory"), true),
            (500, "unable to find user stranger: no matching entries in passwd file".into(), true),
            (400, "Minimum memory limit allowed is 6MB".into(), true),
            (400, format!("{runtime}: open /sys/fs/cgroup/pids/pids.max: no such file or directory"), false),
            (400, format!("{runtime}: error mounting \"proc\" to rootfs: permission denied"), false),
            (404, "network bridge not found".into(), false),
        ];
        for (status_code, message, expected) in cases {
            let error = bollard::errors::Error::DockerResponseServerError { status_code, message };
            assert_eq!(is_fault_of_task(&error), expected, "{error}");
        }
    }
}
