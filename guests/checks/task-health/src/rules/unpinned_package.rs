//! A package is installed in whatever version is the newest that day.

use programgen_dockerfiles::dockerfile::{Program, RunInstruction};
use programgen_harbor::Os;
use programgen_scripts::installs::Install;
use programgen_scripts::{Shebang, Shell};
use programgen_sdk::{Report, text};

use crate::task::Task;

programgen_sdk::rules! {
    pub const RULES: Rules;

    /// A package is installed without an exact version.
    ///
    /// A new release can break the task or change its difficulty. Packages of the Linux distribution are exempt, since
    /// its archive drops old versions.
    ///
    /// ### Example
    /// ```dockerfile
    /// RUN pip install pandas
    /// ```
    ///
    /// ### Fix
    /// Pin the version, as in `pandas==2.2.3`, or install from a requirements, constraints or lock file.
    #[rule(id = "unpinned_package")]
    const UNPINNED_PACKAGE: Rule;
}

pub fn check(task: &Task, report: &mut Report) {
    let builds = task.builds.iter().filter(|build| build.os == Os::Linux);
    let runs: Vec<_> =
        builds.flat_map(|build| build.file.runs.iter().map(|run| (&build.path, shell_of(run)))).collect();
    let runs = runs.iter().map(|(path, shell)| (*path, shell));
    for (path, shell) in runs.chain(task.scripts.iter().map(|script| (&script.path, &script.shell))) {
        for command in &shell.commands {
            let Some(install) = Install::of(command, shell) else { continue };
            let names = install.unpinned();
            if !names.is_empty() {
                let message = format!(
                    "no exact version is given for {}, so a later run can get another",
                    text::some_of(names, 5)
                );
                report.add(UNPINNED_PACKAGE.warning(message).in_file(path).at_line(command.line));
            }
        }
    }
}

/// The commands of a `RUN`. A script for another interpreter has none.
fn shell_of(run: &RunInstruction) -> Shell {
    match &run.program {
        Program::Words(words) => Shell::of_words(words.clone(), run.line),
        Program::Script(script) if !Shebang::parse(script).is_none_or(Shebang::is_shell) => Shell::default(),
        Program::Script(script) | Program::Shell(script) => Shell::parse(script, run.line),
    }
}

#[test]
fn cases() {
    use crate::testing::{DOCKERFILE, cases, sound};
    cases(
        "unpinned_package",
        &sound(),
        DOCKERFILE,
        &[
            ("FROM a\r\nRUN true && \\\r\n  # tools\r\n  pip install \\\r\n  pytest\r\n", "warning:4"),
            ("FROM a\nRUN [\"sh\", \"-c\", \"npm i -g jest\"]", "warning:2"),
            ("FROM a\nRUN <<E\ntrue\npip install pytest\nE\n", "warning:4"),
            ("FROM a\nRUN pip install pytest==8.0.0 && apt-get install git\nRUN cat <<E\npip install a\nE\n", ""),
        ],
    );
    cases("unpinned_package", &sound(), "tests/test.sh", &[("uvx --with 'pytest>=8' pytest", "warning:1")]);
}
