//! The messages with which a trial refuses a Compose file.

use programgen_docker::Failure;
use programgen_dockerfiles::compose::{self, Field};
use programgen_dockerfiles::variables;
use programgen_model::text::some_of;

/// A [`Failure`] into which the reader's errors convert.
pub(super) struct Refusal(pub Failure);

impl Refusal {
    pub fn unsupported(feature: impl std::fmt::Display) -> Self {
        Self(Failure::unsupported(feature))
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

pub(super) fn refuse_keys(paths: &[String]) -> Result<(), Refusal> {
    if paths.is_empty() {
        return Ok(());
    }
    let named = some_of(paths.iter().map(|path| format!("`{path}`")), 10);
    Err(Refusal::unsupported(format!("the Compose key{} {named}", if paths.len() == 1 { "" } else { "s" })))
}
