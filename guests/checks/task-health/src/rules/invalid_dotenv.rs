//! A `.env` that Compose refuses. Harbor starts every task through Compose, with or without a Compose file.

use std::collections::BTreeSet;

use programgen_dockerfiles::dotenv;
use programgen_sdk::{Report, paths};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// Compose can't read the `.env` file beside a Dockerfile or a Compose file.
    ///
    /// Harbor starts every task through Compose. Compose reads the `.env` in the environment's folder, and stops at a
    /// line that is not `NAME=VALUE`.
    ///
    /// ### Example
    /// The quote is never closed:
    ///
    /// ```text
    /// GREETING="hello
    /// ```
    ///
    /// ### Fix
    /// Correct the line. If the file is meant for the image, move it to a subfolder.
    #[rule(id = "invalid_dotenv")]
    const INVALID_DOTENV: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    let folders: BTreeSet<_> = task.plan.containers().into_iter().map(|container| &container.folder).collect();
    for path in folders.into_iter().map(|folder| paths::join(folder, dotenv::FILE)) {
        if let Err(fault) = dotenv::parse(&task.tree.read(&path).unwrap_or_default()) {
            let message = format!("Compose refuses {path}: {fault}");
            report.add(INVALID_DOTENV.error(message).in_file(path).at_line(fault.line));
        }
    }
}

#[test]
fn cases() {
    use crate::testing::{cases, sound};
    cases("invalid_dotenv", &sound(), "environment/.env", &[("A=two words\nB C=1", "error:2"), ("A=two words", "")]);
    cases("invalid_dotenv", &sound(), "environment/app/.env", &[("B C=1", "")]);
}
