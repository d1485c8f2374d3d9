//! A `.env` that Compose refuses. Harbor starts every task through Compose, with or without a Compose file.

use std::collections::BTreeSet;

use programgen_dockerfiles::{dotenv, variables};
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
        match dotenv::parse(&task.tree.read(&path).unwrap_or_default()) {
            Err(fault) => {
                let message = format!("Compose refuses {path}: {fault}");
                report.add(INVALID_DOTENV.error(message).in_file(path).at_line(fault.line));
            }
            Ok(assignments) => {
                if let Err((name, variables::Error::TooLarge)) = dotenv::expand(assignments, &|_| None) {
                    report.unverified(format!(
                        "{path}: programgen does not read a file {}; see {name}",
                        variables::TOO_LARGE
                    ));
                }
            }
        }
    }
}

#[test]
fn a_file_that_expands_past_the_limit_is_unverified() {
    use programgen_sdk::{Kind, Status, Subject};
    let task = crate::testing::sound().file("environment/.env", format!("A=x\n{}", "A=$A$A\n".repeat(200)));
    let report = Report::of(crate::task_health, &Subject::new(Kind::Harbor, task));
    assert_eq!((report.status(), report.rules()), (Status::Unverified, vec![]));
    assert!(report.gaps[0].contains("more than 1 MiB; see A"), "{:?}", report.gaps);
}

#[test]
fn cases() {
    use crate::testing::{cases, sound};
    cases("invalid_dotenv", &sound(), "environment/.env", &[("A=two words\nB C=1", "error:2"), ("A=two words", "")]);
    cases("invalid_dotenv", &sound(), "environment/app/.env", &[("B C=1", "")]);
}
