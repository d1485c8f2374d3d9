//! The files that an NL2Repo task's patches write.

use std::rc::Rc;

use programgen_patch::{Sources, Workspace};
use programgen_record::nl2repo::{DENOMINATOR, HIDDEN_PATCH, SOLUTION_PATCH};
use programgen_sdk::{Outcome, Tree};

use super::{Secret, SecretRole, Secrets, Sharing};

pub fn gather(task: &Tree, secrets: &mut Secrets) -> Outcome<()> {
    if let Ok(entry) = task.stat(DENOMINATOR) {
        secrets.add(Secret::of_file(task, &entry, SecretRole::Record)?);
    }
    let sources = Sources::of(task)?;
    solution_code(&sources).for_each(|(_, secret)| secrets.add(secret));
    for (path, secret) in new_files(&sources, &sources.hidden, HIDDEN_PATCH, SecretRole::Tests) {
        secret.among_tests(path).into_iter().for_each(|secret| secrets.add(secret));
    }
    Ok(())
}

/// The code that the solution adds or changes, with its paths in the workspace.
pub fn solution_code(sources: &Sources) -> impl Iterator<Item = (&str, Secret)> {
    let written = new_files(sources, &sources.solution, SOLUTION_PATCH, SecretRole::Solution);
    written.filter(|(_, secret)| secret.is_code() && !secret.is_boilerplate())
}

fn new_files<'a>(
    sources: &'a Sources,
    written: &'a Workspace,
    patch: &'a str,
    role: SecretRole,
) -> impl Iterator<Item = (&'a str, Secret)> {
    // A patch may write a starter file without changing its bytes: it renames it, or changes its mode.
    let is_starter = |path: &str, bytes: &Rc<[u8]>| {
        let mut twins = sources.starter.files.iter().filter(|(_, file)| file.bytes == *bytes);
        twins.any(|(old, _)| old == path || !sources.workspace.files.contains_key(old))
    };
    written.files.iter().filter(move |(path, file)| !is_starter(path, &file.bytes)).map(move |(path, file)| {
        let secret = Secret::new(format!("{path} of {patch}"), path, role, Rc::clone(&file.bytes));
        (path.as_str(), Secret { sharing: Sharing::Never, ..secret })
    })
}
