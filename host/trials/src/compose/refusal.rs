//! The messages with which a trial refuses a Compose file.

use programgen_docker::Failure;
use programgen_dockerfiles::compose::{self, Field, LoadFault, Problem};
use programgen_dockerfiles::variables;
use programgen_model::text::some_of;

/// A [`Failure`] into which the reader's errors convert.
pub(super) struct Refusal(pub Failure);

impl Refusal {
    pub fn unsupported(feature: impl std::fmt::Display) -> Self {
        Self(Failure::unsupported(feature))
    }

    /// Refuses one value of a key that has others which run.
    pub fn of_value(field: &Field, value: &str) -> Self {
        Self::unsupported(format!("`{}: {value}`", field.path))
    }
}

impl From<compose::Error> for Refusal {
    fn from(error: compose::Error) -> Self {
        Self(match error {
            compose::Error::Invalid(message) => Failure::invalid(message),
            compose::Error::Variable(error) => of_variable(error),
        })
    }
}

pub(super) fn in_file(file: &str, failure: Failure) -> Failure {
    Failure { message: format!("{file}: {failure}"), ..failure }
}

pub(super) fn of_loading(LoadFault { path, line, problem }: LoadFault) -> Failure {
    let Refusal(failure) = match problem {
        // Compose accepts more than our parser, so this is only "unsupported". `task-health` fails a file that both
        // refuse.
        Problem::Yaml { cause, .. } => Refusal::unsupported(format!("YAML that it can't read: {cause} at line {line}")),
        Problem::Value(error) => error.into(),
        Problem::Refused(what) => Refusal::unsupported(what),
    };
    in_file(&path, failure)
}

pub(super) fn of_variable(error: variables::Error) -> Failure {
    match error {
        variables::Error::Required(name) => Failure::missing_variables(&[name]),
        variables::Error::Malformed(text) => Failure::invalid(format!("`{text}` is not a valid variable reference")),
        variables::Error::TooLarge => Failure::unsupported(format!("a value {}", variables::TOO_LARGE)),
        // Compose would use an empty value, but that would silently change the task.
        variables::Error::Unset(name) => {
            let failure = Failure::missing_variables(&[&name]);
            let message =
                format!("{failure}, or `--env {name}=` for the empty value that Harbor gives if its host has none");
            Failure { message, ..failure }
        }
    }
}

/// Refuses a mapping that has a key which is not `allowed`.
pub(super) fn allow_only(field: &Field, allowed: &[&str]) -> Result<(), Refusal> {
    refuse_keys(&field.other_keys(allowed)?)
}

/// Refuses a text other than the `allowed` ones. A field with no value is allowed.
pub(super) fn allow_values(field: &Field, allowed: &[&str]) -> Result<(), Refusal> {
    match field.text()? {
        Some(value) if !allowed.contains(&value.as_str()) => Err(Refusal::of_value(field, &value)),
        _ => Ok(()),
    }
}

pub(super) fn refuse_keys(paths: &[String]) -> Result<(), Refusal> {
    if paths.is_empty() {
        return Ok(());
    }
    let named = some_of(paths.iter().map(|path| format!("`{path}`")), 10);
    Err(Refusal::unsupported(format!("the Compose key{} {named}", if paths.len() == 1 { "" } else { "s" })))
}
