//! `.env`, and the files that a service's `env_file` names. No message quotes them, since they may contain secrets.

use programgen_docker::Failure;
use programgen_dockerfiles::compose::{EnvFile, Field, MAX_FILE_BYTES, Unread};
use programgen_dockerfiles::dotenv;
use programgen_dockerfiles::variables::{self, Lookup};
use programgen_harbor::Variables;
use programgen_model::text::BadLine;
use programgen_tree::Tree;
use programgen_trial::Cause;

use super::refusal::{Refusal, in_file, of_variable};

/// The limit on one service's `env_file`, and on the variables that its files give together.
const MAX_FILES: usize = 32;
const MAX_BYTES: usize = 1 << 20;

/// The variables of a `.env` file.
pub(crate) fn defaults(file: &str, bytes: &[u8], given: Lookup) -> Result<Variables, Failure> {
    expand(file, dotenv::parse(bytes).map_err(|fault| refused(file, &fault))?, given)
}

/// A service's variables. A later file wins over an earlier one, and `environment` wins over all.
pub(super) fn environment(service: &Field, task: &Tree) -> Result<Variables, Refusal> {
    let stated = service.get("environment").assignments()?;
    let listed = service.get("env_file");
    let files = listed.one_or_many()?;
    let too_much = || Refusal::unsupported(format!("more than {MAX_FILES} files or 1 MiB in `{}`", listed.path));
    if files.len() > MAX_FILES {
        return Err(too_much());
    }
    let mut variables = Variables::new();
    for field in files {
        let Some((path, lines)) = lines_of(&field, task)? else { continue };
        let known = |name: &str| {
            field.variable(name).or_else(|| stated.get(name)?.clone()).or_else(|| variables.get(name).cloned())
        };
        let assignment = |(name, value): (String, Option<String>)| {
            let passed_on = || known(&name).map(|_| format!("${{{name}}}"));
            value.or_else(passed_on).map(|value| (name.clone(), value))
        };
        let own = expand(&path, lines.into_iter().filter_map(assignment).collect(), &known).map_err(Refusal)?;
        variables.extend(own);
        if variables.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>() > MAX_BYTES {
            return Err(too_much());
        }
    }
    for (name, value) in stated {
        match value {
            Some(value) => variables.insert(name, value),
            None => variables.remove(&name),
        };
    }
    Ok(variables)
}

/// The path and the lines of an item of `env_file`. `None` if the file is missing and isn't required.
fn lines_of(field: &Field, task: &Tree) -> Result<Option<(String, dotenv::Lines)>, Refusal> {
    let file = EnvFile::read(field)?;
    let outside = || Refusal::unsupported(format!("a file outside the task (`{}: {}`)", field.path, file.path));
    let path = field.origin.locate(&file.path).ok_or_else(outside)?;
    let bytes = match super::read(task, &path) {
        Ok(bytes) if bytes.len() > MAX_FILE_BYTES => {
            return Err(Refusal::unsupported(format!("a file of more than 1 MiB ({path})")));
        }
        Ok(bytes) => bytes,
        Err(Unread::Missing) if !file.is_required => return Ok(None),
        Err(Unread::Missing) => return Err(field.invalid(&format!("names {path}, which does not exist")).into()),
        Err(Unread::Outside) => return Err(outside()),
        Err(Unread::Other(cause)) => return Err(Refusal(Failure::new(Cause::HostFailed, cause))),
    };
    let lines = if file.is_raw { Ok(dotenv::parse_raw(&bytes)) } else { dotenv::parse_with_bare_names(&bytes) };
    let lines = lines.map_err(|fault| Refusal(refused(&path, &fault)))?;
    Ok(Some((path, lines)))
}

fn refused(file: &str, fault: &BadLine) -> Failure {
    Failure::new(Cause::ContainerFailed, format!("Compose refuses {file}: {fault}"))
}

fn expand(file: &str, assignments: Vec<(String, String)>, given: Lookup) -> Result<Variables, Failure> {
    dotenv::expand(assignments, given).map_err(|(name, error)| {
        let failure = match error {
            variables::Error::Malformed(_) => {
                Failure::invalid(format!("the value of {name} has an invalid variable reference"))
            }
            variables::Error::TooLarge => Failure::unsupported(format!("a file {}; see {name}", variables::TOO_LARGE)),
            other => of_variable(other),
        };
        in_file(file, failure)
    })
}
